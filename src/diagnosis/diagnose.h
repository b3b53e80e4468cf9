#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/lock_holders.h"
#include "diagnosis/verdict.h"

namespace inspector {

struct Diagnosis {
  Findings findings;              // Most important first.
  std::vector<Holding> holdings;  // In step with the snapshot's locks.
  Verdict verdict;
};

Diagnosis diagnose(const Snapshot &snapshot);

// Adds the text of each finding's key lines. This alone reads files.
void quote_sources(const Snapshot &snapshot, Findings &findings);

}  // namespace inspector
