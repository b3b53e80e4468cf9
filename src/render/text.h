#pragma once

#include <string>

#include "render/words.h"
#include "snapshot/snapshot.h"

namespace inspector {

// The crash, the tree of regions, warnings, and then the stacks.
std::string render_text(const Snapshot &snapshot, const TextOptions &options);

}  // namespace inspector
