#include "corefile/live/stops.h"

#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <set>

#include "corefile/input_error.h"
#include "corefile/live/proc.h"

namespace corefile::live {
namespace {

// Makes a wait fail once it has taken too long, and again and again after that.
class Deadline {
 public:
  Deadline() {
    struct sigaction action{};
    action.sa_handler = [](int) {};
    sigaction(SIGALRM, &action, &before_);
    const itimerval timer{{0, 10000}, {2, 0}};
    setitimer(ITIMER_REAL, &timer, nullptr);
  }
  Deadline(const Deadline &) = delete;
  Deadline &operator=(const Deadline &) = delete;
  ~Deadline() {
    const itimerval none{};
    setitimer(ITIMER_REAL, &none, nullptr);
    sigaction(SIGALRM, &before_, nullptr);
  }

 private:
  struct sigaction before_{};
};

// A thread may start another until it has stopped, so the list is read until it has no new one.
void stop_threads(pid_t pid, bool seizes, std::vector<Stop> &stops) {
  const Deadline deadline;
  std::set<pid_t> seen;
  for (const Stop &stop : stops) seen.insert(stop.tid);
  for (bool has_new = true; has_new;) {
    std::vector<pid_t> asked;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(proc_path(pid, "task"), failure), end;
         !failure && entry != end; entry.increment(failure)) {
      const pid_t tid = std::stoi(entry->path().filename());
      if (!seen.insert(tid).second || (tid == pid && status_field(tid, "State").starts_with('Z')))
        continue;
      if (seizes && ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) != 0 && errno != ESRCH &&
          stops.empty() && asked.empty())
        throw InputError(refusal(pid, errno));
      if (ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) == 0) asked.push_back(tid);
    }
    for (const pid_t tid : asked) {
      if (int status = 0; waitpid(tid, &status, __WALL) == tid && WIFSTOPPED(status))
        stops.push_back({tid, status});
    }
    has_new = !asked.empty();
  }
}

}  // namespace

int Stop::signal() const { return event() == 0 ? WSTOPSIG(status) : 0; }

bool leaves_core(int signal) {
  return std::ranges::count(std::array{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS,
                                       SIGQUIT, SIGXCPU, SIGXFSZ},
                            signal) != 0;
}

void stop_traced(pid_t pid, std::vector<Stop> &stops) { stop_threads(pid, false, stops); }

std::string refusal(pid_t pid, int error) {
  const std::string start = "cannot trace process " + std::to_string(pid) + ": ";
  const std::string tracer = status_field(pid, "TracerPid");
  if (!tracer.empty() && tracer != "0")
    return start + "process " + tracer + " traces it already; detach that first";
  const uid_t user = geteuid();
  if (user != 0 && !status_field(pid, "Uid").starts_with(std::to_string(user) + '\t'))
    return start + "it is another user's; run this as that user, or as root";
  const std::string scope = read_text("/proc/sys/kernel/yama/ptrace_scope").substr(0, 1);
  if (scope == "3")
    return start +
           "kernel.yama.ptrace_scope is 3, which forbids it until a reboot; send SIGQUIT to get a "
           "core";
  if (user != 0 && !scope.empty() && scope != "0")
    return start + "kernel.yama.ptrace_scope is " + scope +
           "; run this as root, or after 'sysctl kernel.yama.ptrace_scope=0'" +
           (scope == "1" ? ", or start the program with 'ompd-core run'" : "");
  return start + std::generic_category().message(error) +
         "; it needs CAP_SYS_PTRACE, which a container gets from --cap-add SYS_PTRACE";
}

Pause::Pause(pid_t pid) {
  stop_threads(pid, true, stops_);
  if (stops_.empty())
    throw InputError("process " + std::to_string(pid) + " has ended, or is stuck in the kernel");
}

Pause::~Pause() {
  for (const Stop &stop : stops_) ptrace(PTRACE_DETACH, stop.tid, nullptr, long{stop.signal()});
}

}  // namespace corefile::live
