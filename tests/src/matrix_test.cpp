// The same truth on the other builds of the runtimes that scripts/install-runtimes.sh has
// installed.
#include <doctest/doctest.h>

#include "support/findings.h"
#include "support/truth.h"

namespace tests {
namespace {

constexpr const char *not_installed = "scripts/install-runtimes.sh has installed none";

void check_builds(const std::string &kind, const std::string &compiler) {
  for (const Path &folder : installed_runtimes(kind)) {
    const std::string runtime = folder.filename();
    CAPTURE(runtime);
    const UsingRuntime in_use(folder);
    const Crash crash(build_witnessed(compiler, "teams.c"), "flat");
    CHECK(Path(crash.snapshot().runtimes.at(0).path).parent_path() ==
          std::filesystem::canonical(folder));
    check_teams(compiler);
    // libgomp has had detached tasks since GCC 11.
    check_tasks(compiler, runtime != "libgomp-7" && runtime != "libgomp-8" &&
                              runtime != "libgomp-9" && runtime != "libgomp-10");
    check_wait_ids(compiler);
    check_icvs(compiler);
    check_hangs(compiler, Hangs::that_read_the_runtime);
    // Before GCC 9, libgomp lacks functions that today's compiler calls for loops.
    if (runtime != "libgomp-7" && runtime != "libgomp-8") check_loops(compiler);
    check_control_vars(compiler);
  }
}

TEST_SUITE_BEGIN("matrix");

TEST_CASE("other builds of libgomp agree with the live program" *
          doctest::skip(installed_runtimes("libgomp").empty()) *
          doctest::description(not_installed)) {
  check_builds("libgomp", both_runtimes[0]);
}

TEST_CASE("other builds of libomp agree with the live program" *
          doctest::skip(installed_runtimes("libomp").empty()) *
          doctest::description(not_installed)) {
  check_builds("libomp", both_runtimes[1]);
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
