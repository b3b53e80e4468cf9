// Stopping a process's threads through ptrace. The kernel lets them go if this process dies.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace corefile::live {

struct Stop {
  pid_t tid = 0;
  int status = 0;  // As waitpid gave it.

  int event() const { return status >> 16; }
  // The one that the thread was about to take, or 0.
  int signal() const;
};

// If its action is the default.
bool leaves_core(int signal);

// Adds all threads of a traced process to those that have stopped. One that is ending, or that
// stays in the kernel for two seconds, is left out.
void stop_traced(pid_t pid, std::vector<Stop> &stops);

// Why the kernel would not let this process trace another, and what to do.
std::string refusal(pid_t pid, int error);

// Keeps a process that nothing traces stopped for as long as it exists.
class Pause {
 public:
  // Throws InputError if that is not allowed.
  explicit Pause(pid_t pid);
  Pause(const Pause &) = delete;
  Pause &operator=(const Pause &) = delete;
  ~Pause();

  const std::vector<Stop> &stops() const { return stops_; }

 private:
  std::vector<Stop> stops_;
};

}  // namespace corefile::live
