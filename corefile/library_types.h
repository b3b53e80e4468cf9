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

// Both smart pointers start with the plain one, to the type of their first parameter.
inline std::optional<Object> owned_by(const Object &object) {
  std::optional<Object> found;
  Address address;
  if ((!is_instance_of(object, "unique_ptr<") && !is_instance_of(object, "shared_ptr<")) ||
      !object.read(std::as_writable_bytes(std::span(&address, 1))))
    return found;
  for_each_child(object.type(), [&](Dwarf_Die child) {
    if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
      found = Object(object.activation(), type_of(child), address);
    return !found;
  });
  // That of unique_ptr<T[]>.
  if (found && found->tag() == DW_TAG_array_type)
    found = Object(object.activation(), type_of(found->type()), address);
  return found;
}

}  // namespace corefile
