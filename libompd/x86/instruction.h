// x86-64 instructions, reduced to the few distinctions that this library draws.
#pragma once

#include "support/target.h"

namespace ompd::x86 {

// General registers go by their DWARF numbers.
using Register = unsigned;
constexpr Register rax = 0;
constexpr Register rdx = 1;
constexpr Register rcx = 2;
constexpr Register rsi = 4;
constexpr Register rdi = 5;
constexpr Register rbp = 6;
constexpr Register rsp = 7;
constexpr Register r8 = 8;
constexpr Register r9 = 9;
constexpr Register register_count = 16;
constexpr Register no_register = register_count;
constexpr std::uint32_t callee_saved = 0xf048;  // rbx, rbp and r12 to r15.

constexpr bool includes(std::uint32_t set, Register reg) { return (set >> reg & 1U) != 0; }

struct Operand {
  enum class Kind { other, reg, memory, constant };
  Kind kind = Kind::other;
  Register base = no_register;
  Register index = no_register;
  // A constant or a displacement. One that counts from the instruction is already made absolute.
  std::uint64_t value = 0;
  bool thread_relative = false;
  std::uint8_t scale = 1;
  std::uint8_t size = 0;  // In bytes.

  bool is_fixed_address() const {
    return kind == Kind::memory && base == no_register && index == no_register && !thread_relative;
  }
};

// What an instruction computes, for those that take part in working out an address.
enum class Operation : std::uint8_t {
  other,
  copy,
  sign_extend,
  address,
  add,
  subtract,
  increment,
  decrement,
  negate,
  multiply,
  divide,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  shift_right_signed,
  spread_sign,
  compare,
  test,
  set,
  select,
  push,
  pop,
  pause,
  atomic,
};

// When a branch is taken. An odd value is the opposite of the one before.
enum class Condition : std::uint8_t {
  below = 2,
  not_below,
  equal,
  not_equal,
  not_above,
  above,
  less = 12,
  not_less,
  not_greater,
  greater
};

struct Instruction {
  enum class Kind {
    other,
    move,
    select,
    load_address,
    add,
    extract_bits,
    compare,
    call,
    jump,
    branch,
    ret,
    trap,
    nothing
  };
  Kind kind = Kind::other;
  Address address = 0;
  Address next = 0;
  Operand first;
  Operand second;
  std::uint32_t written = 0;  // One bit per register, with all that a callee may change.
  Operation operation = Operation::other;
  Condition condition = Condition::equal;
  bool writes_memory = false;  // At the first operand.
  std::int32_t factor = 0;     // The third operand of a multiplication.

  bool leaves_block() const {
    return kind == Kind::call || kind == Kind::jump || kind == Kind::branch || kind == Kind::ret ||
           kind == Kind::trap;
  }
};

std::optional<Instruction> decode(const Target &target, Address address);

// Visits a function's instructions in address order.
template <class Visitor>
void for_each_instruction(const Target &target, const ompdx_function_t &function, Visitor visit) {
  constexpr std::uint64_t size_limit = 1U << 20U;
  if (function.size > size_limit) return;
  for (Address at = function.start; at - function.start < function.size;) {
    const auto instruction = decode(target, at);
    if (!instruction) return;
    visit(*instruction);
    at = instruction->next;
  }
}

}  // namespace ompd::x86
