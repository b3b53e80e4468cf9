#pragma once

#include "corefile/input.h"
#include "corefile/live/access.h"

namespace corefile::live {

// A stopped process, as the core that it would leave. Memory is read when it is first wanted. With
// `is_signalled`, the first thread's signal is the core's. Throws InputError.
Input live_input(pid_t pid, const std::vector<Stop> &stops, bool is_signalled,
                 const Access &access);

}  // namespace corefile::live
