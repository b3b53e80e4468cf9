#include "corefile/object.h"

#include <dwarf.h>

#include <algorithm>

#include "corefile/dwarf_expression.h"
#include "corefile/thread_local_storage.h"
#include "dwarf_names.h"

namespace corefile {
namespace {

constexpr std::uint64_t piece_limit = 4096;
constexpr unsigned nesting_limit = 6;
constexpr std::size_t rank_limit = 16;

std::optional<std::uint64_t> constant_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value) == 0
             ? std::optional(value)
             : std::nullopt;
}

Bytes bytes_of(const Dwarf_Block &block) {
  return std::as_bytes(std::span(block.data, block.length));
}

}  // namespace

std::optional<std::uint64_t> register_of(std::span<const Dwarf_Op> operations) {
  const unsigned atom = operations.size() == 1 ? operations.front().atom : 0;
  if (atom == DW_OP_regx) return operations.front().number;
  return atom >= DW_OP_reg0 && atom <= DW_OP_reg31 ? std::optional(atom - std::uint64_t{DW_OP_reg0})
                                                   : std::nullopt;
}

Dwarf_Die type_of(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type{};
  return dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) != nullptr
             ? type
             : Dwarf_Die{};
}

Object::Object(const Activation &activation, Dwarf_Die type)
    : activation_(&activation), declared_(type) {
  if (type.addr == nullptr || dwarf_peel_type(&type, &type_) != 0) type_ = {};
}

Object::Object(const Activation &activation, Dwarf_Die type, Address address)
    : Object(activation, type) {
  address_ = address;
}

Object Object::of_variable(const Activation &activation, Dwarf_Die variable, unsigned depth) {
  Object object(activation, type_of(variable));
  object.depth_ = depth;
  Dwarf_Attribute attribute;
  Dwarf_Op *operations = nullptr;
  std::size_t count = 0;
  if (dwarf_attr_integrate(&variable, DW_AT_const_value, &attribute) != nullptr) {
    Dwarf_Block block{};
    Dwarf_Sword number = 0;
    if (dwarf_formblock(&attribute, &block) == 0) {
      const Bytes bytes = slice(bytes_of(block), 0, piece_limit);
      object.bytes_.assign(bytes.begin(), bytes.end());
    } else if (const auto value = dwarf_whatform(&attribute) == DW_FORM_sdata &&
                                          dwarf_formsdata(&attribute, &number) == 0
                                      ? static_cast<std::uint64_t>(number)
                                      : constant_of(variable, DW_AT_const_value)) {
      const Bytes bytes = std::as_bytes(std::span(&*value, 1));
      object.bytes_.assign(bytes.begin(), bytes.end());
    }
  } else if (dwarf_getlocation_addr(dwarf_attr_integrate(&variable, DW_AT_location, &attribute),
                                    activation.module->to_link(activation.instruction).value,
                                    &operations, &count, 1) == 1) {
    object.locate(attribute, {operations, count});
  }
  return object;
}

