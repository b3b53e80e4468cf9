// Lays out a CUDA core around a real cubin.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "corefile/cuda/format.h"

namespace synthetic {

struct LaneState {
  std::vector<std::uint64_t> stack;  // The program counter, then the return addresses.
  std::uint32_t exception = 0;
  // A pair of registers, and what it holds.
  unsigned pair = 0;
  std::uint64_t value = 0;
};

struct Launch {
  std::uint64_t entry = 0;
  std::uint32_t blocks = 1;
  corefile::cuda::Dim3 threads{};
  std::string shared;  // The same in each block.
  bool has_oldest_rows = false;
  // A lane without a stack has exited.
  std::function<LaneState(std::uint32_t block, std::uint32_t position)> lane;
};

// Gives each section an address, as the driver does when it loads a cubin.
std::string relocated(std::string cubin);
std::string dump_of(const std::string &image, const Launch &launch);

}  // namespace synthetic
