#include "model/recursion.h"

#include <algorithm>

namespace inspector {
namespace {

constexpr std::size_t cycle_length_limit = 128;

std::optional<Recursion> leading_cycle(std::span<const FrameId> frames, std::size_t longer_than) {
  if (frames.size() <= longer_than) return std::nullopt;
  for (std::size_t length = 1; length <= std::min(cycle_length_limit, frames.size() / 2);
       ++length) {
    const auto repeated =
        std::ranges::mismatch(frames.subspan(length), frames).in2 - frames.begin();
    const std::size_t count = static_cast<std::size_t>(repeated) / length + 1;
    if (count > 1 && count * length > longer_than) return Recursion{0, length, count};
  }
  return std::nullopt;
}

}  // namespace

Stack fold_recursion(std::span<const FrameId> frames, std::size_t longer_than) {
  Stack stack;
  while (!frames.empty()) {
    const Recursion cycle = leading_cycle(frames, longer_than).value_or(Recursion{0, 1, 1});
    if (cycle.count > 1)
      stack.recursions.push_back({stack.frames.size(), cycle.length, cycle.count});
    std::ranges::copy(frames.first(cycle.length), std::back_inserter(stack.frames));
    frames = frames.subspan(cycle.length * cycle.count);
  }
  return stack;
}

}  // namespace inspector
