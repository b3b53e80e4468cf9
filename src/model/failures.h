// The evidence of a crash.
#pragma once

#include <optional>
#include <string>

#include "model/ids.h"

namespace inspector {

// An instruction that the processor refused.
struct Fault {
  enum class Cause {
    unknown,
    null_pointer,
    unmapped,
    wild_pointer,  // Not an address at all.
    forbidden,
    read_only,
    misaligned,
    past_end_of_file,
    wild_jump,
    integer_division,
    floating_point,
    trap,
    illegal_instruction,
  };

  ThreadId tid{};
  Cause cause = Cause::unknown;
  std::string signal;
  std::optional<Address> address;
  std::optional<bool> writes;
  // Where the instruction would have moved it. Power makes a frame by storing at its far end.
  std::optional<Address> stack_pointer;
  // The instruction, the kind of floating-point exception, or what lies at or before the address.
  std::string detail;
  std::size_t depth = 0;  // Of the faulting frame, in the unwinder's frames.
  std::optional<FrameId> place;
  std::string library_call;  // That the place made, if the fault is within it.
  bool is_in_handler = false;
  bool was_caught = false;
};

struct Overflow {
  enum class Stack { process, worker, other };

  ThreadId tid{};
  Stack stack = Stack::process;
  std::optional<std::uint64_t> size;
  std::uint64_t needed = 0;
  bool skipped_guard = false;
  bool caused_fault = false;  // The fault was the access beyond the stack.
  FrameId largest_frame = 0;
  std::uint64_t largest_size = 0;
  FrameId commonest_frame = 0;
  std::size_t repeats = 0;  // Of that frame's function.
};

// A thread that is ending the process on purpose.
struct Abort {
  enum class Cause { program, assertion, c_library, exception, terminate, openmp, fortran };

  ThreadId tid{};
  Cause cause = Cause::program;
  std::string message;
  std::string exception_type;
  // If the compiler has merged the ways out of calls on several lines: those lines.
  std::vector<int> possible_lines{};
};

}  // namespace inspector
