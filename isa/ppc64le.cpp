// The Power ISA under the ELFv2 ABI. Bits are numbered from the lowest, unlike in its manual.
#include <algorithm>

#include "steps.h"

namespace isa {
namespace {

using Kind = Instruction::Kind;
using enum Operation;

constexpr Register stack_pointer = 1;
constexpr Register table_pointer = 2;
constexpr Register thread_pointer = 13;
constexpr std::array<Register, 8> arguments{3, 4, 5, 6, 7, 8, 9, 10};
constexpr RegisterSet callee_saved = from_to(14, 31);
constexpr std::uint64_t global_entry_size = 8;

// A function's global entry sets r2 to its module's table of contents, from its own address or
// from constants.
std::optional<Address> table_set_by(std::uint32_t first, std::uint32_t second, Address entry) {
  const bool is_relative = first >> 16U == 0x3c4c;
  if ((!is_relative && first >> 16U != 0x3c40) || second >> 16U != 0x3842) return std::nullopt;
  return (is_relative ? entry : 0) +
         static_cast<Address>(as_signed(first, 2) * 65536 + as_signed(second, 2));
}

// That of the nearest function before the address, which also serves for the linker's stubs.
std::optional<Address> table_at(const CodeSource &code, Address address) {
  constexpr Address reach = 1U << 20U;
  auto &last = code.last_table;
  std::uint32_t later = code.code_word(address + Steps::width).value_or(0);
  for (Address at = address; address - at < reach; at -= Steps::width) {
    if (last.from <= at && at < last.to) {
      last.to = std::max(last.to, address + 1);
      return last.table;
    }
    const auto word = code.code_word(at);
    const auto table = word ? table_set_by(*word, later, at) : std::nullopt;
    if (table || !word) {
      last = {at, address + 1, table};
      return table;
    }
    later = *word;
  }
  last = {address - reach, address + 1, std::nullopt};
  return std::nullopt;
}

struct Access {
  unsigned code;
  std::uint8_t size;
  enum Form : std::uint8_t { load, signed_load, store, float_load, float_store } form;
};

// The two lists give each plain form. Its update form has the next code, or 32 more if indexed.
constexpr auto displaced_accesses = std::to_array<Access>({{32, 4, Access::load},
                                                           {34, 1, Access::load},
                                                           {36, 4, Access::store},
                                                           {38, 1, Access::store},
                                                           {40, 2, Access::load},
                                                           {42, 2, Access::signed_load},
                                                           {44, 2, Access::store},
                                                           {48, 4, Access::float_load},
                                                           {50, 8, Access::float_load},
                                                           {52, 4, Access::float_store},
                                                           {54, 8, Access::float_store}});
constexpr auto indexed_accesses = std::to_array<Access>({{21, 8, Access::load},
                                                         {23, 4, Access::load},
                                                         {87, 1, Access::load},
                                                         {149, 8, Access::store},
                                                         {151, 4, Access::store},
                                                         {215, 1, Access::store},
                                                         {279, 2, Access::load},
                                                         {341, 4, Access::signed_load},
                                                         {343, 2, Access::signed_load},
                                                         {407, 2, Access::store},
                                                         {535, 4, Access::float_load},
                                                         {599, 8, Access::float_load},
                                                         {663, 4, Access::float_store},
                                                         {727, 8, Access::float_store}});
// Those whose data is not followed: of vector registers, with reversed bytes, or of a cache line.
constexpr auto opaque_accesses =
    std::to_array<Access>({{7, 1, Access::float_load},      {12, 4, Access::float_load},
                           {39, 2, Access::float_load},     {71, 4, Access::float_load},
                           {76, 4, Access::float_load},     {103, 16, Access::float_load},
                           {135, 1, Access::float_store},   {140, 4, Access::float_store},
                           {167, 2, Access::float_store},   {199, 4, Access::float_store},
                           {231, 16, Access::float_store},  {268, 16, Access::float_load},
                           {332, 8, Access::float_load},    {333, 32, Access::float_load},
                           {359, 16, Access::float_load},   {364, 4, Access::float_load},
                           {396, 16, Access::float_store},  {461, 32, Access::float_store},
                           {487, 16, Access::float_store},  {524, 4, Access::float_load},
                           {588, 8, Access::float_load},    {652, 4, Access::float_store},
                           {660, 8, Access::float_store},   {662, 4, Access::float_store},
                           {716, 8, Access::float_store},   {780, 16, Access::float_load},
                           {781, 1, Access::float_load},    {812, 16, Access::float_load},
                           {813, 2, Access::float_load},    {844, 16, Access::float_load},
                           {855, 4, Access::float_load},    {876, 16, Access::float_load},
                           {887, 4, Access::float_load},    {908, 16, Access::float_store},
                           {909, 1, Access::float_store},   {918, 2, Access::float_store},
                           {940, 16, Access::float_store},  {941, 2, Access::float_store},
                           {972, 16, Access::float_store},  {983, 4, Access::float_store},
                           {1004, 16, Access::float_store}, {1014, 1, Access::float_store}});

const Access *find_access(std::span<const Access> accesses, unsigned code) {
  const auto found = std::ranges::find(accesses, code, &Access::code);
  return found == accesses.end() ? nullptr : &*found;
}

class Decoder : public Steps {
 public:
  Decoder(const CodeSource &code, std::uint32_t encoding, Address address)
      : Steps(encoding, address), code_(code) {}

