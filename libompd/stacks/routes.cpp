#include "stacks/routes.h"
#include "code/switches.h"

namespace ompd {
namespace {

using Kind = isa::Instruction::Kind;

constexpr std::size_t route_limit = 1U << 16U;
constexpr std::size_t total_limit = 1U << 18U;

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
        function_(target_.function_at(entry).value_or(ompdx_function_t{})),
        switch_(target_) {}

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
    const auto instruction = target_.decode(address);
    const std::uint32_t index = instruction ? add({*instruction}) : Step::nowhere;
    if (index != Step::nowhere)
      complete_ = indices_.put(address, index) && unexpanded_.push_back(index);
    return index;
  }

  void expand(std::uint32_t index) {
    const isa::Instruction instruction = steps_[index].instruction;
    switch_.pass(instruction);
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
    step.callee = destination(target_, step.instruction);
    if (step.callee == 0) return true;
    if (target_.instructions().is_unbound(target_, step.callee)) return false;
    const Effect *effect = code_.effect_of(step.instruction, step.callee);
    return effect == nullptr || effect->action != Effect::Action::never_returns;
  }

  std::uint32_t jump(const isa::Instruction &instruction) {
    const isa::Operand &to = instruction.first;
    if (to.kind == isa::Operand::Kind::constant) {
      const bool is_local = to.value - function_.start < function_.size;
      if (is_local ||
          (destination(target_, instruction) == to.value && code_.at(to.value).is_followed()))
        return step_at(to.value);
    } else if (const std::uint32_t cases = add_cases(to); cases != Step::nowhere) {
      return cases;
    }
    Step tail_call{instruction};
    tail_call.instruction.kind = Kind::jump;
    tail_call.returns = note_call(tail_call);
    return add(tail_call);
  }

  // A chain of steps, each of which branches to one case.
  std::uint32_t add_cases(const isa::Operand &to) {
    const JumpTable table = switch_.take_table(to);
    std::uint32_t chain = Step::nowhere;
    for (Offset index = 0; index < table.count; ++index) {
      const Address start = table.destination(target_, index);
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
    const isa::Instruction &instruction = step.instruction;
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
    const isa::RegisterSet kept =
        goal.kind == Goal::Kind::place ? target_.instructions().callee_saved : 0;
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
  SwitchReader switch_;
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
