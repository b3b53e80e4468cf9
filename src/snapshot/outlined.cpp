#include "snapshot/outlined.h"

namespace inspector {

Outlined classify_outlined(std::string_view symbol) {
  constexpr auto absent = std::string_view::npos;
  if (symbol.find(".omp_task_entry.") != absent) return Outlined::task;
  if (symbol.find("._omp_fn.") != absent) return Outlined::construct;
  // Clang names a nested construct after the outer one, so only the last part counts.
  const std::size_t last = symbol.rfind(".omp_outlined");
  if (last != absent)
    return symbol.find("_debug__", last) != absent ? Outlined::inner_body : Outlined::construct;
  if (symbol.starts_with("__omp_offloading_"))
    return symbol.ends_with("_debug__") ? Outlined::inner_body : Outlined::construct;
  return Outlined::no;
}

}  // namespace inspector
