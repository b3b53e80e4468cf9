// A GPU core in the form that libompd's callbacks serve. Contexts are made only for the threads
// that are asked about.
#pragma once

#include <unordered_map>

#include "bridge/debuggee.h"
#include "corefile/cuda/gpu_core.h"

namespace inspector {

class GpuDebuggee {
 public:
  explicit GpuDebuggee(const corefile::cuda::GpuCore &core);
  GpuDebuggee(const GpuDebuggee &) = delete;
  GpuDebuggee &operator=(const GpuDebuggee &) = delete;

  const corefile::cuda::Grid &grid_of(const corefile::cuda::Lane &lane) const {
    return core_.grids()[core_.blocks()[lane.block].grid];
  }
  ompd_cudathread_coord_t coordinates_of(const corefile::cuda::Lane &lane) const;
  // A warp that waits can show the barrier itself, or the instruction after it.
  bool is_at_barrier(const corefile::cuda::Lane &lane) const;
  // Symbols are looked up in the module of this grid's kernel.
  void select(const corefile::cuda::Grid &grid) { grid_ = &grid; }

  ThreadContext *find(const ompd_cudathread_coord_t &coordinates);
  ompdx_stack_t stack_of(const ThreadContext &thread) const;
  std::optional<ompd_address_t> symbol(std::string_view name) const;
  std::optional<ompdx_function_t> function_at(corefile::Address address) const;
  bool read(const ThreadContext *thread, const ompd_address_t &place,
            std::span<std::byte> out) const;

 private:
  struct Known {
    ThreadContext context;
    std::vector<ompdx_frame_t> frames;
  };

  const corefile::cuda::Cubin *kernel_module() const {
    return grid_ != nullptr ? core_.cubin_at(*grid_, {grid_->row.entry}) : nullptr;
  }

  const corefile::cuda::GpuCore &core_;
  const corefile::cuda::Grid *grid_ = nullptr;
  std::map<std::pair<const corefile::cuda::Grid *, corefile::cuda::Dim3>,
           std::span<const corefile::cuda::Lane>>
      blocks_;
  std::unordered_map<const corefile::cuda::Lane *, Known> threads_;
};

}  // namespace inspector
