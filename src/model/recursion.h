#pragma once

#include <span>
#include <vector>

#include "model/snapshot.h"

namespace inspector {

// Keeps one round of each cycle that repeats over more than `longer_than` frames.
Stack fold_recursion(std::span<const FrameId> frames, std::size_t longer_than);

}  // namespace inspector
