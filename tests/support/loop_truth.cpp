// Holds each loop against its source, and each thread's place in it against what the thread
// printed.
#include <doctest/doctest.h>

#include <sstream>

#include "support/findings.h"

namespace tests {
namespace {

struct KnownLoop {
  std::string scenario;
  std::string schedule;
  std::optional<std::int64_t> chunk_size;
  std::int64_t first = 10;
  std::int64_t step = 1;
};

constexpr std::int64_t iterations = 300;

// Returns the size of the thread's chunk, or 0 if that is not known.
std::int64_t check_share(const inspector::Loop &loop, const inspector::LoopShare &share,
                         const KnownLoop &known, std::int64_t value) {
  const std::int64_t iteration = (value - known.first) / known.step;
  CHECK(share.value.value_or(value) == value);
  CHECK(share.iteration.value_or(iteration) == iteration);
  if (!share.chunk) return 0;
  // The thread stopped in its second iteration.
  const std::int64_t step = loop.is_logical ? 1 : known.step;
  CHECK(share.chunk->first + step == (loop.is_logical ? iteration : value));
  return (share.chunk->second - share.chunk->first) / step + 1;
}

void check_loop(const std::string &compiler, const KnownLoop &known) {
  CAPTURE(known.scenario);
  const Crash crash(build_stoppable(compiler, "loops.c"), known.scenario, "OMP_SCHEDULE=static,9");
  const inspector::Snapshot snapshot = crash.snapshot();
  REQUIRE(snapshot.loops.size() == 1);
  const inspector::Loop &loop = snapshot.loops.front();
  CHECK(
      lines_of(read_file(loop.location.file)).at(loop.location.line - 1).ends_with(known.scenario));
  CHECK(loop.variable == "i");
  CHECK(loop.schedule == known.schedule);
  CHECK(loop.chunk_size == known.chunk_size);

  std::int64_t taken = 0;
  std::istringstream printed(crash.output);
  for (std::int64_t tid = 0, value = 0; printed >> tid >> value;) {
    const auto &share = snapshot.find_thread(static_cast<inspector::ThreadId>(tid))->loop;
    REQUIRE(share);
    if (contains(compiler, "-O0")) CHECK((share->value || share->iteration));
    taken += check_share(loop, *share, known, value);
  }
  // GCC compiles a static loop inline.
  if (compiler.starts_with("gcc") && known.scenario == "plain") return;
  CHECK(loop.iterations() == iterations);
  CHECK(loop.first == (loop.is_logical ? 0 : known.first));
  CHECK(taken >= 3 * known.chunk_size.value_or(iterations / 3));
  if (known.schedule != "static") CHECK(loop.unassigned == iterations - taken);
}

}  // namespace

void check_loops(const std::string &compiler) {
  CAPTURE(compiler);
  for (const KnownLoop &known : {KnownLoop{"plain", "static", std::nullopt},
                                 {"dynamic", "dynamic", 7},
                                 {"monotonic", "dynamic", 7},
                                 {"guided", "guided", 5},
                                 {"downwards", "static", 9, 607, -2}})
    check_loop(compiler, known);
  const inspector::Loop collapsed =
      Crash(build_stoppable(compiler, "loops.c"), "collapsed").snapshot().loops.at(0);
  CHECK(collapsed.is_logical);
  CHECK(collapsed.last == iterations - 1);
  CHECK(Crash(build_stoppable(compiler, "loops.c"), "afterwards").snapshot().loops.empty());
}

}  // namespace tests