  void decode() {
    const unsigned opcode = bits(31, 26);
    // r2 counts as a constant, so what saves, restores or sets it does nothing.
    const bool is_about_table = opcode == 14 || opcode == 15 || opcode == 58 || opcode == 62;
    if (is_about_table && bits(25, 21) == table_pointer) return;
    switch (opcode) {
    case 0: add(Kind::trap); return;
    case 1: return prefixed();
    case 4:
      clobber(bits(5, 2) == 0b1100 || bits(10, 8) == 0b110 ? rt() : Operand{}).sets_flags = true;
      return;
    case 7: return compute(multiply, rt(), ra(), constant(immediate()));
    case 8: return compute(subtract, rt(), constant(immediate()), ra());
    case 10: return comparison(constant(bits(15, 0)), true);
    case 11: return comparison(constant(immediate()), false);
    case 12:
    case 13:
      compute(Operation::add, rt(), ra(), constant(immediate()));
      return record(rt(), opcode == 13);
    case 14:
      return bits(20, 16) == 0 ? move(rt(), constant(immediate()))
                               : load_address(rt(), place(immediate()));
    case 15: return load_address(rt(), place(immediate() << 16U));
    case 16: return conditional(constant(here + (immediate() & ~ones(2))), Kind::jump);
    case 17: clobber(in_register(arguments[0])).sets_flags = true; return;
    case 18: return transfer(constant(global_entry(here + 4 * signed_bits(25, 2))), Kind::jump);
    case 19: return control();
    case 20:
    case 21:
    case 23:
    case 30: return rotation(opcode);
    case 31: return extended();
    default: return opcode >= 24 && opcode <= 29 ? logic(opcode) : displaced(opcode);
    }
  }

 private:
  Operand rt(unsigned size = 8) const { return in_register(bits(25, 21), size); }
  Operand ra(unsigned size = 8) const { return in_register(bits(20, 16), size); }
  Operand rb(unsigned size = 8) const { return in_register(bits(15, 11), size); }
  std::uint64_t immediate() const { return signed_bits(15, 0); }

  // As a base, r0 stands for 0.
  Operand place(std::uint64_t offset, Register base, Register index) const {
    Operand sum = in_memory(no_register, offset);
    for (const Register reg : {base == 0 ? no_register : base, index}) {
      const auto table = reg == table_pointer ? table_at(code_, here) : std::nullopt;
      if (table) {
        sum.value += *table;
      } else if (reg == thread_pointer) {
        sum.thread_relative = true;
      } else if (reg != no_register) {
        (sum.base == no_register ? sum.base : sum.index) = reg;
      }
    }
    return sum;
  }
  Operand place(std::uint64_t offset) const { return place(offset, bits(20, 16), no_register); }
  Operand indexed() const { return place(0, bits(20, 16), bits(15, 11)); }

