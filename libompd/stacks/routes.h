// The control flow of a function, from its entry and through any tail calls.
#pragma once

#include "stacks/code_map.h"
#include "support/table.h"

namespace ompd {

struct Step {
  static constexpr std::uint32_t nowhere = UINT32_MAX;

  isa::Instruction instruction;
  // For a call, or a jump to a function whose code is not followed. 0 if it is indirect.
  Address callee = 0;
  std::uint32_t next = nowhere;
  std::uint32_t taken = nowhere;
  // The callee-saved registers that some path from here to the goal leaves alone.
  isa::RegisterSet lasting = 0;
  bool calls = false;
  bool returns = false;  // After its call, if it has one.
  bool is_goal = false;
  bool leads_to_goal = false;
  bool is_join = false;
};

// Where a route is to lead: a frame's place, a tail call out of the program, or else any return.
struct Goal {
  enum class Kind { returning, place, tail_call };
  Kind kind = Kind::returning;
  Address pc = 0;
  bool is_interrupted = false;
};

class Routes {
 public:
  // Its steps are those from `first` up to `end`. Empty if it is too long to follow.
  struct Route {
    std::uint32_t first = 0;
    std::uint32_t end = 0;

    bool empty() const { return first == end; }
  };

  explicit Routes(CodeMap &code) : code_(code) {}

  Route find(Address entry, const Goal &goal = {});
  // Valid until the next call to find.
  const Step &operator[](std::uint32_t index) const { return steps_[index]; }

 private:
  class Builder;

  CodeMap &code_;
  List<Step> steps_;
  Table<Route> known_;
};

}  // namespace ompd
