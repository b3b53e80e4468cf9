#pragma once

#include <string>

#include "snapshot/snapshot.h"

namespace inspector {

// The report as docs/report.schema.json describes it.
std::string render_json(const Snapshot &snapshot);

}  // namespace inspector
