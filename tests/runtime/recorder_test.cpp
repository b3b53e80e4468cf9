// What the recorder keeps, as cores show it.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "snapshot/take_snapshot.h"
#include "support/core_editor.h"
#include "support/findings.h"
#include "support/schemas.h"
#include "support/truth.h"

namespace tests {
namespace {

using Json = nlohmann::json;

TEST_SUITE_BEGIN("recorder");

TEST_CASE("with the recorder, teams and tasks are still as the live program reports them") {
  const UsingRecorder recording;
  for (const std::string &compiler : both_runtimes) {
    check_teams(compiler);
    check_tasks(compiler);
    check_wait_ids(compiler);
    check_loops(compiler);
  }
}

TEST_CASE("with the recorder, the holders in each hang are certain") {
  const UsingRecorder recording;
  for (const std::string &compiler : both_runtimes) check_hangs(compiler, Hangs::all);
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
