#include "code/machine.h"

#include <algorithm>

#include "support/table.h"

namespace ompd {

using namespace isa;

namespace {

using enum Operation;

// A callee's frame is taken to be no larger than this.
constexpr Offset callee_frame_limit = 1U << 20U;

// The registers that x86 divides.
constexpr Register rax = 0;
constexpr Register rdx = 1;

bool is_same_register(const Instruction &instruction) {
  return instruction.first.kind == Operand::Kind::reg &&
         instruction.second.kind == Operand::Kind::reg &&
         instruction.first.base == instruction.second.base;
}

// Whether what a register or slot holds now is still the shared value that was put there.
bool is_shared_as(const Replayed &value, std::uint64_t present) {
  return value.is_shared && value.known() && value.bits == present;
}

}  // namespace

Sources Sources::operator|(const Sources &other) const {
  Sources both{registers | other.registers, slots};
  for (const std::uint16_t added : other.slots) {
    auto *place = std::ranges::find_if(
        both.slots, [added](std::uint16_t old) { return old == 0 || old == added; });
    if (place != both.slots.end() && added != 0) *place = added;
  }
  return both;
}

bool Sources::overlaps(const Sources &other) const {
  return (registers & other.registers) != 0 || std::ranges::any_of(slots, [&](std::uint16_t own) {
           return own != 0 && std::ranges::count(other.slots, own) != 0;
         });
}

Machine::Machine(const Target &target, const PresentFrame &frame)
    : target_(&target), frame_(&frame) {
  for (Replayed &value : registers_) value = fresh();
  stack_pointer() = {frame.high - set().pushed_by_call()};
}

const Machine::Slot *Machine::slot_at(Address address) const {
  const auto *found = std::ranges::find(slots_, address, &Slot::address);
  return address == 0 || found == slots_.end() ? nullptr : found;
}

Replayed Machine::address_of(const Operand &operand) {
  if (operand.thread_relative) return fresh();
  Replayed sum = operand.base == no_register ? Replayed{} : registers_[operand.base];
  sum.bits += operand.value;
  sum.is_exact = false;
  if (operand.index == no_register) return sum;
  const Replayed &index = registers_[operand.index];
  if (!index.known()) return fresh();
  sum.bits += operand.scaled(index.bits);
  sum.assumes = sum.assumes | index.assumes;
  sum.is_shared = sum.is_shared || index.is_shared;
  return sum;
}

Replayed Machine::load(const Replayed &address, unsigned size) {
  if (!address.known() || size > sizeof(Address)) return fresh();
  const bool in_frame = frame_->contains(address.bits);
  const Slot *slot = slot_at(address.bits);
  if (slot != nullptr && (!in_frame || slot->value.is_exact)) return slot->value;
  // What a callee stored has been overwritten since.
  if (frame_->low - address.bits - 1 < callee_frame_limit) return fresh();
  std::uint64_t bits = 0;
  if (!target_->read_bytes(address.bits, std::as_writable_bytes(std::span(&bits, 1)).first(size)))
    return fresh();
  if (!in_frame) return {bits, 0, address.assumes, false, true};
  return {bits, 0, address.assumes | Sources::slot(address.bits), false,
          slot != nullptr && is_shared_as(slot->value, bits)};
}

Replayed Machine::read(const Operand &operand) {
  if (operand.kind == Operand::Kind::constant) return {operand.value};
  if (operand.kind == Operand::Kind::other) return fresh();
  Replayed value = operand.kind == Operand::Kind::reg ? registers_[operand.base]
                                                      : load(address_of(operand), operand.size);
  if (value.known()) value.bits = truncated(value.bits, operand.size);
  return value;
}

// An unknown, such as an argument, becomes known when it is put somewhere that has kept it.
void Machine::learn(const Replayed &value, std::uint64_t present, Sources assumes) {
  const Replayed solved = value;
  if (solved.known()) return;
  for (Replayed &other : registers_) {
    if (other.unknown == solved.unknown)
      other = {present - solved.bits + other.bits, 0, assumes, false};
  }
}

Sources Machine::store(const Replayed &address, const Replayed &value, unsigned size) {
  const bool in_frame = address.known() && frame_->contains(address.bits);
  if (!in_frame && (!address.known() || frame_->low - address.bits - 1 >= callee_frame_limit))
    return {};
  Slot *slot = std::ranges::find(slots_, address.bits, &Slot::address);
  if (slot == slots_.end()) {
    // Exact values are the last to be dropped.
    for (std::size_t tries = 0;
         tries < slots_.size() && slots_[next_slot_ % slots_.size()].value.is_exact; ++tries)
      ++next_slot_;
    slot = &slots_[next_slot_++ % slots_.size()];
  }
  *slot = {address.bits, value};
  if (!in_frame) return {};
  if (!value.known() && size <= sizeof(Address)) {
    if (const Replayed present = load(address, size); present.known())
      learn(value, present.bits, present.assumes);
  }
  return Sources::slot(address.bits);
}

Replayed Machine::arithmetic(const Instruction &instruction, Replayed left, Replayed right) {
  const Operation operation = instruction.operation;
  if (operation == add && left.known()) std::swap(left, right);
  if (!right.known() || (!left.known() && operation != add && operation != subtract))
    return fresh();
  const auto bits = fold(operation, left.bits, right.bits, instruction.first.size);
  if (!bits) return fresh();
  Replayed result{*bits, left.unknown, left.assumes | right.assumes, false,
                  left.is_shared || right.is_shared};
  // A sum could be a loop's counter, whose first value must not decide the loop's branch for good.
  result.is_exact = left.is_exact && instruction.second.kind == Operand::Kind::constant &&
                    (operation == bit_and || operation == bit_xor);
  return result;
}

Replayed Machine::compute(const Instruction &instruction) {
  const Operand &first = instruction.first;
  const Operand &second = instruction.second;
  switch (instruction.operation) {
  case copy: return read(second);
  case address: return address_of(second);
  case sign_extend:
  case spread_sign: {
    Replayed value = read(second);
    if (!value.known()) return instruction.operation == sign_extend ? value : fresh();
    value.bits = static_cast<std::uint64_t>(as_signed(value.bits, second.size) >>
                                            (instruction.operation == spread_sign ? 63 : 0));
    return value;
  }
  case Operation::set:
  case select: {
    const auto acts = holds(instruction);
    if (!acts) return fresh();
    return instruction.operation == Operation::set ? Replayed::exact(*acts ? 1 : 0)
                                                   : read(*acts ? second : first);
  }
  case increment:
  case decrement:
  case negate: {
    Instruction sum = instruction;
    sum.operation = instruction.operation == negate ? multiply : add;
    return arithmetic(sum, read(first),
                      {instruction.operation == increment ? 1 : ~std::uint64_t{0}});
  }
  case multiply:
    if (instruction.factor == 0) break;
    return arithmetic(instruction, read(second),
                      {static_cast<std::uint64_t>(std::int64_t{instruction.factor})});
  case bit_xor:
    if (is_same_register(instruction)) return {};
    break;
  case other:
  case atomic:
  case pause:
  case compare:
  case test: return fresh();
  default: break;
  }
  return arithmetic(instruction, read(first), read(second));
}

void Machine::divide(const Instruction &instruction, Replayed &quotient, Replayed &remainder) {
  const Replayed divisor = read(instruction.first);
  const Replayed &dividend = registers_[rax];
  if (!divisor.known() || divisor.bits == 0 || !dividend.known() || !registers_[rdx].known() ||
      registers_[rdx].bits != 0)
    return;
  const std::uint64_t bits = truncated(dividend.bits, instruction.first.size);
  quotient = {bits / divisor.bits, 0, dividend.assumes | divisor.assumes, false,
              dividend.is_shared || divisor.is_shared};
  remainder = quotient;
  remainder.bits = bits % divisor.bits;
}

void Machine::note_flags(const Instruction &instruction, const Replayed &result) {
  if (!instruction.sets_flags) return;
  const unsigned size = instruction.first.size;
  const auto number = [&](std::uint64_t bits) {
    return instruction.is_unsigned ? static_cast<std::int64_t>(truncated(bits, size))
                                   : as_signed(bits, size);
  };
  flag_set_ = instruction.flag_set;
  const bool tests = instruction.operation == test;
  if (!tests && instruction.operation != compare && instruction.operation != subtract) {
    flags_ = result.is_exact ? Flags::exact : Flags::unknown;
    left_ = number(result.bits);
    right_ = 0;
    return;
  }
  const bool with_constant = instruction.second.kind == Operand::Kind::constant;
  const Replayed left = read(instruction.first);
  const bool is_exact =
      left.is_exact && (with_constant || (tests && is_same_register(instruction)));
  flags_ = is_exact ? Flags::exact : Flags::unknown;
  left_ = number(tests && with_constant ? left.bits & instruction.second.value : left.bits);
  right_ = tests ? 0 : number(instruction.second.value);
  if (tests || with_constant || !left.known() || (!left.is_exact && !left.is_shared)) return;
  const Replayed right = read(instruction.second);
  if (!right.known() || !((left.is_exact && right.is_shared) || (left.is_shared && right.is_exact)))
    return;
  flags_ = Flags::presumed;
  right_ = number(right.bits);
}

std::optional<bool> Machine::holds(const Instruction &instruction) const {
  const Condition condition = instruction.condition;
  if (const Operand &tested = instruction.second;
      instruction.kind == Instruction::Kind::branch && tested.kind == Operand::Kind::reg) {
    const Replayed &value = registers_[tested.base];
    if (!value.is_exact) return std::nullopt;
    return ((value.bits & tested.value) == 0) == (condition == Condition::equal);
  }
  return flags_ == Flags::exact ? compared(instruction) : std::nullopt;
}

std::optional<bool> Machine::presumably_holds(const Instruction &instruction) const {
  return flags_ == Flags::presumed && instruction.kind == Instruction::Kind::branch &&
                 instruction.second.kind != Operand::Kind::reg
             ? compared(instruction)
             : std::nullopt;
}

std::optional<bool> Machine::compared(const Instruction &instruction) const {
  if (flag_set_ != instruction.flag_set) return std::nullopt;
  const auto code = static_cast<unsigned>(instruction.condition);
  const bool opposite = code % 2 != 0;
  const bool below = static_cast<std::uint64_t>(left_) < static_cast<std::uint64_t>(right_);
  switch (static_cast<Condition>(code & ~1U)) {
  case Condition::equal: return (left_ == right_) != opposite;
  case Condition::below: return below != opposite;
  case Condition::not_above: return (below || left_ == right_) != opposite;
  case Condition::less: return (left_ < right_) != opposite;
  case Condition::not_greater: return (left_ <= right_) != opposite;
  default: return std::nullopt;
  }
}

Sources Machine::execute(const Instruction &instruction, RegisterSet lasting) {
  const Operand &first = instruction.first;
  if (instruction.leaves_block() || instruction.kind == Instruction::Kind::nothing) return {};
  if (instruction.operation == push) {
    const Replayed value = read(first);
    stack_pointer().bits -= pointer_size;
    return store(stack_pointer(), value, pointer_size);
  }
  Replayed result =
      instruction.operation == pop ? load(stack_pointer(), pointer_size) : compute(instruction);
  if (result.known()) result.bits = truncated(result.bits, first.size);
  note_flags(instruction, result);
  Sources overwritten{static_cast<std::uint32_t>(instruction.written), {}};
  if (instruction.writes_memory)
    overwritten = overwritten | store(address_of(first), result, first.size);

  const Replayed popped{stack_pointer().bits + pointer_size, stack_pointer().unknown};
  Replayed quotient = fresh();
  Replayed remainder = fresh();
  if (instruction.operation == Operation::divide) divide(instruction, quotient, remainder);
  for_each_register(instruction.written, [this](Register reg) { registers_[reg] = fresh(); });
  if (instruction.operation == Operation::divide) {
    registers_[rax] = quotient;
    registers_[rdx] = remainder;
  } else if (first.kind == Operand::Kind::reg && includes(instruction.written, first.base)) {
    registers_[first.base] = result;
  }
  if (instruction.operation == pop) stack_pointer() = popped;

  for_each_register(instruction.written & lasting, [this](Register reg) {
    const auto present = frame_->registers[reg];
    if (!present || (registers_[reg].is_exact && registers_[reg].bits == *present)) return;
    const bool is_shared = is_shared_as(registers_[reg], *present);
    learn(registers_[reg], *present, Sources::of(reg));
    registers_[reg] = {*present, 0, Sources::of(reg), false, is_shared};
  });
  return overwritten;
}

Machine Machine::entering_call() const {
  Machine callee = *this;
  Replayed &top = callee.stack_pointer();
  top = {(top.known() ? std::min(top.bits, frame_->low) : frame_->low) - set().pushed_by_call()};
  callee.slots_ = {};
  return callee;
}

void Machine::return_from_call(std::optional<Replayed> result) {
  for (Register reg = 0; reg < register_count; ++reg) {
    if (reg != set().stack_pointer && !includes(set().callee_saved, reg)) registers_[reg] = fresh();
  }
  if (result && result->known()) registers_[set().result] = *result;
  flags_ = Flags::unknown;
}

Replayed Machine::argument(unsigned position) const {
  const auto in_registers = set().arguments;
  if (position < in_registers.size()) return registers_[in_registers[position]];
  const Replayed &top = registers_[set().stack_pointer];
  const Slot *slot = top.known() ? slot_at(top.bits + set().stack_arguments +
                                           (position - in_registers.size()) * pointer_size)
                                 : nullptr;
  return slot != nullptr ? slot->value : Replayed{0, UINT32_MAX};
}

std::uint64_t Machine::decisions() const {
  std::uint64_t hash =
      flags_ == Flags::exact ? mix(1, static_cast<std::uint64_t>(left_ - right_)) : 0;
  for (Register reg = 0; reg < register_count; ++reg) {
    if (registers_[reg].is_exact) hash += mix(reg + 2, registers_[reg].bits << 8U);
  }
  for (const Slot &slot : slots_) {
    if (slot.value.is_exact) hash += mix(slot.address, slot.value.bits << 48U);
  }
  return hash;
}

}  // namespace ompd
