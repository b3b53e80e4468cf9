#include "corefile/unwinder.h"

#include <dwarf.h>

namespace corefile {
namespace {

// Only a signal frame may lead to a lower address, since its handler can have another stack.
constexpr unsigned stack_switch_limit = 64;
constexpr std::size_t checkpoint_interval = 32;

std::optional<Registers> caller_registers(const Process &process, const UnwindRule &rule,
                                          const Registers &callee) {
  ExpressionContext context{process, callee, std::nullopt};
  const auto frame_address = rule.frame_address.evaluate(context);
  if (!frame_address) return std::nullopt;
  context.frame_address = Address{*frame_address};

  Registers caller = callee;
  caller.keep_only(process.architecture().callee_saved);
  caller.set(process.architecture().stack_pointer, frame_address);
  for (const UnwindRule::Saved &saved : rule.saved) {
    caller.set(saved.number, saved.location.evaluate(context));
  }
  return caller;
}

// A call through a wild pointer faults before anything but its return address is pushed.
UnwindRule function_entry_rule(const Architecture &architecture) {
  UnwindRule rule;
  const auto above_stack_pointer = [&](std::uint64_t bytes) {
    return std::array{Dwarf_Op{DW_OP_bregx, architecture.stack_pointer, bytes, 0}};
  };
  rule.frame_address = Expression::value(above_stack_pointer(sizeof(Address)));
  rule.saved = {{architecture.program_counter, Expression::location(above_stack_pointer(0))}};
  return rule;
}

}  // namespace

Unwinder::Unwinder(const Process &process)
    : process_(process), entry_rule_(function_entry_rule(process.architecture())) {}

const UnwindRule *Unwinder::rule_at(Address address) {
  const auto [entry, is_new] = rules_.try_emplace(address);
  if (const Module *module = is_new ? process_.module_at(address) : nullptr) {
    entry->second = module->unwind_rule(address, process_.architecture());
  }
  auto &rule = entry->second;
  return rule ? &*rule : nullptr;
}

const UnwindRule *Unwinder::guess_rule(Address address) {
  if (!process_.is_code(address)) return &entry_rule_;
  // glibc ends clone's frame information before its system call, since two threads return there.
  constexpr std::uint64_t reach = 12;
  for (Address at = address; address - at < reach; at = at - 1) {
    if (process_.value<std::uint16_t>(at) == process_.architecture().system_call)
      return rule_at(at - 1);
  }
  return nullptr;
}

template <class Visitor>
StackEnd Unwinder::walk(StackFrame frame, Registers registers, Visitor visit) {
  const Architecture &architecture = process_.architecture();
  for (unsigned stack_switches = 0;;) {
    const UnwindRule *rule = rule_at(frame.instruction());
    const bool wild = rule == nullptr && !process_.is_code(frame.instruction());
    if (wild && !frame.interrupted)
      return frame.inferred ? StackEnd::no_unwind_info : StackEnd::corrupt;
    frame.signal_trampoline = rule != nullptr && rule->signal_frame;
    if (!visit(frame, registers)) return StackEnd::too_deep;
    const bool guess = rule == nullptr && frame.interrupted;
    if (guess) rule = guess_rule(frame.pc);
    if (rule == nullptr) return StackEnd::no_unwind_info;
    if (rule->outermost) return StackEnd::complete;

    const auto caller = caller_registers(process_, *rule, registers);
    const auto pc = caller ? caller->get(architecture.program_counter) : std::nullopt;
    const auto stack_pointer = caller ? caller->get(architecture.stack_pointer) : std::nullopt;
    if (!caller || !pc || !stack_pointer) return StackEnd::missing_memory;
    if (*stack_pointer <= frame.stack_pointer.value &&
        (!rule->signal_frame || ++stack_switches > stack_switch_limit)) {
      return StackEnd::corrupt;
    }
    registers = *caller;
    frame = {{*pc}, {*stack_pointer}, rule->signal_frame, false, guess};
  }
}

CallStack Unwinder::unwind(const Thread &thread) {
  const Architecture &architecture = process_.architecture();
  const StackFrame top{{thread.registers.get(architecture.program_counter).value_or(0)},
                       {thread.registers.get(architecture.stack_pointer).value_or(0)},
                       true};
  CallStack stack;
  stack.end = walk(top, thread.registers, [&](const StackFrame &frame, const Registers &registers) {
    if (stack.frames.size() % checkpoint_interval == 0) stack.checkpoints.push_back(registers);
    stack.frames.push_back(frame);
    if (frames_left_ > 0) --frames_left_;
    return frames_left_ > 0;
  });
  return stack;
}

std::optional<Registers> Unwinder::registers_at(const CallStack &stack, std::size_t depth) {
  if (depth >= stack.frames.size()) return std::nullopt;
  std::size_t steps = depth % checkpoint_interval;
  std::optional<Registers> found;
  walk(stack.frames[depth - steps], stack.checkpoints[depth / checkpoint_interval],
       [&](const StackFrame &, const Registers &registers) {
         if (steps-- == 0) found = registers;
         return !found;
       });
  return found;
}

}  // namespace corefile