  // Calls within a module skip the setting of r2.
  Address global_entry(Address destination) const {
    const Address entry = destination - global_entry_size;
    return table_set_by(code_.code_word(entry).value_or(0),
                        code_.code_word(entry + width).value_or(0), entry)
               ? entry
               : destination;
  }

  void record(const Operand &result, bool records) {
    if (records) compare(Operation::compare, result, constant(0));
  }

  void comparison(const Operand &right, bool is_unsigned) {
    Instruction &step = compare(Operation::compare, ra(bit(21) ? 8 : 4), right);
    step.flag_set = static_cast<std::uint8_t>(bits(25, 23));
    step.is_unsigned = is_unsigned;
  }

  static Condition condition_of(unsigned flag) {
    constexpr std::array conditions{Condition::less, Condition::greater, Condition::equal,
                                    Condition::other};
    return conditions[flag % 4];
  }

  void transfer(const Operand &destination, Kind kind) {
    if (bit(0)) return call(destination, callee_saved | only(stack_pointer));
    add(kind, Operation::other, destination);
  }

  void conditional(const Operand &destination, Kind kind) {
    const bool counts = !bit(23);
    const bool is_direct = destination.kind == Operand::Kind::constant;
    // This is how code gets its own address.
    if (is_direct && bit(0)) return move(in_register(power_link), constant(here + width));
    if (bit(25) && !counts) return transfer(destination, kind);
    const Condition if_set = counts ? Condition::other : condition_of(bits(20, 16));
    // An indirect one is a branch around the rest.
    const Address skipped = is_direct ? destination.value : here + width;
    branch(skipped, bit(24) == is_direct ? if_set : opposite(if_set)).flag_set =
        static_cast<std::uint8_t>(bits(20, 18));
    if (!is_direct) transfer(destination, kind);
  }

  void control() {
    constexpr unsigned synchronises = 150;
    if (bits(10, 1) == 16) return conditional(in_register(power_link), Kind::ret);
    if (bits(10, 1) == 528) return conditional(in_register(power_counter), Kind::jump);
    if (bits(10, 1) != synchronises) clobber(bits(5, 1) == 2 ? rt() : Operand{}).sets_flags = true;
  }

  void logic(unsigned opcode) {
    constexpr std::array operations{bit_or, bit_xor, bit_and};
    const std::uint64_t value = std::uint64_t{bits(15, 0)} << (opcode % 2 * 16);
    const Operation operation = operations[(opcode - 24) / 2];
    if (value == 0 && operation != bit_and && ra().base == rt().base) return;
    compute(operation, ra(), rt(), constant(value));
    record(ra(), operation == bit_and);
  }

  void rotation(unsigned opcode) {
    const unsigned amount = bits(1, 1) << 5U | bits(15, 11);
    const unsigned edge = bits(5, 5) << 5U | bits(10, 6);
    if (opcode == 21 && bits(10, 6) <= bits(5, 1)) {
      rotate_and_mask(ra(4), rt(4), bits(15, 11), ones(32 - bits(10, 6)) & ~ones(31 - bits(5, 1)));
    } else if (opcode == 30 && bits(4, 2) < 3) {
      const std::array masks{ones(64 - edge), ~ones(63 - edge), ones(64 - edge) & ~ones(amount)};
      rotate_and_mask(ra(), rt(), amount, masks[bits(4, 2)]);
    } else {
      clobber(ra());
    }
    record(ra(), bit(0));
  }

  void access(const Access &kind, Operand at, bool updates, const Operand &reg) {
    const Operand sum = at;
    at.size = kind.size;
    if (kind.form == Access::store || kind.form == Access::float_store) {
      move(at, kind.form == Access::store ? in_register(reg.base, kind.size) : Operand{});
    } else {
      move(kind.form == Access::float_load ? Operand{} : reg, at, kind.form == Access::signed_load);
    }
    if (updates) load_address(ra(), sum);
  }

