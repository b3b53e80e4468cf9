#include <doctest/doctest.h>

#include "support/truth.h"

namespace tests {
namespace {

TEST_SUITE_BEGIN("settings");

TEST_CASE("each thread's ICVs are those that it got from the OpenMP API") {
  for (const std::string &compiler : both_runtimes) check_icvs(compiler);
}

TEST_CASE("control variables are those that OMP_DISPLAY_ENV showed") {
  for (const std::string &compiler : both_runtimes) check_control_vars(compiler);
}

TEST_CASE("a variable that the runtime does not read is not shown") {
  for (const std::string &compiler : both_runtimes) {
    const Crash crash(build_witnessed(compiler, "icvs.c"), "",
                      "OMP_TOKEN=hunter2 GOMPASS=hunter2 OMPI_KEY=hunter2 OMP_NUM_THREADS=5");
    CHECK_FALSE(contains(crash.report("--json") + crash.report("--view control-vars"), "hunter2"));
    CHECK(contains(crash.report(), "Settings: OMP_NUM_THREADS=5\n"));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
