// The recorder knows only addresses. The ompd-core program reads its records, judges them by the
// same rules as a core's, and prints the findings.
#pragma once

#include <cstdint>
#include <optional>

namespace record {

struct Answer {
  std::uint32_t issues;
  std::uint32_t errors;  // On the occasion of an issue, only that one counts.
};

// Before the program can change its folder or its environment.
void find_reporter();
// Returns when the report has been printed. Empty if there is no reporter.
std::optional<Answer> ask_reporter();

}  // namespace record
