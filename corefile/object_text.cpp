// Values as text.
#include <charconv>

#include "corefile/demangle.h"
#include "library_types.h"

namespace corefile {
namespace {

constexpr std::size_t element_limit = 8;
constexpr std::size_t string_limit = 80;
constexpr unsigned depth_limit = 3;
// Scalars in one value, however it nests.
constexpr std::size_t scalar_limit = 48;

template <class Number>
std::string number_text(Number number) {
  std::array<char, 48> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

std::uint64_t encoding_of(const Object &object) {
  return object.tag() == DW_TAG_base_type
             ? static_cast<std::uint64_t>(
                   object.property(object.type(), DW_AT_encoding).value_or(0))
             : 0;
}

bool is_character(const Object &object) {
  return object.size() == 1U && string_attribute(object.type(), DW_AT_name) == "char";
}

class Formatter {
 public:
  std::string format(const Object &object, unsigned depth) {
    if (object.is_optimised_out()) return "<optimised out>";
    switch (object.tag()) {
    case DW_TAG_base_type: return or_absent(object, scalar(object));
    case DW_TAG_enumeration_type: return or_absent(object, enumerator(object));
    case DW_TAG_pointer_type: return or_absent(object, pointer(object, depth));
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: {
      const auto target = depth < depth_limit ? object.pointee() : std::nullopt;
      return or_absent(object, target ? std::optional(format(*target, depth + 1)) : std::nullopt);
    }
    case DW_TAG_string_type: return fortran_string(object);
    case DW_TAG_array_type: {
      const auto array = object.array();
      if (array && array->first.is_optimised_out()) return "<optimised out>";
      return array ? elements(*array, object.is_fortran(), depth) : "<not allocated>";
    }
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type: return structure(object, depth);
    default: return "<unknown type>";
    }
  }

 private:
  std::string or_absent(const Object &object, const std::optional<std::string> &text) {
    ++scalars_;
    return text.value_or(object.address() ? "<not in the core>" : "<optimised out>");
  }

  template <class Real>
  static std::optional<std::string> real(const Object &object, bool is_complex) {
    std::array<Real, 2> parts{};
    if (!object.read(std::as_writable_bytes(std::span(parts).first(is_complex ? 2 : 1))))
      return std::nullopt;
    return is_complex ? '(' + number_text(parts[0]) + ", " + number_text(parts[1]) + ')'
                      : number_text(parts[0]);
  }

  static std::optional<std::string> scalar(const Object &object) {
    const std::uint64_t encoding = encoding_of(object);
    const bool is_complex = encoding == DW_ATE_complex_float;
    const std::uint64_t size = object.size().value_or(0) / (is_complex ? 2 : 1);
    if (encoding == DW_ATE_float || is_complex) {
      if (size == sizeof(float)) return real<float>(object, is_complex);
      if (size == sizeof(double)) return real<double>(object, is_complex);
      if (string_attribute(object.type(), DW_AT_name) == "long double")
        return real<long double>(object, false);
    }
    if (encoding == DW_ATE_float || is_complex || size > sizeof(std::uint64_t))
      return "<unknown type>";
    const auto value = object.integer();
    if (!value) return std::nullopt;
    if (encoding == DW_ATE_boolean)
      return std::array{"false", "true", ".false.",
                        ".true."}[(object.is_fortran() ? 2U : 0U) + (*value != 0 ? 1U : 0U)];
    if (is_character(object) && *value >= ' ' && *value <= '~')
      return std::string{'\'', static_cast<char>(*value), '\''};
    return encoding == DW_ATE_unsigned ? number_text(static_cast<std::uint64_t>(*value))
                                       : number_text(*value);
  }

  static std::optional<std::string> enumerator(const Object &object) {
    const auto value = object.bits();
    if (!value) return std::nullopt;
    std::string text = number_text(*value);
    const std::uint64_t unused = 64 - 8 * *object.size();
    for_each_child(object.type(), [&](Dwarf_Die child) {
      const auto constant = object.property(child, DW_AT_const_value);
      const bool matches =
          constant && (static_cast<std::uint64_t>(*constant) ^ *value) << unused == 0;
      if (matches) text = string_attribute(child, DW_AT_name);
      return !matches;
    });
    return text;
  }

  // Without a length it ends at a NUL, which also ends an array of characters early.
  static std::string quoted(const Object &first, std::optional<std::uint64_t> length,
                            bool ends_at_nul) {
    std::string text;
    for (std::byte next{}; text.size() < length.value_or(UINT64_MAX);
         text += static_cast<char>(next)) {
      if (text.size() == string_limit) return '"' + text + "\"…";
      if (!first.part(first.type(), std::ssize(text)).read({&next, 1}))
        return text.empty() ? "<not in the core>" : '"' + text + "\"…";
      if (ends_at_nul && next == std::byte{0}) break;
    }
    return '"' + text + '"';
  }

  static std::string fortran_string(const Object &object) {
    Dwarf_Die type = object.type();
    auto length = object.size();
    if (dwarf_hasattr(&type, DW_AT_string_length) != 0) {
      Dwarf_Attribute attribute;
      const auto found = object.property(type, DW_AT_string_length);
      if (!found) return "<optimised out>";
      // An expression gives where the length is, and a variable the length itself.
      length = static_cast<std::uint64_t>(*found);
      if (dwarf_whatform(dwarf_attr(&type, DW_AT_string_length, &attribute)) == DW_FORM_exprloc)
        length = object.activation().process->value<std::uint32_t>({*length});
    }
    if (length) return quoted(object, length, false);
    return dwarf_hasattr(&type, DW_AT_string_length) != 0 ? "<not in the core>"
                                                          : "<unknown length>";
  }

  std::optional<std::string> pointer(const Object &object, unsigned depth) {
    const auto target = object.pointee();
    if (!target) return std::nullopt;
    const Address address = *target->address();
    std::string text = hex(address.value);
    const Process &process = *object.activation().process;
    if (!address || !process.value<std::byte>(address)) return text;
    if (is_character(*target)) return text + ' ' + quoted(*target, std::nullopt, true);
    if (const Module *module =
            target->tag() == DW_TAG_subroutine_type ? process.module_at(address) : nullptr)
      return text + " <" + source_name(module->function_at(address).symbol) + '>';
    return depth == 0 && target->size() ? text + " → " + format(*target, depth + 1) : text;
  }

  std::string elements(const Object::Array &array, bool is_fortran, unsigned depth) {
    std::string shape;
    std::uint64_t total = 1;
    bool is_sized = !array.dimensions.empty();
    for (const auto &[lower, count, stride] : array.dimensions) {
      shape +=
          (shape.empty() ? "(" : ",") + number_text(lower) + ':' +
          (count ? number_text(static_cast<std::int64_t>(static_cast<std::uint64_t>(lower) +
                                                         static_cast<std::uint64_t>(*count) - 1))
                 : "?");
      // Of an array whose size is not known, only the first element is sure to exist.
      is_sized = is_sized && count && *count >= 0;
      if (is_sized)
        total = std::min<std::uint64_t>(
            total * std::min<std::uint64_t>(static_cast<std::uint64_t>(*count), UINT32_MAX),
            UINT32_MAX);
    }
    if (array.dimensions.size() == 1 && is_character(array.first))
      return quoted(array.first, is_sized ? std::optional(total) : std::nullopt, true);
    std::string text;
    std::uint64_t shown = 0;
    for (; shown < std::min<std::uint64_t>(total, element_limit) && depth < depth_limit &&
           scalars_ < scalar_limit;
         ++shown) {
      std::uint64_t offset = 0;
      std::uint64_t rest = shown;
      for (const auto &[lower, count, stride] : array.dimensions) {
        const auto extent =
            static_cast<std::uint64_t>(std::max<std::int64_t>(count.value_or(1), 1));
        offset += rest % extent * static_cast<std::uint64_t>(stride);
        rest /= extent;
      }
      text += (shown == 0 ? "" : ", ") + format(array.first.part(array.first.declared_type(),
                                                                 static_cast<std::int64_t>(offset)),
                                                depth + 1);
    }
    if (shown < total || !is_sized) text += shown == 0 ? "…" : ", …";
    return (is_fortran ? shape + ") {" : "{") + text + '}';
  }

  std::string structure(const Object &object, unsigned depth) {
    if (const auto vector = vector_elements(object))
      return "size " + number_text(*vector->dimensions.front().count) + ' ' +
             elements(*vector, false, depth);
    if (const auto owned = owned_by(object))
      return hex(owned->address()->value) +
             (*owned->address() && depth == 0 ? " → " + format(*owned, depth + 1) : "");
    // Clang leaves out the members of libstdc++'s string, which starts with its text and length.
    if (std::array<std::uint64_t, 2> start{};
        is_instance_of(object, "basic_string<char,") && !object.find_member("__r_") &&
        !object.find_member("__rep_") && object.read(std::as_writable_bytes(std::span(start))))
      return quoted(Object(object.activation(), object.type(), {start[0]}), start[1], false);
    std::string text;
    std::size_t shown = 0;
    object.for_each_member([&](const std::string &name, const Object &member) {
      if (name.starts_with("_vptr")) return true;
      const bool has_room =
          shown++ < element_limit && depth < depth_limit && scalars_ < scalar_limit;
      const std::string value = has_room ? format(member, depth + 1) : "";
      if (name.empty() && value == "{}") return true;
      text += text.empty() ? "" : ", ";
      text += !has_room ? "…" : name.empty() ? value : name + " = " + value;
      return has_room;
    });
    return text.empty() && !object.size() ? "<unknown type>" : '{' + text + '}';
  }

  std::size_t scalars_ = 0;
};

}  // namespace

std::string value_text(const Object &object) { return Formatter().format(object, 0); }

}  // namespace corefile
