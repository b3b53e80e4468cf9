// Holds ICVs against the OpenMP API's answers, and control variables against OMP_DISPLAY_ENV.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "support/truth.h"

namespace tests {
namespace {

const std::vector<std::string> environments{
    "",
    "OMP_DYNAMIC=true OMP_STACKSIZE=3M OMP_NUM_THREADS=3,2 OMP_SCHEDULE=dynamic,4 "
    "OMP_WAIT_POLICY=active",
    "OMP_PROC_BIND=spread OMP_THREAD_LIMIT=9 OMP_CANCELLATION=true OMP_MAX_TASK_PRIORITY=7 "
    "OMP_MAX_ACTIVE_LEVELS=3 OMP_WAIT_POLICY=passive",
    "OMP_DYNAMIC=maybe OMP_SCHEDULE=often OMP_NESTED=true OMP_STACKSIZE=512 GOMP_SPINCOUNT=5k "
    "KMP_HOT_TEAMS_MAX_LEVEL=2 OMP_DEFAULT_DEVICE=2",
};

// libgomp prints NAME = 'value', and libomp [host] NAME='value'.
std::map<std::string, std::string> parse_display(const std::string &text) {
  std::map<std::string, std::string> shown;
  for (std::string line : lines_of(text)) {
    const std::size_t equals = line.find('=');
    if (equals == std::string::npos || line.find(':') < equals || contains(line, "[device]"))
      continue;
    std::string value = line.substr(equals + 1);
    std::erase(value, '\'');
    line.erase(line.find_last_not_of(' ', equals - 1) + 1);
    shown.emplace(line.substr(line.rfind(' ') + 1),
                  value.substr(std::min(value.size(), value.find_first_not_of(' '))));
  }
  return shown;
}

// Where the display itself differs from what the runtime's API answers, which check_icvs compares.
bool is_displayed_wrongly(const std::string &name, const std::string &runtime,
                          const std::string &environment) {
  const std::string folder = Path(runtime).parent_path().filename();
  const int gcc = folder.starts_with("libgomp-") ? std::stoi(folder.substr(8)) : 12;
  const bool is_derived = name == "OMP_NUM_THREADS" || name == "OMP_MAX_ACTIVE_LEVELS";
  return (gcc < 9 && name == "OMP_SCHEDULE") ||
         (gcc >= 13 && (name == "OMP_NESTED" || (is_derived && !contains(environment, name))));
}

}  // namespace

void check_icvs(const std::string &compiler) {
  for (const std::string &environment : environments) {
    CAPTURE(environment);
    const Crash crash(build_witnessed(compiler, "icvs.c"), "", environment);
    const inspector::Snapshot snapshot = crash.snapshot();
    std::map<std::string, std::string> reported;
    for (const inspector::Thread &thread : snapshot.threads) {
      inspector::Icvs icvs = snapshot.icvs_of(thread);
      std::ranges::copy(snapshot.runtimes.at(0).icvs, std::back_inserter(icvs));
      for (const auto &[name, value] : icvs) {
        std::ostringstream text;
        std::visit([&text](const auto &held) { text << held; }, value);
        reported["icv " + std::to_string(static_cast<int>(thread.tid)) + ' ' + name] = text.str();
      }
    }
    REQUIRE(contains(crash.output, "icv "));
    for (const std::string &line : lines_of(crash.output)) {
      const std::string key = line.substr(0, line.rfind(' '));
      if (line.starts_with("icv ")) CHECK(key + ' ' + reported[key] == line);
    }
  }
}

void check_control_vars(const std::string &compiler) {
  for (const std::string &environment : environments) {
    CAPTURE(environment);
    const Crash crash(build_witnessed(compiler, "icvs.c"), "",
                      environment + " OMP_DISPLAY_ENV=verbose");
    const auto shown = parse_display(crash.errors);
    std::map<std::string, std::string> reported;
    const inspector::Snapshot snapshot = crash.snapshot();
    for (const inspector::ControlVar &variable : snapshot.runtimes.at(0).control_vars) {
      reported[variable.name] = variable.value;
      if (variable.is_set)
        CHECK_MESSAGE(contains(environment + " OMP_DISPLAY_ENV=", variable.name + '='),
                      variable.name);
      if (variable.name == "OMP_STACKSIZE")
        CHECK(variable.is_set == contains(environment, "OMP_STACKSIZE"));
    }
    REQUIRE(shown.size() > 10);
    for (const auto &[name, value] : shown) {
      if (is_displayed_wrongly(name, snapshot.runtimes[0].path, environment)) continue;
      // Nothing that is reported may differ, and no standard variable may be missing.
      if (name.starts_with("OMP_") || reported.contains(name))
        CHECK(name + '=' + reported[name] == name + '=' + value);
    }
  }
}

}  // namespace tests
