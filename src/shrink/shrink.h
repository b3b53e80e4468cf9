#pragma once

#include "snapshot/take_snapshot.h"

namespace inspector {

// Writes a core that gives the same report. With `bundles`, the output is a folder that holds it,
// as "core", with the binaries and debug files that the report uses.
void shrink(const std::string &core_path, const SnapshotOptions &options, const std::string &output,
            bool bundles);

}  // namespace inspector
