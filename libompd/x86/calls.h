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

Call call_at(const Target &target, Address address);
Call call_before(const Target &target, Address return_address);

// Where a call or jump leads, past any PLT stub; 0 if that depends on a register.
Address destination(const Target &target, const Instruction &instruction);

// The call that straight-line code makes shortly before the one at `address`. Its register is given
// only if nothing has changed it since.
Call previous_call(const Target &target, Address address);

// An argument of the call or jump at `address`: a constant, or a callee-saved register.
Operand argument_at(const Target &target, Address address, Register which);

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
