#include "corefile/dwarf_expression.h"

#include <dwarf.h>

namespace corefile {
namespace {

using Word = std::optional<std::uint64_t>;

class Stack {
 public:
  bool push(Word value) {
    if (!value || size_ == values_.size()) return false;
    values_[size_++] = *value;
    return true;
  }
  Word pop() { return size_ == 0 ? Word{} : values_[--size_]; }
  Word peek(std::uint64_t depth) const {
    return depth < size_ ? values_[size_ - 1 - depth] : Word{};
  }

 private:
  std::array<std::uint64_t, 16> values_{};
  std::size_t size_ = 0;
};

Word plus(Word value, std::uint64_t offset) { return value ? *value + offset : Word{}; }

Word binary(unsigned operation, std::uint64_t left, std::uint64_t right) {
  constexpr std::uint64_t bits = 64;
  const auto order = static_cast<std::int64_t>(left) <=> static_cast<std::int64_t>(right);
  switch (operation) {
  case DW_OP_plus: return left + right;
  case DW_OP_minus: return left - right;
  case DW_OP_mul: return left * right;
  case DW_OP_div:
    if (right == 0 || right == UINT64_MAX) return right == 0 ? Word{} : 0 - left;
    return static_cast<std::int64_t>(left) / static_cast<std::int64_t>(right);
  case DW_OP_mod: return right != 0 ? left % right : Word{};
  case DW_OP_shra: return static_cast<std::int64_t>(left) >> std::min(right, bits - 1);
  case DW_OP_and: return left & right;
  case DW_OP_or: return left | right;
  case DW_OP_xor: return left ^ right;
  case DW_OP_shl: return right < bits ? left << right : 0;
  case DW_OP_shr: return right < bits ? left >> right : 0;
  case DW_OP_eq: return std::is_eq(order);
  case DW_OP_ne: return std::is_neq(order);
  case DW_OP_lt: return std::is_lt(order);
  case DW_OP_le: return std::is_lteq(order);
  case DW_OP_gt: return std::is_gt(order);
  case DW_OP_ge: return std::is_gteq(order);
  default: return std::nullopt;
  }
}

bool execute(const Dwarf_Op &operation, Stack &stack, const ExpressionContext &context) {
  const unsigned atom = operation.atom;
  if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return stack.push(atom - DW_OP_lit0);
  if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return stack.push(operation.number);
  if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
    return stack.push(plus(context.registers.get(atom - DW_OP_breg0), operation.number));
  }
  switch (atom) {
  case DW_OP_bregx:
    return stack.push(plus(context.registers.get(operation.number), operation.number2));
  case DW_OP_call_frame_cfa:
    return context.frame_address && stack.push(context.frame_address->value);
  case DW_OP_plus_uconst: return stack.push(plus(stack.pop(), operation.number));
  case DW_OP_dup: return stack.push(stack.peek(0));
  case DW_OP_over: return stack.push(stack.peek(1));
  case DW_OP_pick: return stack.push(stack.peek(operation.number));
  case DW_OP_drop: return stack.pop().has_value();
  case DW_OP_nop: return true;
  case DW_OP_neg:
  case DW_OP_not: {
    const Word value = stack.pop();
    return value && stack.push(~*value + (atom == DW_OP_neg ? 1 : 0));
  }
  case DW_OP_deref_size: {
    const Word address = stack.pop();
    std::uint64_t value = 0;
    const auto bytes = std::as_writable_bytes(std::span(&value, 1));
    return address && operation.number <= bytes.size() &&
           context.memory.read({*address}, bytes.first(operation.number)) && stack.push(value);
  }
  case DW_OP_deref: {
    const Word address = stack.pop();
    return address && stack.push(context.memory.word({*address}));
  }
  default: {
    const Word right = stack.pop();
    const Word left = stack.pop();
    if (atom == DW_OP_swap) return stack.push(right) && stack.push(left);
    return left && right && stack.push(binary(atom, *left, *right));
  }
  }
}

Word run(std::span<const Dwarf_Op> operations, const ExpressionContext &context) {
  Stack stack;
  std::uint64_t resume_at = 0;
  for (const Dwarf_Op &operation : operations) {
    if (operation.offset < resume_at) continue;
    if (operation.atom != DW_OP_skip && operation.atom != DW_OP_bra) {
      if (!execute(operation, stack, context)) return std::nullopt;
      continue;
    }
    // Compilers branch only forwards, which bounds the work.
    constexpr std::uint64_t length = 3;
    const Word condition = operation.atom == DW_OP_bra ? stack.pop() : 1;
    if (!condition || static_cast<std::int16_t>(operation.number) < 0) return std::nullopt;
    if (*condition != 0) resume_at = operation.offset + length + operation.number;
  }
  return stack.pop();
}

}  // namespace

Expression::Expression(std::span<const Dwarf_Op> operations, bool names_memory)
    : names_memory_(names_memory) {
  if (operations.size() == 1 && operations[0].atom == DW_OP_bregx) {
    form_ = Form::register_plus_offset;
    register_ = operations[0].number;
    offset_ = operations[0].number2;
  } else if (operations.size() == 1 && operations[0].atom == DW_OP_call_frame_cfa) {
    form_ = Form::frame_plus_offset;
  } else if (operations.size() == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
             operations[1].atom == DW_OP_plus_uconst) {
    form_ = Form::frame_plus_offset;
    offset_ = operations[1].number;
  } else {
    operations_.assign(operations.begin(), operations.end());
  }
}

Expression Expression::location(std::span<const Dwarf_Op> operations) {
  if (operations.empty()) return {};
  const Dwarf_Op &last = operations.back();
  if (last.atom == DW_OP_regx) return sum(static_cast<unsigned>(last.number), 0);
  if (last.atom == DW_OP_stack_value) return value(operations.first(operations.size() - 1));
  return {operations, true};
}

Expression Expression::sum(unsigned number, std::uint64_t offset) {
  return value(std::array{Dwarf_Op{DW_OP_bregx, number, offset, 0}});
}

Expression Expression::stored_at(unsigned number, std::uint64_t offset) {
  return location(std::array{Dwarf_Op{DW_OP_bregx, number, offset, 0}});
}

Word Expression::evaluate(const ExpressionContext &context) const {
  Word result;
  switch (form_) {
  case Form::register_plus_offset: result = plus(context.registers.get(register_), offset_); break;
  case Form::frame_plus_offset:
    if (context.frame_address) result = context.frame_address->value + offset_;
    break;
  case Form::general: result = run(operations_, context); break;
  }
  return result && names_memory_ ? context.memory.word({*result}) : result;
}

}  // namespace corefile
