#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "corefile/range_set.h"
#include "support/core_editor.h"
#include "support/crash.h"

namespace tests {
namespace {

namespace fs = std::filesystem;

std::string inspect(const Path &core, const std::string &options = "--json") {
  return output_of(ompd_core() + " inspect " + options + ' ' + quoted(core));
}

Path shrunk(const Path &core, const std::string &options = "") {
  Path output = fresh_folder() / "small";
  output_of(ompd_core() + " shrink " + options + ' ' + quoted(core) + " -o " + quoted(output));
  return output;
}

// Each frame's number, address and function.
std::string backtraces(const Crash &crash, const Path &core) {
  return output_of(
      "gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'set print frame-arguments none' -ex "
      "'thread apply all bt' " +
      quoted(crash.program) + ' ' + quoted(core) +
      " 2>/dev/null | grep -E '^(#|Thread)' | sed 's/ (.*) / /'");
}

void check_same_report(const Crash &crash) {
  const Path small = shrunk(crash.core);
  CHECK(inspect(small) == inspect(crash.core));
  CHECK(inspect(small, "--full") == inspect(crash.core, "--full"));
}

TEST_SUITE_BEGIN("pipelines");

TEST_CASE("4 GiB becomes under 8 MiB, with the same report and the same backtraces") {
  const Crash crash(build("gcc -g -O2 -fopenmp", "arrivals.c"), "heap 4096");
  const Path small = shrunk(crash.core);
  CHECK(fs::file_size(small) < 1U << 20U);
  CHECK(fs::status(small).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(inspect(small) == inspect(crash.core));
  CHECK(contains(backtraces(crash, small), "fail_in_region"));
  CHECK(backtraces(crash, small) == backtraces(crash, crash.core));
  CHECK(run("eu-readelf -l -n " + quoted(small)).err == "");
  CHECK(inspect(shrunk(small)) == inspect(small));
}

TEST_CASE("every kind of report survives shrinking") {
  for (const std::string &compiler : both_runtimes) {
    CAPTURE(compiler);
    check_same_report(
        {build_witnessed(compiler, "tasks.c"), "detach", "OMP_PROC_BIND=close PMI_RANK=4"});
    check_same_report(
        {build_stoppable(compiler, "faults/hangs.c"), "transfers", "STOP_AFTER=300000"});
    for (const char *scenario :
         {"unmapped", "null_read at_once", "double_free", "worker_recursion"})
      check_same_report(
          {build_stoppable(compiler, "faults/crashes.c"), scenario, "OMP_STACKSIZE=1M"});
  }
  check_same_report({build_stoppable("g++ -O2", "faults/faults.cpp"), "out_of_range"});

  const Crash crash(build("g++ -g -O2 -fopenmp", "locals.cpp"), "");
  CHECK(inspect(shrunk(crash.core, "--locals"), "--locals") == inspect(crash.core, "--locals"));
  fs::resize_file(crash.core, fs::file_size(crash.core) / 2);
  CHECK(contains(inspect(shrunk(crash.core)), "truncated"));
  check_same_report(crash);
}

TEST_CASE("a core of another architecture can be shrunk" *
          doctest::skip(!UsingEmulator::is_installed("aarch64")) *
          doctest::description("scripts/install-cross.sh has not been run")) {
  const Path big_endian =
      build("clang-19 -g -O1 -nostdlib -static -fuse-ld=lld --target=powerpc-linux-gnu",
            "freestanding.c");
  {
    const UsingEmulator emulator("ppc");
    check_same_report({big_endian, ""});
  }
  const UsingEmulator emulator("aarch64");
  check_same_report({build_witnessed(both_runtimes[0], "teams.c"), "nested"});
}

TEST_CASE("the heap, the arguments and the rest of the environment are left out") {
  const Crash crash(build("gcc -g -O2 -fopenmp", "arrivals.c"), "secrets 1 hunter2-argument",
                    "A=hunter2 OMP_DYNAMIC=false PASSWORD=hunter2 OMPI_TOKEN=hunter2");
  CHECK(contains(read_file(crash.core), "hunter2 on the heap"));
  const std::string small = read_file(shrunk(crash.core));
  CHECK_FALSE(contains(small, "hunter2"));
  CHECK_FALSE(contains(small, "PASS"));
  CHECK(contains(small, "OMP_DYNAMIC=false"));
}

TEST_CASE("a bundle opens where none of the binaries are") {
  const Path folder = fresh_folder();
  output_of("cd " + quoted(folder) + " && clang-19 -g -gsplit-dwarf -O2 -fopenmp -o app " +
            quoted(source_file("testdata/sample.c")) +
            " && objcopy --only-keep-debug app app.debug && strip app");
  const Crash crash(folder / "app", "");
  const auto stacks = [](const std::string &report) {
    return nlohmann::json::parse(report).at("stacks");
  };
  const auto whole = stacks(inspect(crash.core));
  const Path bundle = shrunk(crash.core, "--bundle");
  fs::remove_all(folder);
  const std::string elsewhere =
      inspect(bundle / "core", "--json --sysroot " + quoted(fresh_folder()));
  CHECK(stacks(elsewhere) == whole);
  CHECK(contains(elsewhere, "\"warnings\": []"));
  CHECK(fs::status(bundle).permissions() == fs::perms::owner_all);
}

TEST_CASE("an output is whole or absent, and never replaces an input") {
  const Path program = fresh_folder() / "app";
  fs::copy_file(build("gcc -g -O0", "plain.c"), program);
  const Crash crash(program, "fault");
  const Path folder = fresh_folder();
  fs::create_hard_link(crash.core, crash.core.parent_path() / "link");
  for (const char *command : {" shrink ", " inspect "}) {
    const std::string start = ompd_core() + command + quoted(crash.core) + " -o ";
    for (const Path &input : {crash.core, crash.core.parent_path() / "link", program})
      CHECK(contains(run(start + quoted(input)).err, "would be replaced"));
    CHECK(run("ulimit -f 0; " + start + quoted(folder / "out") + " 2>/dev/null").status == 1);
    CHECK(fs::is_empty(folder));
  }
}

TEST_CASE("a reduced core of a later version is refused") {
  const Path small = shrunk(Crash(build("gcc -g -O0", "plain.c"), "fault").core);
  CoreEditor editor(small);
  editor.put(editor.offset_of_note(0x4f4d5044), std::uint64_t{2});
  CHECK(contains(run(ompd_core() + " inspect " + quoted(editor.save())).err, "later release"));
}

TEST_CASE("a set of ranges holds what was added and not removed") {
  std::mt19937 random(4);
  corefile::RangeSet set;
  std::string expected(300, ' ');
  for (int round = 0; round < 2000; ++round) {
    const corefile::Range<corefile::Address> range{{random() % 280}, random() % 20};
    const bool adds = random() % 2 == 0;
    adds ? set.add(range) : set.remove(range);
    expected.replace(range.start.value, range.size, range.size, adds ? 'x' : ' ');
    std::string found(expected.size(), ' ');
    for (const auto &[start, end] : set) found.replace(start.value, end - start, end - start, 'x');
    REQUIRE(found == expected);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
