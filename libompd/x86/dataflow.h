// Where a runtime's function still keeps a value that it was given or has passed on.
#pragma once

#include "x86/instruction.h"

namespace ompd::x86 {

struct Question {
  enum class About {
    own_argument,     // What the register held when the function was entered.
    passed_argument,  // What it holds at the call that the frame is in.
    argument_source,  // The pointer through which that was loaded.
  };
  About about;
  Register argument;
};

// A register, or a stack slot, that the frame can be asked for; Kind::other if the value is gone.
Operand find_value(const Target &target, const ompdx_frame_t &frame, Question question);

}  // namespace ompd::x86
