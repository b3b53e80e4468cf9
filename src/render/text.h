#pragma once

#include <string>

#include "diagnosis/finding.h"
#include "render/view.h"
#include "render/words.h"
#include "snapshot/snapshot.h"

namespace inspector {

// The usual view has the findings, the tree of regions, warnings, and then the stacks.
std::string render_text(const Snapshot &snapshot, const Findings &findings, const View &view,
                        const TextOptions &options);

}  // namespace inspector
