// Holds a report against what the live program said of itself (testdata/witness.h).
#pragma once

#include "support/crash.h"

namespace tests {

// What the program's build lets a report know.
enum class Lines {
  all,
  directives_only,  // Stripped, but built by Clang with -g, which passes them to the runtime.
  none,
};

void check_against_witnesses(const Crash &crash, Lines lines = Lines::all);

}  // namespace tests
