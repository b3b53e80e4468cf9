#pragma once

#include "corefile/core_file.h"

namespace corefile {

// Writes an ELF core that has all the mappings and threads of `core`, but of its memory only
// `kept`. The program's arguments and the threads' extended registers are left out of the notes.
void write_reduced_core(const CoreFile &core, const RangeSet &kept, bool is_bundled,
                        const std::function<void(std::string_view)> &write);

}  // namespace corefile
