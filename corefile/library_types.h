// The C++ library's classes whose parts say little by themselves.
#pragma once

#include <dwarf.h>

#include "corefile/object.h"
#include "dwarf_names.h"

namespace corefile {

inline bool is_instance_of(const Object &object, std::string_view prefix) {
  return object.tag() != 0 && string_attribute(object.type(), DW_AT_name).starts_with(prefix);
}

// A std::vector of libstdc++ or libc++, as the array that it manages.
inline std::optional<Object::Array> vector_elements(const Object &object) {
  if (!is_instance_of(object, "vector<")) return std::nullopt;
  for (const auto &[first, last] : {std::pair("_M_start", "_M_finish"), {"__begin_", "__end_"}}) {
    const auto start = object.find_member(first);
    const auto finish = object.find_member(last);
    const auto element =
        start && start->tag() == DW_TAG_pointer_type ? start->pointee() : std::nullopt;
    const std::uint64_t end = finish ? finish->bits().value_or(1) : 1;
    const std::uint64_t size = element ? element->size().value_or(0) : 0;
    if (size == 0 || end == 1 || end < element->address()->value) continue;
    const auto count = static_cast<std::int64_t>((end - element->address()->value) / size);
    return Object::Array{*element, {{0, count, static_cast<std::int64_t>(size)}}};
  }
  return std::nullopt;
}

}  // namespace corefile
