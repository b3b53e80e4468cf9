// The variables that one frame of a stack can see.
#pragma once

#include <memory>

#include "corefile/object.h"
#include "corefile/unwinder.h"

namespace corefile {

struct Variable {
  std::string name;
  bool is_argument = false;
  Object object;
};

class FrameVariables {
 public:
  FrameVariables(const Process &process, Unwinder &unwinder, const Thread &thread,
                 const CallStack &stack, std::size_t depth);

  // For each function at the frame's place, innermost first as in Module::source_frames: its
  // arguments and then its variables, without those that an inner block hides.
  const std::vector<std::vector<Variable>> &locals() const { return locals_; }
  // Those of the frame's unit. One that it only declares is there if `symbol` defines it.
  std::vector<Variable> globals(const std::optional<Symbol> &symbol,
                                const Module *symbol_module) const;
  // Whether an address lies in the frame itself.
  bool contains(Address address) const { return extent_.contains(address); }

 private:
  void add_variables(Dwarf_Die scope, std::vector<Variable> &variables) const;

  std::unique_ptr<Activation> activation_;
  CompileUnit *unit_ = nullptr;
  Range<Address> extent_;
  std::vector<std::vector<Variable>> locals_;
};

}  // namespace corefile
