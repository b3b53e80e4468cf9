// Writes programs of locks and barriers whose outcome is known.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace tests {

struct Outcome {
  std::string kind;            // Of the error that it must get; empty for none.
  std::map<int, int> holders;  // For a thread that waits for a lock, the thread that holds it.
};

struct LockPrograms {
  std::string source;  // In C. Its argument is an index into `outcomes`.
  std::vector<Outcome> outcomes;
};

LockPrograms generate_lock_programs(unsigned seed, int count);

}  // namespace tests