// What depends on the module, the frame or this object becomes a constant first.
std::optional<std::uint64_t> Object::evaluate(Dwarf_Attribute &attribute,
                                              std::span<const Dwarf_Op> operations) const {
  const Activation &frame = *activation_;
  std::vector<Dwarf_Op> plain;
  for (const Dwarf_Op &operation : operations) {
    std::optional<Address> constant;
    Dwarf_Attribute indexed;
    Dwarf_Addr address = operation.number;
    switch (operation.atom) {
    case DW_OP_constx:
    case DW_OP_GNU_const_index:
      if (dwarf_getlocation_attr(&attribute, &operation, &indexed) == 0 &&
          dwarf_formudata(&indexed, &address) == 0)
        constant = Address{address};
      break;
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
      if (dwarf_getlocation_attr(&attribute, &operation, &indexed) != 0 ||
          dwarf_formaddr(&indexed, &address) != 0)
        return std::nullopt;
      [[fallthrough]];
    case DW_OP_addr: constant = frame.module->to_process({address}); break;
    case DW_OP_fbreg:
      constant =
          frame.frame_base ? std::optional(*frame.frame_base + operation.number) : std::nullopt;
      break;
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value: {
      Dwarf_Op *inner = nullptr;
      std::size_t count = 0;
      if (dwarf_getlocation_attr(&attribute, &operation, &indexed) != 0 ||
          dwarf_getlocation(&indexed, &inner, &count) != 0)
        return std::nullopt;
      const auto number = register_of({inner, count});
      if (const auto value =
              number && frame.entry_value ? frame.entry_value(*number) : std::nullopt)
        constant = Address{*value};
      break;
    }
    case DW_OP_push_object_address: constant = address_; break;
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address:
      constant = thread_local_block(*frame.process, frame.process->architecture(), *frame.module,
                                    *frame.thread);
      if (!constant) return std::nullopt;
      plain.push_back({DW_OP_plus_uconst, constant->value, 0, operation.offset});
      continue;
    default: plain.push_back(operation); continue;
    }
    if (!constant) return std::nullopt;
    plain.push_back({DW_OP_constu, constant->value, 0, operation.offset});
  }
  return Expression::value(plain).evaluate({*frame.process, frame.registers, frame.frame_address});
}

std::optional<std::uint64_t> Object::compute(const Activation &activation,
                                             Dwarf_Attribute &attribute) {
  Dwarf_Op *operations = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(&attribute, &operations, &count) != 0) return std::nullopt;
  return Object(activation, {}).evaluate(attribute, {operations, count});
}

void Object::locate(Dwarf_Attribute &attribute, std::span<const Dwarf_Op> operations) {
  if (operations.empty()) return;
  const unsigned last = operations.back().atom;
  if (last != DW_OP_piece && last != DW_OP_stack_value && last != DW_OP_implicit_value &&
      !register_of(operations)) {
    if (const auto address = evaluate(attribute, operations)) address_ = Address{*address};
    return;
  }
  if (last != DW_OP_piece) add_piece(attribute, operations, size().value_or(sizeof(Address)));
  for (auto start = operations.begin(); last == DW_OP_piece && start != operations.end();) {
    const auto end = std::ranges::find(start, operations.end(), DW_OP_piece, &Dwarf_Op::atom);
    add_piece(attribute, {start, end}, end->number);
    start = end + 1;
  }
  if (std::ranges::none_of(bytes_, [](const auto &byte) { return byte.has_value(); }))
    bytes_.clear();
}

void Object::add_piece(Dwarf_Attribute &attribute, std::span<const Dwarf_Op> operations,
                       std::uint64_t size) {
  if (size > piece_limit - std::min(piece_limit, bytes_.size())) return;
  const Activation &frame = *activation_;
  const Dwarf_Op last = operations.empty() ? Dwarf_Op{} : operations.back();
  std::optional<std::uint64_t> word;
  std::vector<std::byte> copy(size);
  Bytes found;
  if (const auto number = register_of(operations)) {
    word = frame.registers.get(*number);
    if (const Processor *processor = frame.process->architecture().processor;
        processor != nullptr && frame.is_innermost)
      found = processor->float_register(frame.thread->float_registers, *number, size);
  } else if (last.atom == DW_OP_stack_value) {
    word = evaluate(attribute, operations.first(operations.size() - 1));
  } else if (Dwarf_Block block{}; last.atom == DW_OP_implicit_value) {
    if (dwarf_getlocation_implicit_value(&attribute, &operations.back(), &block) == 0)
      found = bytes_of(block);
  } else if (const auto address = evaluate(attribute, operations);
             address && frame.process->read({*address}, copy)) {
    found = copy;
  }
  if (word) found = std::as_bytes(std::span(&*word, 1));
  for (std::uint64_t index = 0; index < size; ++index)
    bytes_.push_back(value_at<std::byte>(found, index));
}

