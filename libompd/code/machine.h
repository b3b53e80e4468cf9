// Replays what a function has done on its way to where it now is. Memory and the registers that it
// has kept are read as they are now, which recovers the addresses that it passed to earlier calls.
#pragma once

#include <array>
#include <optional>

#include "support/target.h"

namespace ompd {

// The registers and stack slots whose present contents stand in for earlier ones.
struct Sources {
  std::uint32_t registers = 0;
  std::array<std::uint16_t, 3> slots{};  // 0 for none.

  static Sources slot(Address address) {
    return {0, {static_cast<std::uint16_t>(address / 4 | 0x8000U)}};
  }
  static Sources of(isa::Register reg) { return {static_cast<std::uint32_t>(isa::only(reg)), {}}; }
  Sources operator|(const Sources &other) const;
  bool overlaps(const Sources &other) const;
};

struct Replayed {
  std::uint64_t bits = 0;
  // If not 0, the value is this unknown plus `bits`.
  std::uint32_t unknown = 0;
  Sources assumes{};
  // It cannot have differed at the time, so it may decide a branch.
  bool is_exact = false;
  // It comes from the team's size or from memory outside the frame, which may have changed since.
  bool is_shared = false;

  bool known() const { return unknown == 0; }
  static Replayed exact(std::uint64_t bits) { return {bits, 0, {}, true}; }
};

// The frame as it is now. Without one, as for a function that has returned, nothing is assumed.
struct PresentFrame {
  Address low = 0;
  Address high = 0;
  std::array<std::optional<Address>, isa::register_count> registers{};

  bool contains(Address address) const { return low <= address && address < high; }
};

class Machine {
 public:
  Machine() = default;
  Machine(const Target &target, const PresentFrame &frame);

  // `lasting` has the registers that may stay unchanged from here to the frame's place. Returns
  // what was overwritten.
  Sources execute(const isa::Instruction &instruction, isa::RegisterSet lasting);
  // Whether a conditional instruction acts, if that is known.
  std::optional<bool> holds(const isa::Instruction &instruction) const;
  // Whether a branch on the thread's number is taken, if shared variables have kept their values.
  std::optional<bool> presumably_holds(const isa::Instruction &instruction) const;

  // The state in which a callee starts.
  Machine entering_call() const;
  void return_from_call(std::optional<Replayed> result);

  Replayed read(const isa::Operand &operand);
  // By its position in the call that is about to be made.
  Replayed argument(unsigned position) const;
  Replayed result() const { return registers_[set().result]; }
  // Equal for two states that decide branches alike.
  std::uint64_t decisions() const;

 private:
  struct Slot {
    Address address = 0;
    Replayed value;
  };

  const isa::InstructionSet &set() const { return target_->instructions(); }
  Replayed &stack_pointer() { return registers_[set().stack_pointer]; }
  Replayed fresh() { return {0, ++unknowns_}; }
  Replayed address_of(const isa::Operand &operand);
  Replayed load(const Replayed &address, unsigned size);
  Replayed compute(const isa::Instruction &instruction);
  Replayed arithmetic(const isa::Instruction &instruction, Replayed left, Replayed right);
  void divide(const isa::Instruction &instruction, Replayed &quotient, Replayed &remainder);
  void note_flags(const isa::Instruction &instruction, const Replayed &result);
  std::optional<bool> compared(const isa::Instruction &instruction) const;
  Sources store(const Replayed &address, const Replayed &value, unsigned size);
  void learn(const Replayed &value, std::uint64_t present, Sources assumes);
  const Slot *slot_at(Address address) const;

  const Target *target_ = nullptr;
  const PresentFrame *frame_ = nullptr;
  std::array<Replayed, isa::register_count> registers_{};
  std::array<Slot, 20> slots_{};
  std::uint8_t next_slot_ = 0;
  std::uint32_t unknowns_ = 0;
  // The two sides of the last comparison, if both were exact, or one exact and the other shared.
  enum class Flags : std::uint8_t { unknown, presumed, exact };
  Flags flags_ = Flags::unknown;
  std::uint8_t flag_set_ = 0;
  std::int64_t left_ = 0;
  std::int64_t right_ = 0;
};

}  // namespace ompd
