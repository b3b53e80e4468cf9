// A piece of the program's data, with the type that its debug information gives it.
#pragma once

#include <elfutils/libdw.h>

#include <functional>
#include <string>

#include "corefile/process.h"

namespace corefile {

// One frame of one thread, in which locations and bounds are worked out.
struct Activation {
  const Process *process = nullptr;
  const Module *module = nullptr;
  const Thread *thread = nullptr;
  Registers registers;
  Address instruction;
  std::optional<Address> frame_address;
  std::optional<Address> frame_base;
  // What a register held when the function was called, if its caller can still say.
  std::function<std::optional<std::uint64_t>(std::uint64_t number)> entry_value;
  bool is_innermost = false;  // Only then are the floating-point registers its own.
};

class Object {
 public:
  struct Dimension {
    std::int64_t lower = 0;
    std::optional<std::int64_t> count;
    std::int64_t stride = 0;
  };
  // The fastest dimension comes first.
  struct Array;

  // `activation` must outlive the object.
  Object(const Activation &activation, Dwarf_Die type, Address address);
  static Object of_variable(const Activation &activation, Dwarf_Die variable, unsigned depth = 0);

  // The word that a DWARF expression computes.
  static std::optional<std::uint64_t> compute(const Activation &activation,
                                              Dwarf_Attribute &attribute);

  const Activation &activation() const { return *activation_; }
  Dwarf_Die declared_type() const { return declared_; }
  // Without typedefs and qualifiers.
  Dwarf_Die type() const { return type_; }
  int tag() const;
  bool is_fortran() const;
  bool is_scalar() const;
  bool is_pointer() const;
  bool is_reference() const;
  std::optional<Address> address() const { return address_; }
  std::optional<std::uint64_t> size() const;
  // No part of it is anywhere.
  bool is_optimised_out() const { return !address_ && bytes_.empty(); }

  bool read(std::span<std::byte> out) const;
  std::optional<std::uint64_t> bits() const;
  std::optional<std::int64_t> integer() const;
  Object part(Dwarf_Die type, std::int64_t offset) const;
  std::optional<Object> pointee() const;
  // A base class has no name. Stops when `visit` returns false.
  void for_each_member(
      const std::function<bool(const std::string &name, const Object &member)> &visit) const;
  // Also in its bases and members, as the parts of library classes are.
  std::optional<Object> find_member(std::string_view name, unsigned depth = 0) const;
  // Empty for a Fortran array that is not allocated or associated.
  std::optional<Array> array() const;
  // An attribute of its type that may be a constant, an expression or another variable.
  std::optional<std::int64_t> property(Dwarf_Die die, unsigned name) const;

 private:
  Object(const Activation &activation, Dwarf_Die type);
  void locate(Dwarf_Attribute &attribute, std::span<const Dwarf_Op> operations);
  void add_piece(Dwarf_Attribute &attribute, std::span<const Dwarf_Op> operations,
                 std::uint64_t size);
  std::optional<std::uint64_t> evaluate(Dwarf_Attribute &attribute,
                                        std::span<const Dwarf_Op> operations) const;
  Object bit_field(Dwarf_Die member, Dwarf_Die type, std::uint64_t offset) const;

  const Activation *activation_;
  Dwarf_Die declared_{};
  Dwarf_Die type_{};
  std::optional<Address> address_;
  std::vector<std::optional<std::byte>> bytes_;  // For one that is not in memory.
  unsigned depth_ = 0;                           // Of variables that give each other's bounds.
};

struct Object::Array {
  Object first;
  std::vector<Dimension> dimensions;
};

// The one register that a location description names.
std::optional<std::uint64_t> register_of(std::span<const Dwarf_Op> operations);
// The type that a DIE refers to; one with no tag for void.
Dwarf_Die type_of(Dwarf_Die die);
// As C or Fortran would write it.
std::string name_of_type(Dwarf_Die type, unsigned depth = 0);

// The value on one line, with the start of anything long.
std::string value_text(const Object &object);

struct ObjectPath {
  std::string text;  // "accounts[3].lock"
  // Of the array or object that it leads through; the lowest is the most telling.
  Address start;
  unsigned pointers = 0;
};

// How `target` is reached from an object: within it, or through up to two pointers. The path ends
// at a type for whose name `is_wanted` holds, or within the object itself at any scalar.
std::optional<ObjectPath> find_path(const std::string &name, const Object &object, Address target,
                                    const std::function<bool(std::string_view type)> &is_wanted);

}  // namespace corefile
