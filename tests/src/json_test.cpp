#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "support/devices.h"
#include "support/schemas.h"

namespace tests {
namespace {

TEST_SUITE_BEGIN("render");

TEST_CASE("reports follow the JSON Schema") {
  std::vector<std::string> reports;
  for (const std::string &compiler : both_runtimes) {
    for (const char *scenario : {"roots", "task_waits", "serialized"}) {
      reports.push_back(Crash(build_witnessed(compiler, "teams.c"), scenario).report("--json"));
    }
  }
  for (const char *name : {"clang-spmd", "clang-hang", "nvcc-plain"})
    reports.push_back(output_of(ompd_core() + " inspect --json " + quoted(synthetic_dump(name))));
  reports.push_back(Crash(build_for_host_offload(), "inside").report("--json"));
  for (const char *scenario : {"handler", "null_call", "smashed", "killed", "recursion 1000"}) {
    const Crash crash(build("gcc -g -O0", "plain.c"), scenario, "PMI_RANK=3");
    reports.push_back(crash.report("--json"));
    reports.push_back(
        output_of(ompd_core() + " inspect --json " + quoted(crash.core) + " /bin/sh"));
  }
  for (const std::string &compiler : both_runtimes) {
    const Crash crash(build_witnessed(compiler, "tasks.c"), "detach", "OMP_PROC_BIND=close");
    for (const char *view : {"", " --view tasks", " --view control-vars"})
      reports.push_back(crash.report(std::string("--json") + view));
  }
  for (const std::string &compiler : both_runtimes) {
    for (const char *scenario : {"criticals", "holder_exited", "endless_iteration"})
      reports.push_back(
          Crash(build_stoppable(compiler, "faults/hangs.c"), scenario, "STOP_AFTER=200000")
              .report("--json --locals"));
    reports.push_back(Crash(build_stoppable(compiler, "loops.c"), "dynamic").report("--json"));
  }
  CHECK(follows_schema(reports));
  CHECK_FALSE(follows_schema({R"({"schema_version": 1})"}));
}

TEST_CASE("the same input gives the same bytes") {
  const Crash crash(build_witnessed(both_runtimes[1], "teams.c"), "barriers");
  CHECK(crash.report("--json") == crash.report("--json"));
  CHECK(crash.report("--full") == crash.report("--full"));
}

TEST_CASE("the rank is reported, and no other part of the environment or the arguments") {
  const Crash crash(build("gcc -g -O0", "plain.c"), "fault hunter2",
                    "SLURM_PROCID=1 OMPI_COMM_WORLD_RANK=17 TOKEN=hunter2");
  CHECK(nlohmann::json::parse(crash.report("--json")).at("process").at("rank") == 17);
  CHECK(contains(crash.report(), "rank 17"));
  CHECK_FALSE(contains(crash.report("--json") + crash.report("--full"), "hunter2"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
