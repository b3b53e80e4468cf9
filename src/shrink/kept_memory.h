#pragma once

#include "bridge/debuggee.h"

namespace inspector {

// What has been read of the core so far, and what a debugger needs for backtraces, less the
// arguments and the private part of the environment.
corefile::RangeSet kept_memory(const Debuggee &debuggee);

}  // namespace inspector
