// The `omp` commands in gdb.
#include <doctest/doctest.h>

#include "support/crash.h"
#include "support/installed.h"

namespace tests {
namespace {

// What the commands print after `start` has been run, with their errors.
std::string in_gdb(const std::string &files, const std::vector<std::string> &start,
                   const std::vector<std::string> &commands) {
  std::string line = "timeout 100 gdb -nx -batch -iex 'set debuginfod enabled off' -x " +
                     quoted(installed_tree() / "share/ompd-core/omp.py");
  for (const std::string &command : start) line += " -ex " + quoted(Path(command));
  line += " -ex 'echo @@@'";
  for (const std::string &command : commands) line += " -ex " + quoted(Path(command));
  const std::string text = run("LC_ALL=C.UTF-8 " + line + ' ' + files + " 2>&1").out;
  return text.substr(text.find("@@@") + 3);
}

TEST_SUITE_BEGIN("gdb");

TEST_CASE("on a core, each command prints a view of the report") {
  for (const std::string &compiler : both_runtimes) {
    const Crash crash(build(compiler + " -fopenmp", "sample.c"), "");
    const Path core = fresh_folder() / "it's a core; $(false)";
    std::filesystem::create_hard_link(crash.core, core);
    const std::string tid = std::to_string(static_cast<int>(crashed_thread(crash.snapshot()).tid));
    const std::string why = crash.report("--view findings");
    const std::string own_stack = crash.report("--view stacks --thread " + tid);
    CHECK(in_gdb(quoted(crash.program) + ' ' + quoted(core), {},
                 {"omp why", "omp threads", "omp regions", "omp tasks --full", "omp bt",
                  "omp bt all"}) ==
          why + crash.report("--view threads") + crash.report("--view regions") +
              crash.report("--view tasks --full") + own_stack + crash.report("--view stacks"));
    CHECK((contains(why, "Null pointer read") && !contains(why, "initial thread")));
    CHECK((contains(own_stack, "region at sample.c:30") && !contains(own_stack, "log_lock")));
  }
}

TEST_CASE("on a live process, they follow it from a breakpoint to its fault") {
  for (const std::string &compiler : both_runtimes) {
    const std::string text =
        in_gdb(quoted(build(compiler + " -fopenmp", "sample.c")), {"break update_block", "run"},
               {"omp bt", "delete", "continue", "omp why", "omp regions", "kill", "omp why"});
    CAPTURE(text);
    CHECK(text.substr(0, text.find('\n')).ends_with("8 threads · no signal"));
    CHECK(contains(text, "in the parallel region at sample.c:30"));
    CHECK(contains(text, "Null pointer read in scale_row at sample.c:13"));
    CHECK(contains(text, "waits for lock log_lock"));
    CHECK(text.ends_with("There is no core file and no process.\n"));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
