#pragma once

#include <array>
#include <cstdint>

namespace ompd {

// Remembers facts about code, which stay true while the target runs. It never allocates: an entry
// simply replaces the one that had its slot.
template <class Value, unsigned SlotBits>
class Cache {
 public:
  using Key = std::array<std::uint64_t, 2>;

  template <class Compute>
  Value get(const Key &key, Compute compute) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    Slot &slot = slots_[(key[0] * golden_ratio ^ key[1]) * golden_ratio >> (64 - SlotBits)];
    if (!slot.used || slot.key != key) slot = {key, compute(), true};
    return slot.value;
  }

 private:
  struct Slot {
    Key key{};
    Value value{};
    bool used = false;
  };
  std::array<Slot, std::size_t{1} << SlotBits> slots_{};
};

}  // namespace ompd
