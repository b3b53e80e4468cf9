#pragma once

#include <string>

#include "render/words.h"

namespace inspector {

// Each distinct stack once, the faulting thread's first. Unless the report is full, frames inside
// the runtime and the system's libraries are left out, and so are stacks that have no others.
std::string render_stack_list(const Snapshot &snapshot, const TextOptions &options);

}  // namespace inspector
