// How the registers and memory of a stopped process are read. The kernel gives them only to its
// tracer.
#pragma once

#include <functional>
#include <span>

#include "corefile/live/stops.h"

namespace corefile::live {

struct Access {
  // The contents of a thread's note of that type, such as NT_PRSTATUS or NT_SIGINFO; or nothing.
  std::function<std::string(pid_t tid, std::uint32_t type)> note;
  // Whether all of it could be read.
  std::function<bool(std::uint64_t address, std::span<std::byte> into)> read;
};

// For the tracer itself.
Access own_access(pid_t tid);

// What a debugger that is the tracer has passed on.
struct LentProcess {
  std::vector<Stop> stops;  // Each with the last signal that it took.
  Access access;
};

// Each line of `notes` is "TID TYPE HEX", and `memory` is the process's "mem" file.
LentProcess lent_process(const std::string &notes, int memory);

}  // namespace corefile::live
