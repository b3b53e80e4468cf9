// What the code around a return address says about the call. Tail calls leave no frame, so this is
// often the only evidence of what a thread entered.
#pragma once

#include "x86/instruction.h"

namespace ompd::x86 {

struct Call {
  Address address = 0;  // Of the instruction; 0 if none was recognised.
  Address return_address = 0;
  Address callee = 0;              // Past any PLT stub; 0 if the call is indirect.
  Register through = no_register;  // A callee-saved register that held the callee.
};

Call call_before(const Target &target, Address return_address);

// Where a call or jump leads, past any PLT stub; 0 if that depends on a register.
Address destination(const Target &target, const Instruction &instruction);

// Whether a call's destination is the loader's stub for a function that has never been called.
bool is_unbound(const Target &target, Address destination);

// The call that straight-line code makes shortly before the one at `address`. Its register is given
// only if nothing has changed it since.
Call previous_call(const Target &target, Address address);

// An argument of the call or jump at `address`: a constant, or a callee-saved register.
Operand argument_at(const Target &target, Address address, Register which);

// Visits what may be a function's calls and tail calls. Looking at bytes is many times faster than
// decoding them all, at the price of a few that are no instructions.
template <class Visitor>
void for_each_likely_call(const Target &target, const ompdx_function_t &function, Visitor visit) {
  constexpr Offset block = 4096;
  constexpr Offset size_limit = 1U << 20U;
  constexpr Offset reach = 1U << 29U;
  std::array<std::uint8_t, block + 4> bytes;
  for (Offset done = 0; done < std::min(function.size, size_limit); done += block) {
    const Offset size = std::min<Offset>(bytes.size(), function.size - done);
    if (!target.read_bytes(function.start + done,
                           std::as_writable_bytes(std::span(bytes).first(size))))
      return;
    for (Offset at = 0; at + 4 < size; ++at) {
      const bool is_direct = bytes[at] == 0xe8 || bytes[at] == 0xe9;
      if (is_direct ? static_cast<std::uint8_t>(bytes[at + 4] + (reach >> 24U)) >= reach >> 23U
                    : bytes[at] != 0xff || (bytes[at + 1] != 0x15 && bytes[at + 1] != 0x25))
        continue;
      const auto call = decode(target, function.start + done + at);
      const bool is_local = call && call->first.value - function.start < function.size;
      if (call && !is_local) visit(*call, destination(target, *call));
    }
  }
}

// Visits each jump out of a function, with its destination.
template <class Visitor>
void for_each_tail_call(const Target &target, Address start, Visitor visit) {
  const auto function = target.function_at(start);
  if (!function || function->start != start) return;
  for_each_instruction(target, *function, [&](const Instruction &instruction) {
    if (instruction.kind != Instruction::Kind::jump &&
        instruction.kind != Instruction::Kind::branch)
      return;
    const bool is_local = instruction.first.kind == Operand::Kind::constant &&
                          instruction.first.value - start < function->size;
    if (!is_local) visit(instruction.address, destination(target, instruction));
  });
}

}  // namespace ompd::x86