int Object::tag() const {
  Dwarf_Die type = type_;
  return type.addr != nullptr ? dwarf_tag(&type) : 0;
}

bool Object::is_fortran() const { return is_in_fortran(type_); }

bool Object::is_scalar() const { return tag() == DW_TAG_base_type; }

bool Object::is_pointer() const { return tag() == DW_TAG_pointer_type; }

bool Object::is_reference() const {
  return tag() == DW_TAG_reference_type || tag() == DW_TAG_rvalue_reference_type;
}

std::optional<std::uint64_t> Object::size() const {
  Dwarf_Die type = type_;
  Dwarf_Word bytes = 0;
  return type.addr != nullptr && dwarf_aggregate_size(&type, &bytes) == 0 ? std::optional(bytes)
                                                                          : std::nullopt;
}

bool Object::read(std::span<std::byte> out) const {
  if (address_) return activation_->process->read(*address_, out);
  for (std::size_t index = 0; index < out.size(); ++index) {
    if (index >= bytes_.size() || !bytes_[index]) return false;
    out[index] = *bytes_[index];
  }
  return true;
}

std::optional<std::uint64_t> Object::bits() const {
  std::uint64_t value = 0;
  const std::uint64_t width = size().value_or(0);
  if (width == 0 || width > sizeof value ||
      !read(std::as_writable_bytes(std::span(&value, 1)).first(width)))
    return std::nullopt;
  return value;
}

std::optional<std::int64_t> Object::integer() const {
  const auto value = bits();
  if (!value) return std::nullopt;
  const auto encoding = constant_of(type_, DW_AT_encoding);
  const bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  const std::uint64_t unused = is_signed ? 64 - 8 * *size() : 0;
  return static_cast<std::int64_t>(*value << unused) >> unused;
}

Object Object::part(Dwarf_Die type, std::int64_t offset) const {
  Object inner(*activation_, type);
  const auto distance = static_cast<std::uint64_t>(offset);
  if (address_) inner.address_ = *address_ + distance;
  if (distance < bytes_.size()) inner.bytes_.assign(bytes_.begin() + offset, bytes_.end());
  return inner;
}

std::optional<Object> Object::pointee() const {
  const auto address = bits();
  return address ? std::optional(Object(*activation_, type_of(type_), {*address})) : std::nullopt;
}

Object Object::bit_field(Dwarf_Die member, Dwarf_Die type, std::uint64_t offset) const {
  Object field(*activation_, type);
  const std::uint64_t width = constant_of(member, DW_AT_bit_size).value_or(0);
  const std::uint64_t unit = 8 * field.size().value_or(0);
  if (width == 0 || width > unit || unit > 64) return field;
  // Before DWARF 4, bits counted from the top of a unit.
  const auto from_top = constant_of(member, DW_AT_bit_offset);
  const std::uint64_t start = from_top ? 8 * offset + unit - *from_top - width
                                       : constant_of(member, DW_AT_data_bit_offset).value_or(0);
  const auto word = part(type, static_cast<std::int64_t>(start / unit * unit / 8)).bits();
  if (!word || start % unit + width > unit) return field;
  const std::uint64_t top = *word << (64 - width - start % unit);
  const bool is_signed = constant_of(field.type_, DW_AT_encoding) == DW_ATE_signed;
  const std::uint64_t value =
      is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(top) >> (64 - width))
                : top >> (64 - width);
  const Bytes bytes = std::as_bytes(std::span(&value, 1));
  field.bytes_.assign(bytes.begin(), bytes.end());
  return field;
}

void Object::for_each_member(
    const std::function<bool(const std::string &, const Object &)> &visit) const {
  if (tag() != DW_TAG_structure_type && tag() != DW_TAG_class_type && tag() != DW_TAG_union_type)
    return;
  for_each_child(type_, [&](Dwarf_Die child) {
    const bool is_data =
        dwarf_tag(&child) == DW_TAG_member && dwarf_hasattr(&child, DW_AT_declaration) == 0;
    const auto offset = constant_of(child, DW_AT_data_member_location);
    // A virtual base has no fixed place.
    if (!is_data && (dwarf_tag(&child) != DW_TAG_inheritance || !offset)) return true;
    return visit(string_attribute(child, DW_AT_name),
                 dwarf_hasattr(&child, DW_AT_bit_size) != 0
                     ? bit_field(child, type_of(child), offset.value_or(0))
                     : part(type_of(child), static_cast<std::int64_t>(offset.value_or(0))));
  });
}

