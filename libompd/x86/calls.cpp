#include "x86/calls.h"

#include <array>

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

Call call_at(const Target &target, Address address) {
  // Most addresses that are asked about hold no call, and one byte is enough to see that.
  const auto opcode = target.read<std::uint8_t>(address).value_or(0);
  const auto call =
      opcode == 0xe8 || opcode == 0xff || opcode == 0x41 ? decode(target, address) : std::nullopt;
  if (!call || call->kind != Kind::call) return {};
  if (call->first.kind == Operand::Kind::reg)
    return {address, call->next, 0, preserved_register(call->first)};
  // The end of one instruction and a short call can together look like a long call.
  const Address callee = destination(target, *call);
  return callee != 0 && target.function_at(callee) ? Call{address, call->next, callee} : Call{};
}

}  // namespace

Address destination(const Target &target, const Instruction &instruction) {
  const Operand &operand = instruction.first;
  if (operand.kind == Operand::Kind::constant) return past_stub(target, operand.value);
  return operand.is_fixed_address() ? target.pointer(operand.value).value_or(0) : 0;
}

bool is_unbound(const Target &target, Address destination) {
  auto first = decode(target, destination);
  if (first && first->kind == Kind::nothing) first = decode(target, first->next);
  return first && first->operation == Operation::push &&
         first->first.kind == Operand::Kind::constant;
}

Call call_before(const Target &target, Address return_address) {
  // The lengths of "call rel32", "call *rel32(%rip)", "call *%r8" and "call *%rax".
  for (const Offset length : {5U, 6U, 3U, 2U}) {
    const Call call = call_at(target, return_address - length);
    if (call.return_address == return_address) return call;
  }
  return {};
}

Call previous_call(const Target &target, Address address) {
  constexpr Offset reach = 256;  // Enough to pass a region's body some thirty arguments.
  for (Address start = address - 1; address - start < reach; --start) {
    const Address end = call_at(target, start).return_address;
    if (end == 0) continue;
    Call call = call_before(target, end);
    for (auto next = decode(target, end); next && next->address <= address;
         next = decode(target, next->next)) {
      if (next->address == address) return call;
      if (includes(next->written, call.through)) call.through = no_register;
      // Unoptimised code jumps to the very next instruction.
      if (next->leaves_block() && (next->kind != Kind::jump || next->first.value != next->next))
        return {};
    }
  }
  return {};
}

Operand argument_at(const Target &target, Address address, Register which) {
  const auto function = target.function_at(address);
  if (!function) return {};
  struct Known {
    Operand source;
    Address set_at = 0;
  };
  std::array<Known, register_count + 1> registers{};
  for_each_instruction(target, *function, [&](const Instruction &instruction) {
    if (instruction.address >= address) return;
    const Operand &from = instruction.second;
    Known result{{}, instruction.address};
    if (instruction.kind == Kind::load_address && from.is_fixed_address()) {
      result.source = {.kind = Operand::Kind::constant, .value = from.value};
    } else if (instruction.kind == Kind::move &&
               (from.kind == Operand::Kind::constant || preserved_register(from) != no_register)) {
      result.source = from;
    } else if (instruction.kind == Kind::move && from.kind == Operand::Kind::reg) {
      result = registers[from.base];
    }
    for (Register reg = 0; reg < register_count; ++reg) {
      if (instruction.leaves_block() || includes(instruction.written, reg) ||
          includes(instruction.written, registers[reg].source.base))
        registers[reg] = {};
    }
    if (instruction.first.kind == Operand::Kind::reg &&
        includes(instruction.written, instruction.first.base))
      registers[instruction.first.base] = result;
  });
  Operand argument = registers[which].source;
  const Address set_at = registers[which].set_at;
  // Compilers merge like calls, so another path may arrive with another argument.
  for_each_instruction(target, *function, [&](const Instruction &instruction) {
    const Address to = instruction.first.value;
    if (instruction.leaves_block() && to > set_at && to <= address) argument = {};
  });
  return argument;
}

}  // namespace ompd::x86
