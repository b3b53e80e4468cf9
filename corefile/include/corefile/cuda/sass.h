// The few machine instructions that a diagnosis needs, in the 16-byte encoding of Volta and later.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace corefile::cuda {

struct Instruction {
  static constexpr std::uint64_t size = 16;

  // Of global or generic memory, at a pair of registers plus a constant.
  struct Access {
    unsigned base = 0;
    std::int64_t offset = 0;
    bool writes = false;
  };

  std::array<std::uint64_t, 2> words{};

  unsigned opcode() const { return words[0] & 0x1ffU; }
  bool is_barrier() const { return opcode() == 0x11d; }

  std::optional<Access> access() const {
    const bool reads = opcode() == 0x180 || opcode() == 0x181;
    const bool writes = opcode() == 0x185 || opcode() == 0x186 || opcode() == 0x18a ||
                        opcode() == 0x18e || opcode() == 0x1a8;
    // Without a descriptor, the field that would name one adds a uniform register instead.
    constexpr std::uint64_t described_pair = 0xc001000;
    const bool has_descriptor = (words[1] & described_pair) == described_pair;
    const unsigned base = words[0] >> 24U & 0xffU;
    if ((!reads && !writes) || !has_descriptor || base == 0xff) return std::nullopt;
    return Access{base, static_cast<std::int64_t>(words[0]) >> 40, writes};
  }

  // Nearly every instruction has its result in this field, which is up to four registers wide.
  bool may_change(unsigned pair) const {
    const unsigned result = words[0] >> 16U & 0xffU;
    const bool is_store = opcode() == 0x185 || opcode() == 0x186;
    const bool is_flow = (opcode() & 0x1e0U) == 0x140;
    return !is_store && !is_flow && result <= pair + 1 && pair < result + 4;
  }
};

}  // namespace corefile::cuda