std::optional<Object> Object::find_member(std::string_view name, unsigned depth) const {
  std::optional<Object> found;
  for_each_member([&](const std::string &own, const Object &member) {
    // Reserved names are a library's own parts.
    const bool looks_inside =
        depth < nesting_limit / 2 + 1 && (own.empty() || own.starts_with('_'));
    found = own == name    ? member
            : looks_inside ? member.find_member(name, depth + 1)
                           : std::nullopt;
    return !found;
  });
  return found;
}

std::optional<std::int64_t> Object::property(Dwarf_Die die, unsigned name) const {
  Dwarf_Attribute attribute;
  if (dwarf_attr_integrate(&die, name, &attribute) == nullptr) return std::nullopt;
  Dwarf_Die variable;
  Dwarf_Sword number = 0;
  Dwarf_Op *operations = nullptr;
  std::size_t count = 0;
  std::optional<std::uint64_t> value;
  if (dwarf_whatform(&attribute) == DW_FORM_exprloc) {
    if (dwarf_getlocation(&attribute, &operations, &count) == 0)
      value = evaluate(attribute, {operations, count});
  } else if (dwarf_formref_die(&attribute, &variable) != nullptr) {
    return depth_ < nesting_limit ? of_variable(*activation_, variable, depth_ + 1).integer()
                                  : std::nullopt;
  } else if (dwarf_whatform(&attribute) == DW_FORM_sdata &&
             dwarf_formsdata(&attribute, &number) == 0) {
    return number;
  } else {
    value = constant_of(die, name);
  }
  return value ? std::optional(static_cast<std::int64_t>(*value)) : std::nullopt;
}

std::optional<Object::Array> Object::array() const {
  if (property(type_, DW_AT_allocated) == 0 || property(type_, DW_AT_associated) == 0)
    return std::nullopt;
  Dwarf_Die type = type_;
  Array array{part(type_of(type), 0), {}};
  if (dwarf_hasattr(&type, DW_AT_data_location) != 0) {
    const auto data = property(type, DW_AT_data_location);
    array.first = data ? Object(*activation_, type_of(type), {static_cast<std::uint64_t>(*data)})
                       : Object(*activation_, type_of(type));
  }
  for_each_child(type, [&](Dwarf_Die range) {
    if (dwarf_tag(&range) != DW_TAG_subrange_type) return true;
    const bool has_lower = dwarf_hasattr(&range, DW_AT_lower_bound) != 0;
    const auto lower = has_lower ? property(range, DW_AT_lower_bound) : is_fortran() ? 1 : 0;
    Dimension dimension{lower.value_or(1), property(range, DW_AT_count),
                        property(range, DW_AT_byte_stride).value_or(0)};
    if (const auto upper = property(range, DW_AT_upper_bound); upper && lower)
      dimension.count = std::max<std::int64_t>(
          0, static_cast<std::int64_t>(static_cast<std::uint64_t>(*upper) -
                                       static_cast<std::uint64_t>(*lower) + 1));
    array.dimensions.push_back(dimension);
    return array.dimensions.size() < rank_limit;
  });
  if (!is_fortran()) std::ranges::reverse(array.dimensions);
  std::uint64_t stride = array.first.size().value_or(0);
  for (Dimension &dimension : array.dimensions) {
    if (dimension.stride == 0) dimension.stride = static_cast<std::int64_t>(stride);
    stride *= static_cast<std::uint64_t>(dimension.count.value_or(0));
  }
  return array;
}

}  // namespace corefile
