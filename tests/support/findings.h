// Checks a diagnosis against what a failing program is known to do.
#pragma once

#include <functional>

#include "diagnosis/diagnose.h"
#include "support/crash.h"

namespace tests {

struct Expected {
  std::string scenario;
  std::string kind;
  // Each is somewhere in the finding's title, details or advice.
  std::vector<std::string> phrases = {};
  // Whether the finding's first place is on a line whose comment is the scenario's name.
  bool is_marked = false;
};

inspector::Findings findings_of(const inspector::Snapshot &snapshot);
std::string words_of(const inspector::Finding &finding);
// Empty if the first finding is as expected.
std::string difference(const inspector::Findings &findings, const Expected &expected);
// Stops the program later and later, since a loaded machine takes longer to reach a hang. Returns
// what `judge` says of the last core, which is empty if that was as expected.
std::string judge_hang(const Path &program, const std::string &arguments,
                       const std::string &environment,
                       const std::function<std::string(const Crash &)> &judge);
void check_hang(const Path &program, const Expected &expected, const std::string &environment = "");
void check_crash(const Path &program, const Expected &expected,
                 const std::string &more_arguments = "", const std::string &environment = "");

bool is_hang_error(const inspector::Finding &finding);
// A count that an environment variable can raise, for a longer run.
int count_from(const char *variable, int usual);

enum class Hangs { all, that_need_no_unwinding, that_read_the_runtime };
void check_hangs(const std::string &compiler, Hangs which, const std::string &environment = "");
void check_loops(const std::string &compiler);

}  // namespace tests
