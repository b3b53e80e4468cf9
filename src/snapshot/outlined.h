// The names that compilers give to the bodies of constructs.
#pragma once

#include <string_view>

namespace inspector {

enum class Outlined {
  no,
  construct,   // "f._omp_fn.0", "f.omp_outlined", ".omp_outlined."
  task,        // ".omp_task_entry."
  inner_body,  // "f.omp_outlined_debug__", which one of the others wraps.
};

Outlined classify_outlined(std::string_view symbol);

}  // namespace inspector
