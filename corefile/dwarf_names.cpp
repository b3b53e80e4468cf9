#include "dwarf_names.h"

#include <dwarf.h>

#include <optional>
#include <vector>

#include "corefile/demangle.h"

namespace corefile {
namespace {

// The DIE that stands inside the function's scope, where an inlined or out-of-line copy does not.
Dwarf_Die declaration_of(Dwarf_Die die) {
  constexpr unsigned reference_limit = 8;
  for (unsigned step = 0; step < reference_limit; ++step) {
    Dwarf_Attribute storage;
    Dwarf_Attribute *reference = dwarf_attr(&die, DW_AT_abstract_origin, &storage);
    if (reference == nullptr) reference = dwarf_attr(&die, DW_AT_specification, &storage);
    Dwarf_Die target;
    if (dwarf_formref_die(reference, &target) == nullptr) break;
    die = target;
  }
  return die;
}

// The DIEs between the unit and `die`, outermost first. A DIE has no link to its parent, but it
// lies within the last child that starts before it.
std::vector<Dwarf_Die> scopes_of(Dwarf_Die die) {
  std::vector<Dwarf_Die> scopes;
  Dwarf_Die scope;
  if (dwarf_diecu(&die, &scope, nullptr, nullptr) == nullptr) return scopes;
  const Dwarf_Off wanted = dwarf_dieoffset(&die);
  while (scopes.size() < die_depth_limit) {
    std::optional<Dwarf_Die> inner;
    for_each_child(scope, [&](Dwarf_Die child) {
      if (dwarf_dieoffset(&child) > wanted) return false;
      inner = child;
      return true;
    });
    if (!inner || dwarf_dieoffset(&*inner) == wanted) break;
    scope = *inner;
    scopes.push_back(scope);
  }
  return scopes;
}

std::string join(const std::string &scope, const std::string &name) {
  return scope.empty() || name.empty() ? scope + name : scope + "::" + name;
}

std::string name_within(const std::string &scope, Dwarf_Die die) {
  const std::string name = string_attribute(die, DW_AT_name);
  switch (dwarf_tag(&die)) {
  case DW_TAG_namespace: return join(scope, name.empty() ? "(anonymous namespace)" : name);
  case DW_TAG_class_type:
  case DW_TAG_structure_type:
  case DW_TAG_union_type: return join(scope, name.empty() ? "{lambda}" : name);
  case DW_TAG_module: return join(scope, name);
  case DW_TAG_subprogram: {
    const std::string symbol = symbol_name(die);
    if (is_split_off(die)) return scope.empty() ? source_name(symbol) : scope;
    return symbol.starts_with("_Z") ? source_name(symbol) : join(scope, name);
  }
  default: return scope;
  }
}

std::string name_of(Dwarf_Die function, unsigned depth) {
  constexpr unsigned nesting_limit = 16;
  const std::string symbol = symbol_name(function);
  if (symbol.starts_with("_Z") && !is_split_off(function)) return source_name(symbol);

  const Dwarf_Die declaration = declaration_of(function);
  const std::vector<Dwarf_Die> scopes = scopes_of(declaration);
  // A function around this one may be defined far from the scope that declares it.
  std::size_t first = scopes.size();
  const auto is_function = [](Dwarf_Die die) { return dwarf_tag(&die) == DW_TAG_subprogram; };
  while (first > 0 && !is_function(scopes[first - 1])) --first;
  std::string name =
      first > 0 && depth < nesting_limit ? name_of(scopes[first - 1], depth + 1) : "";
  for (; first < scopes.size(); ++first) name = name_within(name, scopes[first]);
  return name_within(name, declaration);
}

}  // namespace

std::string string_attribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char *text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

std::string symbol_name(Dwarf_Die function) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (std::string name = string_attribute(function, attribute); !name.empty()) return name;
  }
  return "";
}

bool is_split_off(Dwarf_Die function) {
  const std::string symbol = symbol_name(function);
  // Older releases of Clang mark these only by a name that no user could write.
  if (symbol.starts_with('.')) return true;
  return dwarf_hasattr_integrate(&function, DW_AT_artificial) != 0 &&
         source_name(symbol) != symbol &&
         (symbol.find('.') != std::string::npos || !symbol.starts_with("_Z"));
}

std::string qualified_name(Dwarf_Die function) { return name_of(function, 0); }

}  // namespace corefile
