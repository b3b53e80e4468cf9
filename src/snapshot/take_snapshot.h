#pragma once

#include <optional>
#include <string>

#include "snapshot/snapshot.h"

namespace inspector {

// Throws corefile::InputError if the core, or the program that the user named, cannot be read.
// The core may be a GPU's.
Snapshot take_snapshot(const std::string &core_path, const std::optional<std::string> &program_path,
                       bool with_locals = false,
                       const std::optional<std::string> &gpu_core_path = std::nullopt);

}  // namespace inspector
