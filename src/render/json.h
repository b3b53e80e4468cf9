#pragma once

#include <functional>
#include <string_view>

#include "diagnosis/diagnose.h"
#include "render/view.h"

namespace inspector {

using Writer = std::function<void(std::string_view)>;

// The report as docs/report.schema.json describes it. It is written piece by piece, since a million
// tasks would not fit in memory as one document.
void render_json(const Snapshot &snapshot, const Diagnosis &diagnosis, const View &view,
                 const Writer &write);

}  // namespace inspector
