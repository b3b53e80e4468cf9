#pragma once

#include "snapshot/take_snapshot.h"

namespace inspector {

// Of a process whose input has kept its reads, and whose snapshot has been taken.
void write_reduced(const Debuggee &debuggee, const std::string &path, bool is_bundled = false);

// Writes a core that gives the same report. With `bundles`, the output is a folder that holds it,
// as "core", with the binaries and debug files that the report uses.
void shrink(const std::string &core_path, const SnapshotOptions &options, const std::string &output,
            bool bundles);

}  // namespace inspector
