// The report against what each thread of the live program got from the OpenMP API.
#include "support/truth.h"

#include <doctest/doctest.h>

namespace tests {
namespace {

const std::vector<std::string> scenarios{
    "serial",     "flat",         "nested",  "serialized", "idle",     "idle_under_serialized",
    "shrunk",     "after_nested", "roots",   "mutexes",    "barriers", "tasks_at_join",
    "task_waits", "tail_calls",   "combined"};

void check_scenarios(const Path &program, const std::vector<std::string> &names,
                     const std::string &environment = "", Lines lines = Lines::all) {
  for (const std::string &name : names) {
    CAPTURE(name);
    check_against_witnesses(Crash(program, name, environment), lines);
  }
}

void check_c_build(const std::string &compiler, const std::string &environment = "",
                   Lines lines = Lines::all) {
  CAPTURE(compiler);
  check_scenarios(build_witnessed(compiler, "teams.c"), scenarios, environment, lines);
}

void check_fortran_build(const std::string &compiler) {
  check_scenarios(build_witnessed(compiler, "teams.F90"), {"nested", "serialized", "idle"});
}

TEST_SUITE_BEGIN("truth");

TEST_CASE("every thread agrees with the live program: gcc -O0") { check_c_build("gcc -g -O0"); }
TEST_CASE("every thread agrees with the live program: gcc -O2") { check_c_build("gcc -g -O2"); }
TEST_CASE("every thread agrees with the live program: g++ -O0") { check_c_build("g++ -g -O0"); }
TEST_CASE("every thread agrees with the live program: g++ -O2") { check_c_build("g++ -g -O2"); }
TEST_CASE("every thread agrees with the live program: gfortran -O0") {
  check_fortran_build("gfortran -g -O0");
}
TEST_CASE("every thread agrees with the live program: gfortran -O2") {
  check_fortran_build("gfortran -g -O2");
}
TEST_CASE("every thread agrees with the live program: clang -O0") {
  check_c_build("clang-19 -g -O0");
}
TEST_CASE("every thread agrees with the live program: clang -O2") {
  check_c_build("clang-19 -g -O2");
}
TEST_CASE("every thread agrees with the live program: clang++ -O0") {
  check_c_build("clang++-19 -g -O0 -x c++");
}
TEST_CASE("every thread agrees with the live program: clang++ -O2") {
  check_c_build("clang++-19 -g -O2 -x c++");
}

TEST_CASE("waiters that spin have the same states") {
  // libgomp sleeps all the same when it counts more threads than processors, unless told to spin.
  for (const std::string &compiler : both_runtimes)
    check_c_build(compiler, "OMP_WAIT_POLICY=active GOMP_SPINCOUNT=infinite");
}

TEST_CASE("waiters that sleep have the same states") {
  for (const std::string &compiler : both_runtimes)
    check_c_build(compiler, "OMP_WAIT_POLICY=passive");
}

TEST_CASE("a thread limit, which changes how regions end, changes nothing") {
  for (const std::string &compiler : both_runtimes) check_c_build(compiler, "OMP_THREAD_LIMIT=100");
}

TEST_CASE("a program with fixed addresses and DWARF 4 is read as well") {
  for (const std::string &compiler : both_runtimes)
    check_c_build(compiler + " -gdwarf-4 -fno-pie -no-pie");
}

TEST_CASE("a program that calls the runtime without a PLT is read as well") {
  check_c_build("gcc -g -O3 -fno-plt -fcf-protection");
}

TEST_CASE("a stripped program has its teams and states") {
  check_c_build("gcc -g -O2 -s", "", Lines::none);
  check_c_build("clang-19 -g -O2 -s", "", Lines::directives_only);
}

TEST_CASE("random trees of regions agree with the live program") {
  for (const std::string &compiler : both_runtimes) {
    CAPTURE(compiler);
    for (int seed = 1; seed <= 12; ++seed) {
      check_scenarios(build_witnessed(compiler, "teams.c"), {"random " + std::to_string(seed)},
                      "OMP_STACKSIZE=128K OMP_WAIT_POLICY=passive");
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
