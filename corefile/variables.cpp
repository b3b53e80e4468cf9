#include "corefile/variables.h"

#include <dwarf.h>

#include <algorithm>

#include "corefile/demangle.h"
#include "corefile/dwarf_expression.h"
#include "dwarf_names.h"

namespace corefile {
namespace {

constexpr std::size_t variable_limit = 4096;
// How far out an argument that was only passed on is followed.
constexpr unsigned caller_limit = 4;

std::optional<Address> frame_base_of(Dwarf_Die function, const Activation &frame) {
  Dwarf_Attribute attribute;
  Dwarf_Op *operations = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation_addr(dwarf_attr_integrate(&function, DW_AT_frame_base, &attribute),
                             frame.module->to_link(frame.instruction).value, &operations, &count,
                             1) != 1 ||
      count == 0)
    return std::nullopt;
  const auto number = register_of({operations, count});
  const auto base = number ? frame.registers.get(*number)
                           : Expression::value({operations, count})
                                 .evaluate({*frame.process, frame.registers, frame.frame_address});
  return base ? std::optional(Address{*base}) : std::nullopt;
}

struct StackContext {
  const Process &process;
  Unwinder &unwinder;
  const Thread &thread;
  const CallStack &stack;
};

// The record of the call that returns to `address`.
std::optional<Dwarf_Die> find_call(const std::vector<Dwarf_Die> &scopes, LinkAddress address) {
  std::optional<Dwarf_Die> found;
  for (const Dwarf_Die scope : scopes) {
    for_each_child(scope, [&](Dwarf_Die child) {
      const int tag = dwarf_tag(&child);
      Dwarf_Attribute attribute;
      Dwarf_Addr returns_to = 0;
      if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
        dwarf_formaddr(
            dwarf_attr(&child, tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc,
                       &attribute),
            &returns_to);
      if (returns_to == address.value) found = child;
      return !found;
    });
  }
  return found;
}

std::vector<Dwarf_Die> activate(const StackContext &context, std::size_t depth, unsigned callers,
                                Activation &activation);

std::optional<std::uint64_t> passed_value(const StackContext &context, std::size_t depth,
                                          unsigned callers, Dwarf_Die callee,
                                          std::uint64_t number) {
  Activation caller;
  const std::vector<Dwarf_Die> scopes = activate(context, depth, callers, caller);
  auto call = scopes.empty()
                  ? std::nullopt
                  : find_call(scopes, caller.module->to_link(context.stack.frames[depth].pc));
  Dwarf_Attribute attribute;
  Dwarf_Die called;
  // After a tail call, the caller's arguments were for another function.
  if (!call ||
      dwarf_formref_die(dwarf_attr(&*call,
                                   dwarf_tag(&*call) == DW_TAG_call_site ? DW_AT_call_origin
                                                                         : DW_AT_abstract_origin,
                                   &attribute),
                        &called) == nullptr ||
      symbol_name(called) != symbol_name(callee))
    return std::nullopt;
  std::optional<std::uint64_t> value;
  for_each_child(*call, [&](Dwarf_Die parameter) {
    Dwarf_Op *operations = nullptr;
    std::size_t count = 0;
    if (dwarf_getlocation(dwarf_attr(&parameter, DW_AT_location, &attribute), &operations,
                          &count) != 0 ||
        register_of({operations, count}) != number)
      return true;
    if (dwarf_attr(&parameter, DW_AT_call_value, &attribute) != nullptr ||
        dwarf_attr(&parameter, DW_AT_GNU_call_site_value, &attribute) != nullptr)
      value = Object::compute(caller, attribute);
    return false;
  });
  return value;
}

// Returns the scopes at the frame's place, which are none without debug information.
std::vector<Dwarf_Die> activate(const StackContext &context, std::size_t depth, unsigned callers,
                                Activation &activation) {
  const StackFrame &frame = context.stack.frames[depth];
  const Module *module = context.process.module_at(frame.instruction());
  const CompileUnit *unit = module != nullptr ? module->unit_at(frame.instruction()) : nullptr;
  std::vector<Dwarf_Die> scopes = unit != nullptr
                                      ? unit->scopes_at(module->to_link(frame.instruction()))
                                      : std::vector<Dwarf_Die>{};
  if (scopes.empty()) return scopes;
  activation = {&context.process,
                module,
                &context.thread,
                context.unwinder.registers_at(context.stack, depth).value_or(Registers{}),
                frame.instruction(),
                {},
                {},
                {},
                depth == 0};
  const bool has_caller = depth + 1 < context.stack.frames.size();
  if (has_caller) activation.frame_address = context.stack.frames[depth + 1].stack_pointer;
  activation.frame_base = frame_base_of(scopes.front(), activation);
  if (has_caller && callers > 0)
    activation.entry_value = [context, depth, callers,
                              callee = scopes.front()](std::uint64_t number) {
      return passed_value(context, depth + 1, callers - 1, callee, number);
    };
  return scopes;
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
                               const CallStack &stack, std::size_t depth)
    : activation_(std::make_unique<Activation>()) {
  // Values are read in the host's encoding.
  if (!process.encoding().is_native()) return;
  const std::vector<Dwarf_Die> scopes =
      activate({process, unwinder, thread, stack}, depth, caller_limit, *activation_);
  if (scopes.empty()) return;
  unit_ = activation_->module->unit_at(activation_->instruction);
  constexpr std::uint64_t red_zone = 128;
  const Address low = stack.frames[depth].stack_pointer - red_zone;
  extent_ = {low, activation_->frame_address.value_or(low) - low};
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
