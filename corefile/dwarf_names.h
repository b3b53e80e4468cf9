// The names of the functions that DIEs describe.
#pragma once

#include <elfutils/libdw.h>

#include <string>

namespace corefile {

// Real programs nest scopes a few dozen deep; damaged DWARF must not exhaust the stack.
constexpr unsigned die_depth_limit = 512;

template <class Visitor>
void for_each_child(Dwarf_Die parent, Visitor visit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    if (!visit(child)) return;
  }
}

bool is_in_fortran(Dwarf_Die die);
// Empty if there is none.
std::string string_attribute(Dwarf_Die die, unsigned name);
// The linkage name, or else the plain one.
std::string symbol_name(Dwarf_Die function);

// Whether the compiler made this function out of a piece of another.
bool is_split_off(Dwarf_Die function);

}  // namespace corefile
