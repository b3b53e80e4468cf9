// Libraries as distributions ship them.
#include <doctest/doctest.h>

#include "support/crash.h"

namespace tests {
namespace {

Path stripped_program() {
  static const Path program = [] {
    const Path library = build("gcc -g -O2 -fopenmp -DLIBRARY -fPIC -shared", "stripped.c");
    output_of("cd " + quoted(library.parent_path()) +
              " && objcopy --only-keep-debug app gone && strip app && objcopy "
              "--add-gnu-debuglink=gone app && rm gone");
    return build("gcc -g -O2", "stripped.c", quoted(library));
  }();
  return program;
}

TEST_SUITE_BEGIN("stripped");

TEST_CASE("a kernel without frame information is unwound, unless its frame has changed") {
  for (const std::string kernel : {"0", "1", "2"}) {
    CAPTURE(kernel);
    const inspector::Snapshot snapshot = Crash(stripped_program(), kernel).snapshot();
    const inspector::Stack &stack = snapshot.stacks[crashed_thread(snapshot).stack];
    if (kernel == "2") {
      CHECK((stack.end == inspector::StackEnd::no_unwind_info && stack.frames.size() == 1));
      continue;
    }
    CHECK(stack.end == inspector::StackEnd::complete);
    CHECK(snapshot.frames[stack.frames.at(1)].provenance == inspector::Provenance::inferred);
    CHECK(program_functions(snapshot, crashed_thread(snapshot)).ends_with("multiply main"));
  }
}

TEST_CASE(
    "a nameless region is placed by its caller, and its library is the one to get lines for") {
  const Crash crash(stripped_program(), "0", "OMP_STACKSIZE=1536K");
  const std::string text = crash.report();
  CHECK(contains(text, "parallel, 2 threads, under multiply"));
  CHECK(contains(text, "/app is stripped. For its source lines"));
  CHECK(contains(text, "OMP_STACKSIZE=1536K"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace tests
