// Builds the programs in testdata with real compilers, and crashes them.
#pragma once

#include "snapshot/snapshot.h"
#include "support/shell.h"

namespace tests {

// `compiler` includes its flags. The same build is made only once.
Path build(const std::string &compiler, const std::string &source, const std::string &link = "");
// A program that reports on its threads through testdata/witness.h.
Path build_witnessed(const std::string &compiler, const std::string &source);

// One of each OpenMP runtime, at the usual optimisation.
inline const std::vector<std::string> both_runtimes{"gcc -g -O2", "clang-19 -g -O2"};

class Crash {
 public:
  Crash(Path crashing, const std::string &arguments, const std::string &environment = "");
  Crash(const Crash &) = delete;
  Crash &operator=(const Crash &) = delete;
  ~Crash();

  inspector::Snapshot snapshot() const;
  // The output of `ompd-core inspect`.
  std::string report(const std::string &options = "") const;

  Path program;
  Path core;
  std::string output;
};

std::string ompd_core();

const inspector::Thread &crashed_thread(const inspector::Snapshot &snapshot);
// The functions of a thread's frames in the program, innermost first, joined by spaces.
std::string program_functions(const inspector::Snapshot &snapshot, const inspector::Thread &thread);
// Joined by spaces.
std::string warning_kinds(const inspector::Snapshot &snapshot);

}  // namespace tests
