// Which calls lead to a landing pad, by a function's table for C++ exceptions.
#pragma once

#include "corefile/process.h"

namespace corefile {

struct GuardedCall {
  Address address;
  Address callee;  // 0 if the call is indirect.
};

// Those whose landing pads may lead to the call that returns to `pc`. Empty if that is not known.
std::vector<GuardedCall> calls_landing_at(const Process &process, Address pc);

}  // namespace corefile