  void displaced(unsigned opcode) {
    const Operand aligned = place(immediate() & ~ones(2));
    if (const Access *kind = find_access(displaced_accesses, opcode & ~1U))
      return access(*kind, place(immediate()), opcode % 2 != 0, rt());
    switch (opcode) {
    case 6:
      return access({0, 32, bit(0) ? Access::float_store : Access::float_load},
                    place(immediate() & ~ones(4)), false, {});
    case 57: return access({0, 8, Access::float_load}, aligned, false, {});
    case 58:
      return access(bit(1) ? Access{0, 4, Access::signed_load} : Access{0, 8, Access::load},
                    aligned, bit(0), rt());
    case 61:
      if (bits(1, 0) != 1) return access({0, 8, Access::float_store}, aligned, false, {});
      return access({0, 16, bit(2) ? Access::float_store : Access::float_load},
                    place(immediate() & ~ones(4)), false, {});
    case 62: return access({0, 8, Access::store}, aligned, bit(0), rt());
    default: clobber().sets_flags = true;
    }
  }

  // Power10's eight-byte forms, which can count from their own address.
  void prefixed() {
    length = 2 * width;
    const Steps suffix(code_.code_word(here + width).value_or(0), here);
    const std::uint64_t offset = signed_bits(17, 0) << 16U | suffix.bits(15, 0);
    const Operand at = bit(20) ? in_memory(no_register, here + offset)
                               : place(offset, suffix.bits(20, 16), no_register);
    const Operand reg = in_register(suffix.bits(25, 21));
    const unsigned opcode = suffix.bits(31, 26);
    constexpr auto long_accesses = std::to_array<Access>(
        {{41, 4, Access::signed_load}, {57, 8, Access::load}, {61, 8, Access::store}});
    if (bits(25, 24) == 2 && opcode == 14) return load_address(reg, at);
    const Access *kind = bits(25, 24) == 2   ? find_access(displaced_accesses, opcode)
                         : bits(25, 24) == 0 ? find_access(long_accesses, opcode)
                                             : nullptr;
    if (kind != nullptr) access(*kind, at, false, reg);
  }

  void extended() {
    const unsigned code = bits(10, 1);
    if (const Access *kind = find_access(indexed_accesses, code & ~32U))
      return access(*kind, indexed(), (code & 32U) != 0, rt());
    if (const Access *kind = find_access(opaque_accesses, code))
      return access(*kind, indexed(), false, {});
    // In lxvl, stxvl and their left-justified forms, RB holds a length of up to 16.
    if (const unsigned plain = code & ~32U; plain == 269 || plain == 397)
      return access({0, 16, plain == 269 ? Access::float_load : Access::float_store}, place(0),
                    false, {});
    if (code == 532 || code == 534 || code == 790) {
      const std::uint8_t size = code == 532 ? 8 : code == 534 ? 4 : 2;
      access({0, size, Access::float_load}, indexed(), false, {});
      clobber(rt());
      return;
    }
    // The opcode map keeps like instructions in one column.
    switch (code % 32) {
    case 0:
      if (code <= 32) return comparison(rb(bit(21) ? 8 : 4), code == 32);
      clobber(rt()).sets_flags = true;
      return;
    case 4:
      if (bits(25, 21) == 31) add(Kind::trap);
      return;
    case 8:
    case 9:
    case 10:
    case 11: return arithmetic(code % 512);
    case 15:
      return select(rt(), condition_of(bits(10, 6)), bits(10, 8),
                    bits(20, 16) == 0 ? constant(0) : ra(), rb());
    case 16: clobber().sets_flags = true; return;
    case 19: return special_register(code);
    case 20:
    case 22: return reservation(code);
    case 24:
    case 26:
    case 27:
    case 28: return bitwise(code);
    default: return;
    }
  }

