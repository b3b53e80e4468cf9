#include "x86/machine.h"

#include <algorithm>

#include "support/table.h"

namespace ompd::x86 {
namespace {

using enum Operation;

// A callee's frame is taken to be no larger than this.
constexpr Offset callee_frame_limit = 1U << 20U;

std::uint64_t truncated(std::uint64_t bits, unsigned size) {
  return size == 0 || size >= 8 ? bits : bits & ((std::uint64_t{1} << 8 * size) - 1);
}

std::int64_t as_signed(std::uint64_t bits, unsigned size) {
  const unsigned unused = size == 0 || size >= 8 ? 0 : 64 - 8 * size;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

bool is_same_register(const Instruction &instruction) {
  return instruction.first.kind == Operand::Kind::reg &&
         instruction.second.kind == Operand::Kind::reg &&
         instruction.first.base == instruction.second.base;
}

}  // namespace

Sources Sources::operator|(const Sources &other) const {
  Sources both{static_cast<std::uint16_t>(registers | other.registers), slots};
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
  registers_[rsp] = {frame.high - pointer_size};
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
  sum.bits += index.bits * operand.scale;
  sum.assumes = sum.assumes | index.assumes;
  return sum;
}

Replayed Machine::load(const Replayed &address, unsigned size) {
  if (!address.known() || size > sizeof(Address)) return fresh();
  const bool in_frame = frame_->contains(address.bits);
  if (const Slot *slot = slot_at(address.bits);
      slot != nullptr && (!in_frame || slot->value.is_exact))
    return slot->value;
  // What a callee stored has been overwritten since.
  if (frame_->low - address.bits - 1 < callee_frame_limit) return fresh();
  std::uint64_t bits = 0;
  if (!target_->read_bytes(address.bits, std::as_writable_bytes(std::span(&bits, 1)).first(size)))
    return fresh();
  return {bits, 0, in_frame ? address.assumes | Sources::slot(address.bits) : address.assumes};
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
  Replayed result{0, left.unknown, left.assumes | right.assumes, false};
  const unsigned size = instruction.first.size;
  const std::uint64_t shift = right.bits % 64;
  switch (operation) {
  case add: result.bits = left.bits + right.bits; break;
  case subtract: result.bits = left.bits - right.bits; break;
  case multiply: result.bits = left.bits * right.bits; break;
  case bit_and: result.bits = left.bits & right.bits; break;
  case bit_or: result.bits = left.bits | right.bits; break;
  case bit_xor: result.bits = left.bits ^ right.bits; break;
  case shift_left: result.bits = left.bits << shift; break;
  case shift_right: result.bits = left.bits >> shift; break;
  case shift_right_signed:
    result.bits = static_cast<std::uint64_t>(as_signed(left.bits, size) >> shift);
    break;
  default: return fresh();
  }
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
  case set:
  case select: {
    const auto acts = holds(instruction.condition);
    if (!acts) return fresh();
    return instruction.operation == set ? Replayed::exact(*acts ? 1 : 0)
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

// Indices are not negative, so signed and unsigned division agree.
void Machine::divide(const Instruction &instruction, Replayed &quotient, Replayed &remainder) {
  const Replayed divisor = read(instruction.first);
  const Replayed &dividend = registers_[rax];
  if (!divisor.known() || divisor.bits == 0 || !dividend.known() || !registers_[rdx].known() ||
      registers_[rdx].bits != 0)
    return;
  const std::uint64_t bits = truncated(dividend.bits, instruction.first.size);
  quotient = {bits / divisor.bits, 0, dividend.assumes | divisor.assumes, false};
  remainder = {bits % divisor.bits, 0, quotient.assumes, false};
}

void Machine::note_flags(const Instruction &instruction, const Replayed &result) {
  const unsigned size = instruction.first.size;
  const bool with_constant = instruction.second.kind == Operand::Kind::constant;
  switch (instruction.operation) {
  case compare:
  case subtract:
  case test: {
    const Replayed left = read(instruction.first);
    const bool tests = instruction.operation == test;
    has_flags_ = left.is_exact && (with_constant || (tests && is_same_register(instruction)));
    left_ =
        as_signed(tests && with_constant ? left.bits & instruction.second.value : left.bits, size);
    right_ = tests ? 0 : as_signed(instruction.second.value, size);
    return;
  }
  case copy:
  case sign_extend:
  case spread_sign:
  case address:
  case set:
  case select:
  case push:
  case pop: return;
  default:
    if (instruction.kind == Instruction::Kind::nothing || instruction.leaves_block()) return;
    has_flags_ = result.is_exact;
    left_ = as_signed(result.bits, size);
    right_ = 0;
  }
}

std::optional<bool> Machine::holds(Condition condition) const {
  if (!has_flags_) return std::nullopt;
  const auto code = static_cast<unsigned>(condition);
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

Sources Machine::execute(const Instruction &instruction, std::uint32_t lasting) {
  const Operand &first = instruction.first;
  if (instruction.leaves_block() || instruction.kind == Instruction::Kind::nothing) return {};
  if (instruction.operation == push) {
    const Replayed value = read(first);
    registers_[rsp].bits -= pointer_size;
    return store(registers_[rsp], value, pointer_size);
  }
  Replayed result =
      instruction.operation == pop ? load(registers_[rsp], pointer_size) : compute(instruction);
  if (result.known()) result.bits = truncated(result.bits, first.size);
  note_flags(instruction, result);
  Sources overwritten{static_cast<std::uint16_t>(instruction.written), {}};
  if (instruction.writes_memory)
    overwritten = overwritten | store(address_of(first), result, first.size);

  std::array<Replayed, register_count> next = registers_;
  for (Register reg = 0; reg < register_count; ++reg) {
    if (includes(instruction.written, reg)) next[reg] = fresh();
  }
  if (instruction.operation == Operation::divide) {
    divide(instruction, next[rax], next[rdx]);
  } else if (first.kind == Operand::Kind::reg && includes(instruction.written, first.base)) {
    next[first.base] = result;
  }
  if (instruction.operation == pop)
    next[rsp] = {registers_[rsp].bits + pointer_size, registers_[rsp].unknown};
  registers_ = next;

  for (Register reg = 0; (instruction.written & lasting) >> reg != 0; ++reg) {
    const auto present =
        includes(instruction.written & lasting, reg) ? frame_->registers[reg] : std::nullopt;
    if (!present || (registers_[reg].is_exact && registers_[reg].bits == *present)) continue;
    learn(registers_[reg], *present, Sources::of(reg));
    registers_[reg] = {*present, 0, Sources::of(reg)};
  }
  return overwritten;
}

Machine Machine::entering_call() const {
  Machine callee = *this;
  const Replayed &top = registers_[rsp];
  callee.registers_[rsp] = {(top.known() ? std::min(top.bits, frame_->low) : frame_->low) -
                            pointer_size};
  callee.slots_ = {};
  return callee;
}

void Machine::return_from_call(std::optional<Replayed> result) {
  for (Register reg = 0; reg < register_count; ++reg) {
    if (reg != rsp && !includes(callee_saved, reg)) registers_[reg] = fresh();
  }
  if (result && result->known()) registers_[rax] = *result;
  has_flags_ = false;
}

Replayed Machine::argument(unsigned position) const {
  constexpr std::array in_registers{rdi, rsi, rdx, rcx, r8, r9};
  if (position < in_registers.size()) return registers_[in_registers[position]];
  const Slot *slot =
      registers_[rsp].known()
          ? slot_at(registers_[rsp].bits + (position - in_registers.size()) * pointer_size)
          : nullptr;
  return slot != nullptr ? slot->value : Replayed{0, UINT32_MAX};
}

std::uint64_t Machine::decisions() const {
  std::uint64_t hash = has_flags_ ? mix(1, static_cast<std::uint64_t>(left_ - right_)) : 0;
  for (Register reg = 0; reg < register_count; ++reg) {
    if (registers_[reg].is_exact) hash += mix(reg + 2, registers_[reg].bits << 8U);
  }
  for (const Slot &slot : slots_) {
    if (slot.value.is_exact) hash += mix(slot.address, slot.value.bits << 48U);
  }
  return hash;
}

}  // namespace ompd::x86
