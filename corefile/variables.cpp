#include "corefile/variables.h"

#include <dwarf.h>

#include <algorithm>

#include "corefile/demangle.h"
#include "corefile/dwarf_expression.h"
#include "dwarf_names.h"

namespace corefile {
namespace {

constexpr std::size_t variable_limit = 4096;

std::optional<Address> frame_base_of(Dwarf_Die function, const Activation &frame) {
  Dwarf_Attribute attribute;
  Dwarf_Op *operations = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation_addr(dwarf_attr_integrate(&function, DW_AT_frame_base, &attribute),
                             frame.module->to_link(frame.instruction).value, &operations, &count,
                             1) != 1 ||
      count == 0)
    return std::nullopt;
  const unsigned first = operations->atom;
  const auto base = first >= DW_OP_reg0 && first <= DW_OP_reg31
                        ? frame.registers.get(first - DW_OP_reg0)
                        : Expression::value({operations, count})
                              .evaluate({*frame.process, frame.registers, frame.frame_address});
  return base ? std::optional(Address{*base}) : std::nullopt;
}

template <class Visitor>
void for_each_global(Dwarf_Die scope, unsigned depth, const Visitor &visit) {
  for_each_child(scope, [&](Dwarf_Die child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_variable) visit(child);
    const bool is_library = tag == DW_TAG_namespace && string_attribute(child, DW_AT_name) == "std";
    if ((tag == DW_TAG_namespace || tag == DW_TAG_module) && !is_library && depth < die_depth_limit)
      for_each_global(child, depth + 1, visit);
    return true;
  });
}

}  // namespace

FrameVariables::FrameVariables(const Process &process, Unwinder &unwinder, const Thread &thread,
                               const CallStack &stack, std::size_t depth) {
  const StackFrame &frame = stack.frames[depth];
  const Module *module = process.module_at(frame.instruction());
  unit_ = module != nullptr ? module->unit_at(frame.instruction()) : nullptr;
  if (unit_ == nullptr) return;
  *activation_ = {&process,
                  module,
                  &thread,
                  unwinder.registers_at(stack, depth).value_or(Registers{}),
                  frame.instruction(),
                  {},
                  {},
                  depth == 0};
  if (depth + 1 < stack.frames.size()) {
    constexpr std::uint64_t red_zone = 128;
    activation_->frame_address = stack.frames[depth + 1].stack_pointer;
    extent_ = {frame.stack_pointer - red_zone,
               *activation_->frame_address - frame.stack_pointer + red_zone};
  }
  const std::vector<Dwarf_Die> scopes = unit_->scopes_at(module->to_link(frame.instruction()));
  if (!scopes.empty()) activation_->frame_base = frame_base_of(scopes.front(), *activation_);
  for (Dwarf_Die scope : scopes) {
    if (dwarf_tag(&scope) != DW_TAG_lexical_block) locals_.emplace_back();
    add_variables(scope, locals_.back());
  }
  std::ranges::reverse(locals_);
  for (std::vector<Variable> &variables : locals_)
    std::ranges::stable_partition(variables, &Variable::is_argument);
}

void FrameVariables::add_variables(Dwarf_Die scope, std::vector<Variable> &variables) const {
  const auto add = [&](Dwarf_Die child, bool hides) {
    const int tag = dwarf_tag(&child);
    if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) return;
    std::string name = string_attribute(child, DW_AT_name);
    if (name.empty() || dwarf_hasattr(&child, DW_AT_declaration) != 0 ||
        variables.size() == variable_limit)
      return;
    const auto hidden = std::ranges::find(variables, name, &Variable::name);
    if (hidden != variables.end() && !hides) return;
    Variable variable{std::move(name), tag == DW_TAG_formal_parameter,
                      Object::of_variable(*activation_, child)};
    if (hidden == variables.end()) return variables.push_back(std::move(variable));
    *hidden = std::move(variable);
  };
  for_each_child(scope, [&](Dwarf_Die child) {
    add(child, true);
    // GCC wraps a Fortran procedure's variables in blocks that have no code of their own.
    if (dwarf_tag(&child) == DW_TAG_lexical_block && dwarf_hasattr(&child, DW_AT_low_pc) == 0 &&
        dwarf_hasattr(&child, DW_AT_ranges) == 0 && is_in_fortran(child)) {
      for_each_child(child, [&](Dwarf_Die inner) { return add(inner, false), true; });
    }
    return true;
  });
  // What an inlined call has lost altogether is listed only in the function that it copies.
  Dwarf_Attribute attribute;
  if (Dwarf_Die origin;
      dwarf_formref_die(dwarf_attr(&scope, DW_AT_abstract_origin, &attribute), &origin) != nullptr)
    for_each_child(origin, [&](Dwarf_Die child) { return add(child, false), true; });
}

std::vector<Variable> FrameVariables::globals(const std::optional<Symbol> &symbol,
                                              const Module *symbol_module) const {
  std::vector<Variable> variables;
  if (unit_ == nullptr) return variables;
  const std::string defined = symbol ? source_name(symbol->name) : "";
  for_each_global(unit_->die(), 0, [&](Dwarf_Die die) {
    std::string name = string_attribute(die, DW_AT_name);
    if (name.empty() || variables.size() == variable_limit) return;
    if (dwarf_hasattr(&die, DW_AT_location) != 0) {
      variables.push_back({std::move(name), false, Object::of_variable(*activation_, die)});
    } else if (symbol && (defined == name || defined.ends_with("::" + name))) {
      variables.push_back(
          {std::move(name), false,
           Object(*activation_, type_of(die), symbol_module->to_process(symbol->range.start))});
    }
  });
  return variables;
}

}  // namespace corefile
