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

// Runs every scenario of testdata/teams.c.
void check_teams(const std::string &compiler, const std::string &environment = "",
                 Lines lines = Lines::all, const std::string &link = "");
// The checks below are written for any build of either runtime.
void check_tasks(const std::string &compiler, bool with_detach = true,
                 const std::string &link = "");
void check_icvs(const std::string &compiler);
void check_control_vars(const std::string &compiler);
void check_wait_ids(const std::string &compiler, const std::string &link = "");

}  // namespace tests