  void arithmetic(unsigned code) {
    switch (code) {
    case 266:
      if (bits(20, 16) != 0) {
        load_address(rt(), indexed());
      } else {
        compute(Operation::add, rt(), ra(), rb());
      }
      break;
    case 40: compute(subtract, rt(), rb(), ra()); break;
    case 104: compute(subtract, rt(), constant(0), ra()); break;
    case 233:
    case 235: compute(multiply, rt(), ra(), rb()); break;
    case 457:
    case 489: compute(quotient, rt(), ra(), rb()); break;
    case 459:
    case 491: compute(quotient, rt(4), ra(4), rb(4)); break;
    default: clobber(rt());
    }
    record(rt(), bit(0));
  }

  void bitwise(unsigned code) {
    const bool is_copy = rt().base == rb().base;
    switch (code) {
    case 444:
      // Moving a register to itself sets the thread's priority, as a spinning thread does.
      if (is_copy && ra().base == rt().base && !bit(0)) {
        add(Kind::other, pause);
      } else if (is_copy) {
        move(ra(), rt());
      } else {
        compute(bit_or, ra(), rt(), rb());
      }
      break;
    case 28: compute(bit_and, ra(), rt(), rb()); break;
    case 316: compute(bit_xor, ra(), rt(), rb()); break;
    case 986: move(ra(), rt(4), true); break;
    case 922: move(ra(), rt(2), true); break;
    case 954: move(ra(), rt(1), true); break;
    case 824: compute(shift_right_signed, ra(4), rt(4), constant(bits(15, 11))); break;
    case 826:
    case 827:
      compute(shift_right_signed, ra(), rt(), constant(bits(1, 1) << 5U | bits(15, 11)));
      break;
    default: clobber(ra());
    }
    record(ra(), bit(0));
  }

  void special_register(unsigned code) {
    const Operand special = bits(20, 11) == 8 << 5U   ? in_register(power_link)
                            : bits(20, 11) == 9 << 5U ? in_register(power_counter)
                                                      : Operand{};
    switch (code) {
    case 339: return move(rt(), special);
    case 467: return move(special, rt());
    case 19:
    case 371:
    case 755: clobber(rt()); return;
    case 51:
    case 115:
    case 307: clobber(ra()); return;
    default: return;
    }
  }

  void reservation(unsigned code) {
    Operand at = indexed();
    at.size = code == 84 || code == 214 ? 8 : code == 20 || code == 150 ? 4 : 1;
    if (code % 32 == 20) return code <= 116 ? atomic(at, false, rt()) : void(clobber(rt()));
    if (!bit(0)) return;
    atomic(at, true, {});
    clobber().sets_flags = true;
  }

  const CodeSource &code_;
};

std::optional<Instruction> decode(const CodeSource &code, Address address) {
  const Address start = address - address % Steps::width;
  const auto word = code.code_word(start);
  if (!word) return std::nullopt;
  Decoder decoder(code, *word, start);
  decoder.decode();
  return decoder.at(address);
}

std::size_t find_likely_call(std::span<const std::uint8_t> bytes) {
  return find_word(bytes, 0xfc000002, 0x48000000);
}

// A jump to the resolver, which starts by getting its own address.
bool is_unbound(const CodeSource &code, Address address) {
  constexpr std::uint32_t branch_to_next_and_link = 0x429f0005;
  const auto jump = decode(code, address);
  return jump && jump->kind == Kind::jump && jump->first.kind == Operand::Kind::constant &&
         (code.code_word(jump->first.value + 4) == branch_to_next_and_link ||
          code.code_word(jump->first.value + 8) == branch_to_next_and_link);
}

}  // namespace

const InstructionSet ppc64le{
    .width = Steps::width,
    .stack_pointer = stack_pointer,
    .frame_pointer = 31,
    .link_register = power_link,
    .result = 3,
    .arguments = arguments,
    .stack_arguments = 96,
    .callee_saved = callee_saved,
    .red_zone = 288,
    .loader = "ld64.so.2",
    .decode = decode,
    .find_likely_call = find_likely_call,
    .is_unbound = is_unbound,
};

}  // namespace isa
