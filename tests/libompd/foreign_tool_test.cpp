// The shared library under a C program that knows only LLVM's omp-tools.h.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "support/crash.h"

namespace tests {
namespace {

using Transcript = std::map<std::string, std::string>;

// One for each library that the tool was given.
std::vector<Transcript> run_tool(const std::string &environment, const std::string &arguments,
                                 const std::string &link = "") {
  const Path tool = build_witnessed("clang-19 -g -O1", "foreign_tool.c", link);
  std::vector<Transcript> transcripts;
  for (const std::string &line :
       lines_of(output_of(environment + " timeout 120 " + quoted(tool) + ' ' + arguments))) {
    if (line == "library 0") transcripts.emplace_back();
    const std::size_t equals = line.find(" = ");
    if (equals != std::string::npos)
      transcripts.at(transcripts.size() - 1)[line.substr(0, equals)] = line.substr(equals + 3);
  }
  return transcripts;
}

// The builds that have symbols come with LLVM's own library.
std::vector<Path> runtimes_with_libompd() {
  std::vector<Path> folders = installed_runtimes("libomp");
  std::erase_if(folders,
                [](const Path &folder) { return !std::filesystem::exists(folder / "libompd.so"); });
  return folders;
}

TEST_SUITE_BEGIN("libompd");

TEST_CASE("a foreign tool gets its answers, and survives each allocation failing in turn") {
  const Transcript said = run_tool("", quoted(SHARED_LIBOMPD)).at(0);
  CHECK(said.at("thread3 ompd-thread-num-var") == "1");
  CHECK(said.at("thread3 levels-var") == "2");
  CHECK(said.at("thread3 nthreads-var") == "6");
  CHECK(said.at("thread3.task0 ompd-final-var") == "1");
  CHECK(said.at("thread2.task0 ompd-final-var") == "0");
  CHECK(said.at("thread2 is-primary") == "1");
  CHECK(said.at("thread1.task0 scheduled-by-parent") == "1");
  CHECK(said.at("thread1.task3 levels-var") == "0");
  CHECK(said.at("process has-control-vars") == "1");
  CHECK(said.at("process device") == "5");
  CHECK(std::stoi(said.at("process failures-survived")) > 100);
}

TEST_CASE(
    "on a prepared run, each call gives what LLVM's own libompd gives" *
    doctest::skip(runtimes_with_libompd().empty()) *
    doctest::description("scripts/install-runtimes.sh has installed no libomp with symbols")) {
  for (const Path &folder : runtimes_with_libompd()) {
    CAPTURE(folder);
    const UsingRuntime in_use(folder);
    const Path symbols = fresh_folder() / "symbols";
    write_file(symbols, output_of("nm " + quoted(folder / "libomp.so.5")));
    const auto both = run_tool(
        "OMP_DEBUG=enabled LD_LIBRARY_PATH=" + quoted(folder),
        quoted(SHARED_LIBOMPD) + ',' + quoted(folder / "libompd.so") + ' ' + quoted(symbols));
    Transcript ours = both.at(0);
    int compared = 0;
    for (const auto &[question, answer] : both.at(1)) {
      if (question == "process failures-survived") continue;
      CHECK(question + " = " + ours[question] == question + " = " + answer);
      ++compared;
    }
    CHECK(compared > 200);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
