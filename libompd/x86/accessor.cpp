#include "x86/accessor.h"

#include "x86/instruction.h"

namespace ompd::x86 {
namespace {

constexpr unsigned step_limit = 400;
constexpr unsigned branch_limit = 8;
// No structure of either runtime is near this size.
constexpr Offset field_limit = 1U << 14U;

// What a register holds, in terms that do not depend on the calling thread.
struct Value {
  enum class Kind { unknown, constant, thread_pointer, loaded };
  Kind kind = Kind::unknown;
  std::uint64_t number = 0;  // The constant, or what has been added to the other kinds.
  Address global = 0;        // For a constant that came from memory: where from.
  Accessor chain;            // For a loaded value.
};

using Registers = std::array<Value, register_count + 1>;

class Tracer {
 public:
  explicit Tracer(const Target &target) : target_(target) {}

  std::optional<Accessor> trace(Address function) {
    follow(function, {}, 0);
    return longest_.length > 0 ? std::optional(longest_) : std::nullopt;
  }

 private:
  void follow(Address address, Registers registers, unsigned branches) {
    using Kind = Instruction::Kind;
    while (steps_++ < step_limit) {
      const auto instruction = decode(target_, address);
      if (!instruction || instruction->kind == Kind::trap) return;
      address = instruction->next;
      if (instruction->kind == Kind::ret) {
        const Value &result = registers[rax];
        if (result.kind == Value::Kind::loaded && result.chain.length > longest_.length)
          longest_ = result.chain;
        return;
      }
      if (instruction->kind == Kind::jump) {
        if (instruction->first.kind != Operand::Kind::constant) return;
        address = instruction->first.value;
      } else if (instruction->kind == Kind::branch) {
        if (branches++ < branch_limit) follow(instruction->first.value, registers, branches);
      } else {
        execute(*instruction, registers);
      }
    }
  }

  void execute(const Instruction &instruction, Registers &registers) const {
    const Value result = result_of(instruction, registers);
    for (Register reg = 0; reg < register_count; ++reg) {
      if (includes(instruction.written, reg)) registers[reg] = {};
    }
    if (result.kind != Value::Kind::unknown) registers[instruction.first.base] = result;
  }

  Value result_of(const Instruction &instruction, const Registers &registers) const {
    if (instruction.first.kind != Operand::Kind::reg) return {};
    const Value &old = registers[instruction.first.base];
    switch (instruction.kind) {
    case Instruction::Kind::move: return value_of(instruction.second, registers);
    case Instruction::Kind::load_address: return address_of(instruction.second, registers);
    case Instruction::Kind::add: return sum(old, value_of(instruction.second, registers));
    case Instruction::Kind::extract_bits: return old.kind == Value::Kind::loaded ? old : Value{};
    case Instruction::Kind::select:
      return old.kind == Value::Kind::loaded ? old : value_of(instruction.second, registers);
    default: return {};
    }
  }

  static Value constant(std::uint64_t number) { return {Value::Kind::constant, number, 0, {}}; }

  static Value sum(Value one, Value other) {
    if (one.kind == Value::Kind::constant) std::swap(one, other);
    if (other.kind != Value::Kind::constant) return {};
    // The first thing added to the thread pointer is where the record is.
    if (one.kind == Value::Kind::thread_pointer && one.chain.anchor == 0) {
      one.chain.anchor = other.number;
    } else {
      one.number += other.number;
    }
    one.global = 0;
    return one;
  }

  static Value address_of(const Operand &operand, const Registers &registers) {
    if (operand.index != no_register) return {};
    Value base = operand.base == no_register ? constant(0) : registers[operand.base];
    if (operand.thread_relative) base = sum({Value::Kind::thread_pointer, 0, 0, {}}, base);
    base.number += operand.value;
    return base;
  }

  Value value_of(const Operand &operand, const Registers &registers) const {
    if (operand.kind == Operand::Kind::constant) return constant(operand.value);
    if (operand.kind == Operand::Kind::reg) return registers[operand.base];
    if (operand.kind != Operand::Kind::memory) return {};
    if (operand.index == no_register) return load(address_of(operand, registers));

    const Address table = registers[operand.base].global;
    if (table == 0 || operand.value != 0) return {};
    return {Value::Kind::loaded, 0, 0, {Accessor::Root::record_in_table, table, {}, 0}};
  }

  Value load(Value address) const {
    if (address.kind == Value::Kind::constant) {
      const auto word = target_.pointer(address.number);
      return word ? Value{Value::Kind::constant, *word, address.number, {}} : Value{};
    }
    Accessor &chain = address.chain;
    // The word at the thread pointer is the thread pointer.
    if (address.kind == Value::Kind::thread_pointer && chain.anchor == 0 && address.number == 0)
      return address;
    if (address.kind == Value::Kind::unknown || chain.length == chain.fields.size()) return {};
    chain.fields[chain.length++] = address.number;
    return {Value::Kind::loaded, 0, 0, chain};
  }

  const Target &target_;
  Accessor longest_;
  unsigned steps_ = 0;
};

}  // namespace

std::optional<Accessor> trace_accessor(const Target &target, const char *function) {
  const auto address = target.symbol(function);
  return address ? Tracer(target).trace(*address) : std::nullopt;
}

void AccessorSet::learn(const char *function, std::initializer_list<Offset *> fields) {
  const auto accessor = trace_accessor(target_, function);
  if (!accessor || accessor->root != root_ || accessor->length != fields.size() ||
      anchor_.value_or(accessor->anchor) != accessor->anchor) {
    consistent_ = false;
    return;
  }
  anchor_ = accessor->anchor;
  const Offset *found = accessor->fields.data();
  for (Offset *field : fields) {
    const Offset offset = *found++;
    if (field == nullptr) continue;
    consistent_ = consistent_ && offset < field_limit && (*field == unknown || *field == offset);
    *field = offset;
  }
}

}  // namespace ompd::x86
