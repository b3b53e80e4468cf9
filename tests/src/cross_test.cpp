// The same truth on other processors, with Debian's runtimes under QEMU.
#include <doctest/doctest.h>

#include "support/findings.h"
#include "support/truth.h"

namespace tests {
namespace {

void check_runtime(const std::string &processor, const std::string &compiler) {
  const UsingEmulator emulator(processor);
  SUBCASE("teams") { check_teams(compiler); }
  SUBCASE("tasks") { check_tasks(compiler); }
  SUBCASE("waits") { check_wait_ids(compiler); }
  SUBCASE("icvs") { check_icvs(compiler); }
  SUBCASE("hangs") { check_hangs(compiler, Hangs::all); }
  SUBCASE("loops") { check_loops(compiler); }
  SUBCASE("settings") { check_control_vars(compiler); }
}

auto unless_installed(const std::string &processor) {
  return doctest::skip(!UsingEmulator::is_installed(processor));
}

const doctest::description reason("scripts/install-cross.sh has not been run");

TEST_SUITE_BEGIN("cross");

TEST_CASE("libgomp on AArch64 agrees with the live program" * unless_installed("aarch64") *
          reason) {
  check_runtime("aarch64", both_runtimes[0] + " -mbranch-protection=standard");
}

TEST_CASE("libomp on AArch64 agrees with the live program" * unless_installed("aarch64") * reason) {
  check_runtime("aarch64", both_runtimes[1] + " -mbranch-protection=standard");
}

TEST_CASE("libgomp on ppc64le agrees with the live program" * unless_installed("powerpc64le") *
          reason) {
  check_runtime("powerpc64le", both_runtimes[0]);
}

TEST_CASE("libomp on ppc64le agrees with the live program" * unless_installed("powerpc64le") *
          reason) {
  check_runtime("powerpc64le", both_runtimes[1]);
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
