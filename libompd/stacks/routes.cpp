#include "stacks/routes.h"

namespace ompd {
namespace {

using Kind = x86::Instruction::Kind;

constexpr std::size_t route_limit = 1U << 16U;
constexpr std::size_t total_limit = 1U << 18U;
constexpr std::uint64_t case_limit = 512;
constexpr unsigned pass_limit = 256;

}  // namespace

class Routes::Builder {
 public:
  Builder(CodeMap &code, List<Step> &steps, Address entry)
      : code_(code),
        target_(code.target()),
        steps_(steps),
        first_(steps.size()),
        entry_(entry),
        function_(target_.function_at(entry).value_or(ompdx_function_t{})) {}

  bool build(const Goal &goal) {
    step_at(entry_);
    while (complete_ && !unexpanded_.empty()) expand(unexpanded_.pop_back());
    return complete_ && mark(goal);
  }

 private:
  std::uint32_t add(const Step &step) {
    complete_ = complete_ && steps_.size() - first_ < route_limit && steps_.size() < total_limit &&
                steps_.push_back(step);
    return complete_ ? static_cast<std::uint32_t>(steps_.size() - 1) : Step::nowhere;
  }

  std::uint32_t step_at(Address address) {
    if (const std::uint32_t *known = indices_.find(address)) {
      steps_[*known].is_join = true;
      return *known;
    }
    const auto instruction = x86::decode(target_, address);
    const std::uint32_t index = instruction ? add({*instruction}) : Step::nowhere;
    if (index != Step::nowhere)
      complete_ = indices_.put(address, index) && unexpanded_.push_back(index);
    return index;
  }

  void expand(std::uint32_t index) {
    const x86::Instruction instruction = steps_[index].instruction;
    note_switch(instruction);
    std::uint32_t next = Step::nowhere;
    std::uint32_t taken = Step::nowhere;
    if (instruction.kind == Kind::ret) {
      steps_[index].returns = true;
    } else if (instruction.kind == Kind::call) {
      // A call that ends its function does not return.
      if (note_call(steps_[index]) && instruction.next != function_.start + function_.size)
        next = step_at(instruction.next);
    } else if (instruction.kind == Kind::jump) {
      next = jump(instruction);
    } else if (instruction.kind != Kind::trap) {
      if (instruction.kind == Kind::branch) taken = jump(instruction);
      next = step_at(instruction.next);
    }
    steps_[index].next = next;
    steps_[index].taken = taken;
  }

  // Whether the call can have returned. One that the loader has yet to bind has never been made.
  bool note_call(Step &step) {
    step.calls = true;
    step.callee = x86::destination(target_, step.instruction);
    if (step.callee == 0) return true;
    if (x86::is_unbound(target_, step.callee)) return false;
    const Effect *effect = code_.effect_of(step.instruction, step.callee);
    return effect == nullptr || effect->action != Effect::Action::never_returns;
  }

  std::uint32_t jump(const x86::Instruction &instruction) {
    const x86::Operand &to = instruction.first;
    if (to.kind == x86::Operand::Kind::constant) {
      const bool is_local = to.value - function_.start < function_.size;
      if (is_local ||
          (x86::destination(target_, instruction) == to.value && code_.at(to.value).is_followed()))
        return step_at(to.value);
    } else if (const std::uint32_t cases = add_cases(to); cases != Step::nowhere) {
      return cases;
    }
    Step tail_call{instruction};
    tail_call.instruction.kind = Kind::jump;
    tail_call.returns = note_call(tail_call);
    return add(tail_call);
  }

  // A switch compares its value with the number of cases, and then adds an offset from a table to
  // that table's address.
  void note_switch(const x86::Instruction &instruction) {
    const x86::Operand &from = instruction.second;
    if (instruction.operation == x86::Operation::compare ||
        instruction.operation == x86::Operation::subtract) {
      if (from.kind == x86::Operand::Kind::constant) last_case_ = from.value;
    } else if (instruction.kind == Kind::load_address && from.is_fixed_address() &&
               instruction.first.base != x86::no_register) {
      constants_[instruction.first.base] = from.value;
    } else if (instruction.operation == x86::Operation::add &&
               from.kind == x86::Operand::Kind::reg) {
      table_ = constants_[from.base];
    }
  }

