// Tells a hang from slow progress, by several snapshots of one process.
#pragma once

#include "diagnosis/finding.h"

namespace inspector {

class ProgressWatch {
 public:
  void add(const Snapshot &snapshot);
  // Adds its conclusion to the findings of the last snapshot.
  void conclude(const Snapshot &last, double seconds, Findings &findings) const;

 private:
  std::vector<std::string> stages_;
};

}  // namespace inspector
