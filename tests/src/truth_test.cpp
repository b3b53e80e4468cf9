// The report against what each thread of the live program got from the OpenMP API.
#include "support/truth.h"

#include <doctest/doctest.h>

namespace tests {
namespace {

void check_scenarios(const Path &program, const std::vector<std::string> &names,
                     const std::string &environment = "") {
  for (const std::string &name : names) {
    CAPTURE(name);
    check_against_witnesses(Crash(program, name, environment));
  }
}

void check_fortran_build(const std::string &compiler) {
  check_scenarios(build_witnessed(compiler, "teams.F90"), {"nested", "serialized", "idle"});
}

TEST_SUITE_BEGIN("truth");

TEST_CASE("every thread agrees with the live program: gcc -O0") { check_teams("gcc -g -O0"); }
TEST_CASE("every thread agrees with the live program: gcc -O2") { check_teams("gcc -g -O2"); }
TEST_CASE("every thread agrees with the live program: g++ -O0") { check_teams("g++ -g -O0"); }
TEST_CASE("every thread agrees with the live program: g++ -O2") { check_teams("g++ -g -O2"); }
TEST_CASE("every thread agrees with the live program: gfortran -O0") {
  check_fortran_build("gfortran -g -O0");
}
TEST_CASE("every thread agrees with the live program: gfortran -O2") {
  check_fortran_build("gfortran -g -O2");
}
TEST_CASE("every thread agrees with the live program: clang -O0") {
  check_teams("clang-19 -g -O0");
}
TEST_CASE("every thread agrees with the live program: clang -O2") {
  check_teams("clang-19 -g -O2");
}
TEST_CASE("every thread agrees with the live program: clang++ -O0") {
  check_teams("clang++-19 -g -O0 -x c++");
}
TEST_CASE("every thread agrees with the live program: clang++ -O2") {
  check_teams("clang++-19 -g -O2 -x c++");
}

TEST_CASE("waiters that spin have the same states") {
  // libgomp sleeps all the same when it counts more threads than processors, unless told to spin.
  for (const std::string &compiler : both_runtimes)
    check_teams(compiler, "OMP_WAIT_POLICY=active GOMP_SPINCOUNT=infinite");
}

TEST_CASE("waiters that sleep have the same states") {
  for (const std::string &compiler : both_runtimes)
    check_teams(compiler, "OMP_WAIT_POLICY=passive");
}

TEST_CASE("a thread limit, which changes how regions end, changes nothing") {
  for (const std::string &compiler : both_runtimes) check_teams(compiler, "OMP_THREAD_LIMIT=100");
}

TEST_CASE("a program with fixed addresses and DWARF 4 is read as well") {
  for (const std::string &compiler : both_runtimes)
    check_teams(compiler + " -gdwarf-4 -fno-pie -no-pie");
}

TEST_CASE("a program that calls the runtime without a PLT is read as well") {
  check_teams("gcc -g -O3 -fno-plt -fcf-protection");
}

TEST_CASE("a stripped program has its teams and states") {
  check_teams("gcc -g -O2 -s", "", Lines::none);
  check_teams("clang-19 -g -O2 -s", "", Lines::directives_only);
}

TEST_CASE("a program built by GCC is read as well when it runs on libomp") {
  const std::string libomp =
      "-L/usr/lib/llvm-19/lib -Wl,-rpath,/usr/lib/llvm-19/lib -lomp -Wl,--as-needed";
  CHECK(Crash(build_witnessed("gcc -g -O2", "teams.c", libomp), "flat")
            .snapshot()
            .runtimes.at(0)
            .kind == "libomp");
  check_teams("gcc -g -O2", "", Lines::all, libomp);
  // libomp ignores GCC's priority and detach clauses, and lacks its target functions.
  check_tasks("gcc -g -O2 -DPRIORITY=0 -DNO_TARGET", false, libomp);
  check_wait_ids("gcc -g -O2", libomp);
}

TEST_CASE("a runtime that is linked into the program is read as well, or named if stripped") {
  for (const std::string link : {"-static", "-l:libgomp.a -Wl,--as-needed"}) {
    CAPTURE(link);
    check_teams("gcc -g -O2", "", Lines::all, link);
    check_tasks("gcc -g -O2", true, link);
  }
  CHECK(warning_kinds(
            Crash(build_witnessed("gcc -O2", "teams.c", "-static -s"), "flat").snapshot()) ==
        "unknown_layout");
}

TEST_CASE("a renamed runtime that is loaded late, as in a Python wheel, is read as well") {
  for (const auto &[compiler, soname] :
       {std::pair<std::string, std::string>(both_runtimes[0], "libgomp.so.1"),
        {both_runtimes[1], "libomp.so.5"}}) {
    const Path folder = fresh_folder();
    const Path extension = folder / "extension.so";
    const std::string renamed = std::string(soname.size() - 3, 'x') + ".so";
    std::filesystem::copy_file(build_witnessed(compiler + " -shared -fPIC", "teams.c"), extension);
    std::filesystem::copy_file(linked_library(extension, soname), folder / renamed);
    for (const Path &file : {extension, folder / renamed}) {
      std::string bytes = read_file(file);
      for (std::size_t at = 0; (at = bytes.find(soname, at)) != std::string::npos;)
        bytes.replace(at, soname.size(), renamed);
      write_file(file, bytes);
    }
    const Crash crash(build("gcc -g", "load_plugin.c"), quoted(extension) + " roots",
                      "LD_LIBRARY_PATH=" + quoted(folder));
    CHECK(crash.snapshot().runtimes.at(0).path == folder / renamed);
    check_against_witnesses(crash);
  }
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