  // A chain of steps, each of which branches to one case.
  std::uint32_t add_cases(const x86::Operand &to) {
    const bool is_absolute = to.kind == x86::Operand::Kind::memory && to.base == x86::no_register &&
                             to.scale == pointer_size;
    const Address table = is_absolute ? to.value : std::exchange(table_, 0);
    std::uint32_t chain = Step::nowhere;
    for (Offset index = 0; table != 0 && index <= std::min(last_case_, case_limit); ++index) {
      const auto offset = static_cast<Address>(
          std::int64_t{target_.read<std::int32_t>(table + 4 * index).value_or(0)});
      const Address start =
          is_absolute ? target_.pointer(table + index * pointer_size).value_or(0) : table + offset;
      if (start - function_.start >= function_.size) continue;
      Step link;
      link.instruction.kind = Kind::nothing;
      link.next = chain;
      link.taken = step_at(start);
      chain = add(link);
    }
    return chain;
  }

  bool is_goal(const Step &step, const Goal &goal) {
    const x86::Instruction &instruction = step.instruction;
    switch (goal.kind) {
    case Goal::Kind::returning: return step.returns;
    case Goal::Kind::tail_call:
      return step.calls && instruction.kind == Kind::jump && step.returns &&
             code_.at(step.callee).function != 0;
    case Goal::Kind::place: break;
    }
    return goal.is_interrupted ? instruction.address == goal.pc
                               : instruction.kind == Kind::call && instruction.next == goal.pc;
  }

  bool mark(const Goal &goal) {
    const std::span<Step> steps = steps_.items().subspan(first_);
    for (Step &step : steps) step.leads_to_goal = step.is_goal = is_goal(step, goal);
    const std::uint32_t kept = goal.kind == Goal::Kind::place ? x86::callee_saved : 0;
    for (unsigned pass = 0; pass < pass_limit; ++pass) {
      bool changed = false;
      for (std::size_t at = steps.size(); at-- > 0;) {
        Step &step = steps[at];
        const auto before = std::pair(step.leads_to_goal, step.lasting);
        for (const std::uint32_t index : {step.next, step.taken}) {
          if (index == Step::nowhere) continue;
          const Step &later = steps_[index];
          step.leads_to_goal = step.leads_to_goal || later.leads_to_goal;
          step.lasting |= later.is_goal ? kept : later.lasting & ~later.instruction.written;
        }
        changed = changed || before != std::pair(step.leads_to_goal, step.lasting);
      }
      if (!changed) return true;
    }
    return false;
  }

  CodeMap &code_;
  const Target &target_;
  List<Step> &steps_;
  std::size_t first_;
  Address entry_;
  ompdx_function_t function_;
  Table<std::uint32_t> indices_;
  List<std::uint32_t> unexpanded_;
  std::array<Address, x86::register_count + 1> constants_{};
  Address table_ = 0;
  std::uint64_t last_case_ = 0;
  bool complete_ = true;
};

Routes::Route Routes::find(Address entry, const Goal &goal) {
  const std::uint64_t key =
      mix(mix(entry, static_cast<std::uint64_t>(goal.kind) << 1U | (goal.is_interrupted ? 1U : 0U)),
          goal.pc);
  if (const Route *known = known_.find(key)) return *known;
  const auto first = static_cast<std::uint32_t>(steps_.size());
  if (!Builder(code_, steps_, entry).build(goal)) static_cast<void>(steps_.resize(first));
  const Route route{first, static_cast<std::uint32_t>(steps_.size())};
  known_.put(key, route);
  return route;
}

}  // namespace ompd
