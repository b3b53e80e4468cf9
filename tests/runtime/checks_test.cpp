// The recorder's checks, as users run them.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "support/findings.h"
#include "support/marks.h"
#include "support/schemas.h"

namespace tests {
namespace {

using Json = nlohmann::json;

std::string checks(const std::string &compiler, const std::string &link = "") {
  return quoted(
      build_stoppable(compiler + " -I" + quoted(source_file("runtime/include")), "checks.c", link));
}

Output run_with(const std::string &options, const std::string &command,
                const std::string &environment = "") {
  return run("OMP_WAIT_POLICY=passive " + environment + " timeout 100 " + ompd_core() + " run " +
             options + " -- " + command);
}

Output by_hand(const std::string &environment, const std::string &command) {
  return run("OMP_WAIT_POLICY=passive LD_PRELOAD=" + quoted(UsingRecorder::library()) + ' ' +
             environment + " timeout 100 " + command);
}

std::size_t occurrences(const std::string &text, const std::string &part) {
  return static_cast<std::size_t>(std::ranges::count_if(
      lines_of(text), [&](const std::string &line) { return contains(line, part); }));
}

struct Known {
  std::string scenario;
  std::string kind;  // Of the first finding.
  std::size_t issues;
  int count;
};

void check_scenario(const std::string &compiler, const Known &known,
                    const std::string &environment = "") {
  CAPTURE(compiler);
  CAPTURE(known.scenario);
  const Output output = run_with("--check-level warnings --json",
                                 checks(compiler) + ' ' + known.scenario, environment);
  CHECK(output.status == 0);
  CHECK(output.out.ends_with("issues " + std::to_string(known.issues) + '\n'));
  const Json findings = Json::parse(output.err).at("findings");
  CHECK(findings.size() == known.issues);
  if (findings.empty()) return;
  const Json &first = findings.front();
  CHECK(first.at("kind") == known.kind);
  CHECK(first.at("severity") == "warning");
  CHECK(first.at("count") == known.count);
  std::set<unsigned> expected = marked_lines("checks.c", known.scenario);
  if (contains(known.kind, "parallel")) expected.merge(marked_lines("checks.c", "inner"));
  std::set<unsigned> lines;
  for (const Json &location : first.at("locations"))
    lines.insert(location.at("line").get<unsigned>());
  CHECK(lines == expected);
}

const std::vector<Known> on_any_runtime{
    {"nested", "nested_parallelism", 1, 10},        {"in_single", "parallel_in_construct", 2, 5},
    {"in_sections", "parallel_in_construct", 2, 1}, {"in_loop", "parallel_in_construct", 2, 5},
    {"in_barrier", "parallel_in_construct", 2, 1},  {"after_single", "nested_parallelism", 1, 2},
    {"two_barriers", "potential_deadlock", 1, 5},   {"opposite_orders", "potential_deadlock", 1, 5},
    {"lock_cycle", "potential_deadlock", 1, 1},     {"passed_lock", "lock_misuse", 1, 1},
    {"leaked_lock", "lock_misuse", 1, 1},           {"sound", "", 0, 0},
};

TEST_SUITE_BEGIN("checks");

TEST_CASE("each issue is found once, with its lines and its count, and sound code has none") {
  for (const std::string &compiler : both_runtimes) {
    for (const Known &known : on_any_runtime) check_scenario(compiler, known);
  }
  check_scenario(both_runtimes[1], {"in_master", "parallel_in_construct", 2, 1});
  CHECK(follows_schema(
      {run_with("--check --json", checks(both_runtimes[0]) + " opposite_orders").err}));
}

TEST_CASE("the checks work on other builds of the runtimes" *
          doctest::skip(installed_runtimes("lib").empty()) *
          doctest::description("scripts/install-runtimes.sh has installed none")) {
  for (const Path &folder : installed_runtimes("lib")) {
    CAPTURE(folder);
    const std::string name = folder.filename();
    // These lack functions that today's compiler calls.
    if (name == "libgomp-7" || name == "libgomp-8") continue;
    const UsingRuntime in_use(folder);
    for (const Known &known : on_any_runtime)
      check_scenario(both_runtimes[name.starts_with("libgomp") ? 0 : 1], known,
                     "KMP_WARNINGS=0 LD_LIBRARY_PATH=" + quoted(folder));
  }
}

TEST_CASE("strict mode fails the run, and does not wait for a hang") {
  for (const std::string &compiler : both_runtimes) {
    const Output nested = run_with("--strict", checks(compiler) + " in_single");
    CHECK(nested.status == 3);
    CHECK(nested.out == "issues 2\n");
    CHECK(nested.err.ends_with("2 issues in app; 2 errors in strict mode\n"));
    const Output hanging = run_with("--strict", checks(compiler) + " lone_barrier");
    CHECK(hanging.status == 3);
    CHECK(occurrences(hanging.err, "Potential deadlock") == 1);
    for (const unsigned line : marked_lines("checks.c", "lone_barrier"))
      CHECK(contains(hanging.err, "at checks.c:" + std::to_string(line) + '.'));
    CHECK(run_with("--strict --check-level warnings", checks(compiler) + " leaked_lock").status ==
          0);
  }
}

TEST_CASE("a variable sets the level, with run or by hand") {
  for (const std::string &compiler : both_runtimes) {
    const std::string leak = checks(compiler) + " leaked_lock";
    CHECK(run(leak).out == "issues -1\n");
    const Output recorded = run_with("--record", leak);
    CHECK(recorded.out + recorded.err == "issues -1\n");
    CHECK(by_hand("OMPD_RECORD_CHECKS=findings", leak).err == "ompd-core: 0 issues in app\n");
    const Output warned = by_hand("OMPD_RECORD_CHECKS=warnings", leak);
    CHECK(warned.out == "issues 1\n");
    CHECK(warned.err == run_with("--record", leak, "OMPD_RECORD_CHECKS=warnings").err);
    const Output traced =
        by_hand("OMPD_RECORD_CHECKS=events", checks(compiler) + " opposite_orders");
    CHECK(occurrences(traced.err, "took lock") == 20);
    CHECK(occurrences(traced.err, "Potential deadlock") == 1);
    CHECK(contains(traced.err, "5 times in all"));
    CHECK(by_hand("OMPD_RECORD_STRICT=1", checks(compiler) + " nested").status == 3);
  }
}

TEST_CASE("the recorder can be linked, and a forked child has issues of its own") {
  const std::string folder = quoted(UsingRecorder::library().parent_path());
  for (const std::string &compiler : both_runtimes) {
    const Output output = run("OMPD_RECORD_CHECKS=findings " +
                              checks(compiler, "-L" + folder + " -Wl,--no-as-needed,-rpath," +
                                                   folder + " -lompd-record") +
                              " forked");
    CHECK(output.out == "child 0\nissues 1\n");
    CHECK(occurrences(output.err, "5 locks are taken in a cycle") == 1);
    CHECK(occurrences(output.err, "ompd-core:") == 1);
  }
}

TEST_CASE("Fortran's locks are recorded, and it can ask for the count") {
  const Path program = build_stoppable(
      "gfortran -O2 " + quoted(source_file("runtime/include/ompd_record.f90")), "checks.f90");
  CHECK(run(quoted(program)).out == "issues -1\n");
  const Output output = run_with("--check", quoted(program));
  CHECK(output.out == "issues 1\n");
  CHECK(contains(output.err, "asked for lock plain at checks.f90:24, holding nestable lock"));
  CHECK(contains(output.err, "asked for nestable lock nestable at checks.f90:16, holding lock"));
  const UsingRecorder recording;
  check_hang(program, {"together",
                       "deadlock",
                       {"deadlock: Deadlock", "held by thread 0 since checks.f90:12",
                        "held by thread 1 since checks.f90:13"}});
}

TEST_CASE("another tool sees the same with the recorder, however it is loaded") {
  const std::string &clang = both_runtimes[1];
  const std::string library = quoted(build("clang-19 -fPIC -shared", "counting_tool.c"));
  const std::string plain = checks(clang) + " opposite_orders";
  const std::string with_own =
      checks(clang, quoted(build("clang-19 -fPIC -c", "counting_tool.c"))) + " opposite_orders";
  for (const auto &[environment, command] : std::array<std::array<std::string, 2>, 4>{
           {{"OMP_TOOL_LIBRARIES=/absent:" + library, plain},
            {"LD_PRELOAD=" + library, plain},
            {"", "sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 exec \"$@\"' " + library + ' ' + plain},
            {"", with_own}}}) {
    INFO(environment, " ", command);
    const Output output = run_with("--check", command, environment);
    CHECK(output.out == "issues 1\n1 regions, 2 members, 2 threads, 20 locks\n");
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
