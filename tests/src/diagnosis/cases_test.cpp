// The programs in testdata/cases, each of which fails as a public bug report describes.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "support/findings.h"

namespace tests {
namespace {

using Json = nlohmann::json;

std::string driver(const std::string &family, const std::string &source) {
  if (source.ends_with(".f90")) return "gfortran";
  if (source.ends_with(".cpp")) return family == "gcc" ? "g++" : "clang++-19";
  return family == "gcc" ? "gcc" : "clang-19";
}

// Empty if the first finding has the case's kind and, if a line is marked, that line.
std::string verdict(const Json &known, const Crash &crash) {
  const Json findings = Json::parse(crash.report("--json")).at("findings");
  if (findings.empty() || findings[0].at("kind") != known.at("finding")) return findings.dump();
  bool has_mark = known.at("finding") == "runtime_unloaded";
  for (const Json &location : findings[0].at("locations")) {
    const std::size_t line = location.at("line");
    has_mark =
        has_mark ||
        lines_of(read_file(location.at("file").get<std::string>())).at(line - 1).ends_with("HERE");
  }
  return has_mark ? "" : findings.dump();
}

void check_case(const Json &known, const std::string &family, const std::string &level) {
  const std::string source = known.at("source");
  INFO(source, " ", family, level);
  std::string flags;
  for (const std::string flag : known.at("flags")) flags += ' ' + flag;
  std::string environment = "OMP_WAIT_POLICY=passive";
  for (const auto &[name, value] : known.at("env").items())
    environment.append(" ").append(name).append("=").append(value.get<std::string>());
  if (known.contains("plugin")) {
    const std::string plugin = known.at("plugin").at("source");
    const Path built = build(
        driver(known.at("plugin").at("compiler"), plugin) + level + " -g -fopenmp -shared -fPIC",
        "cases/" + plugin);
    std::filesystem::copy_file(built, built.parent_path() / "libplugin.so",
                               std::filesystem::copy_options::skip_existing);
    environment += " LD_LIBRARY_PATH=" + quoted(built.parent_path());
  }
  const Path program = build_stoppable(driver(family, source) + level, "cases/" + source, flags);
  const auto judge = [&](const Crash &crash) { return verdict(known, crash); };
  CHECK((known.at("ends") == "hang" ? judge_hang(program, "", environment, judge)
                                    : judge(Crash(program, "", environment))) == "");
}

void check_cases(bool is_unloading) {
  for (const Json &known : Json::parse(read_file(source_file("testdata/cases/cases.json")))) {
    if ((known.at("finding") == "runtime_unloaded") != is_unloading) continue;
    for (const std::string family : known.at("compilers")) {
      for (const char *level : {" -O0", " -O2"}) check_case(known, family, level);
    }
  }
}

TEST_SUITE_BEGIN("crashes");

TEST_CASE("each reported bug gets its finding first, with the line that is at fault") {
  check_cases(false);
}

TEST_CASE("a worker whose runtime was unloaded is known for one" *
          doctest::skip(output_of("nproc") == "1\n") *
          doctest::description("an idle worker keeps spinning only if there are two processors")) {
  check_cases(true);
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
