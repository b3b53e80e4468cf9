#include "x86/calls.h"

namespace ompd::x86 {
namespace {

using Kind = Instruction::Kind;

Register preserved_register(const Operand &operand) {
  const bool preserved = operand.kind == Operand::Kind::reg && includes(callee_saved, operand.base);
  return preserved ? operand.base : no_register;
}

// A PLT stub is one jump through a slot that the loader has filled.
Address past_stub(const Target &target, Address address) {
  auto first = decode(target, address);
  if (first && first->kind == Kind::nothing) first = decode(target, first->next);
  if (!first) return 0;
  const bool is_stub = first->kind == Kind::jump && first->first.is_fixed_address();
  return is_stub ? target.pointer(first->first.value).value_or(0) : address;
}

}  // namespace

Address destination(const Target &target, const Instruction &instruction) {
  const Operand &operand = instruction.first;
  if (operand.kind == Operand::Kind::constant) return past_stub(target, operand.value);
  return operand.is_fixed_address() ? target.pointer(operand.value).value_or(0) : 0;
}

Call call_before(const Target &target, Address return_address) {
  // The lengths of "call rel32", "call *rel32(%rip)", "call *%r8" and "call *%rax".
  for (const Offset length : {5U, 6U, 3U, 2U}) {
    const auto call = decode(target, return_address - length);
    if (!call || call->kind != Kind::call || call->next != return_address) continue;
    if (call->first.kind == Operand::Kind::reg)
      return {call->address, 0, preserved_register(call->first)};
    // The end of one instruction and a short call can together look like a long call.
    const Address callee = destination(target, *call);
    if (callee != 0 && target.function_at(callee)) return {call->address, callee};
  }
  return {};
}

Call next_call(const Target &target, Address address) {
  constexpr unsigned instruction_limit = 16;
  for (unsigned count = 0; count < instruction_limit; ++count) {
    const auto instruction = decode(target, address);
    if (!instruction) break;
    address = instruction->next;
    if (!instruction->leaves_block()) continue;
    if (instruction->kind != Kind::call && instruction->kind != Kind::jump) break;
    const Address callee = destination(target, *instruction);
    const auto function = target.function_at(callee);
    if (instruction->kind == Kind::call || !function || function->start == callee) {
      return {instruction->address, callee};
    }
    address = callee;
  }
  return {};
}

Register previous_call_register(const Target &target, Address return_address) {
  const auto function = target.function_at(return_address - 1);
  if (!function) return no_register;
  Register held = no_register;
  Register found = no_register;
  for_each_instruction(target, *function, [&](const Instruction &instruction) {
    if (instruction.next == return_address) found = held;
    if (instruction.kind == Kind::call) {
      held = preserved_register(instruction.first);
    } else if (instruction.leaves_block() || includes(instruction.written, held)) {
      held = no_register;
    }
  });
  return found;
}

Operand first_argument(const Target &target, Address address) {
  const auto function = target.function_at(address);
  if (!function) return {};
  Operand argument;
  Address set_at = 0;
  for_each_instruction(target, *function, [&](const Instruction &instruction) {
    if (instruction.address >= address) return;
    if (instruction.leaves_block() || includes(instruction.written, argument.base)) argument = {};
    if (!includes(instruction.written, rdi)) return;
    const Operand &source = instruction.second;
    argument = {};
    set_at = instruction.address;
    if (instruction.kind == Kind::load_address && source.is_fixed_address()) {
      argument = {.kind = Operand::Kind::constant, .value = source.value};
    } else if (instruction.kind == Kind::move && (source.kind == Operand::Kind::constant ||
                                                  preserved_register(source) != no_register)) {
      argument = source;
    }
  });
  // Compilers merge like calls, so another path may arrive with another argument.
  for_each_instruction(target, *function, [&](const Instruction &instruction) {
    const Address to = instruction.first.value;
    if (instruction.leaves_block() && to > set_at && to <= address) argument = {};
  });
  return argument;
}

}  // namespace ompd::x86
