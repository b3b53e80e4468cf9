#include "bridge/gpu_debuggee.h"

#include <algorithm>

namespace inspector {
namespace {

using namespace corefile::cuda;

ompd_dim3_t widened(const Dim3 &index) { return {index[0], index[1], index[2]}; }

Dim3 narrowed(const ompd_dim3_t &index) {
  return {static_cast<std::uint32_t>(index.x), static_cast<std::uint32_t>(index.y),
          static_cast<std::uint32_t>(index.z)};
}

}  // namespace

GpuDebuggee::GpuDebuggee(const GpuCore &core) : core_(core) {
  for (const std::span<const Lane> lanes : core.lanes_by_block())
    blocks_[{&grid_of(lanes.front()), core.blocks()[lanes.front().block].index}] = lanes;
}

ompd_cudathread_coord_t GpuDebuggee::coordinates_of(const Lane &lane) const {
  const Grid &grid = grid_of(lane);
  const DeviceRow &device = core_.devices()[grid.device].row;
  return {device.id,
          grid.row.context,
          device.lanes,
          grid.row.id,
          widened(grid.row.blocks),
          widened(grid.row.threads),
          widened(core_.blocks()[lane.block].index),
          widened(lane.index)};
}

bool GpuDebuggee::is_at_barrier(const Lane &lane) const {
  return std::ranges::any_of(
      std::array{lane.pc, lane.pc - Instruction::size}, [&](corefile::Address address) {
        return core_.instruction_at(grid_of(lane), address).value_or(Instruction{}).is_barrier();
      });
}

ThreadContext *GpuDebuggee::find(const ompd_cudathread_coord_t &coordinates) {
  const auto block = grid_->row.id == coordinates.gridId
                         ? blocks_.find({grid_, narrowed(coordinates.blockIdx)})
                         : blocks_.end();
  if (block == blocks_.end()) return nullptr;
  const Dim3 index = narrowed(coordinates.threadIdx);
  const auto lane = std::ranges::lower_bound(
      block->second, std::tuple(index[2], index[1], index[0]), {},
      [](const Lane &other) { return std::tuple(other.index[2], other.index[1], other.index[0]); });
  if (lane == block->second.end() || lane->index != index) return nullptr;
  const auto [entry, is_new] = threads_.try_emplace(&*lane);
  if (is_new) {
    entry->second.context = {nullptr, nullptr, {}, this, &*lane};
    entry->second.frames = {{lane->pc.value, 0, 1}};
    for (const corefile::Address address : core_.return_addresses(*lane))
      entry->second.frames.push_back({address.value, 0, 0});
    // The grid says which kernel it is even if the rest of the stack is lost.
    if (entry->second.frames.size() <= lane->call_depth)
      entry->second.frames.push_back({grid_->row.entry + 1, 0, 0});
  }
  return &entry->second.context;
}

ompdx_stack_t GpuDebuggee::stack_of(const ThreadContext &thread) const {
  const std::vector<ompdx_frame_t> &frames = threads_.at(thread.lane).frames;
  return {frames.data(), frames.size(), frames.back().pc != grid_->row.entry + 1 ? 1 : 0};
}

std::optional<ompd_address_t> GpuDebuggee::symbol(std::string_view name) const {
  const Cubin *module = kernel_module();
  const Cubin::Symbol *found = module != nullptr ? module->symbol_named(name) : nullptr;
  if (found == nullptr) return std::nullopt;
  return ompd_address_t{
      found->is_shared ? OMPD_SEGMENT_CUDA_PTX_SHARED : OMPD_SEGMENT_CUDA_PTX_GLOBAL,
      found->range.start.value};
}

std::optional<ompdx_function_t> GpuDebuggee::function_at(corefile::Address address) const {
  const Cubin *cubin = grid_ != nullptr ? core_.cubin_at(*grid_, address) : nullptr;
  const Cubin::Symbol *function = cubin != nullptr ? cubin->function_at(address) : nullptr;
  if (function == nullptr) return std::nullopt;
  return ompdx_function_t{function->range.start.value,
                          function->range.size,
                          function->name.empty() ? nullptr : function->name.data(),
                          grid_->row.module,
                          0,
                          0};
}

bool GpuDebuggee::read(const ThreadContext *thread, const ompd_address_t &place,
                       std::span<std::byte> out) const {
  const Space space = place.segment == OMPD_SEGMENT_CUDA_PTX_SHARED  ? Space::shared
                      : place.segment == OMPD_SEGMENT_CUDA_PTX_LOCAL ? Space::local
                      : place.segment == OMPD_SEGMENT_CUDA_PTX_PARAM ? Space::parameter
                                                                     : Space::global;
  corefile::Bytes bytes =
      core_.memory(space, {place.address}, thread != nullptr ? thread->lane : nullptr);
  // A kernel's description is constant, so a dump without memory still has it in the module.
  const Cubin *module = bytes.empty() && space == Space::global ? kernel_module() : nullptr;
  for (const Cubin::Symbol &symbol :
       module != nullptr ? std::span(module->symbols()) : std::span<const Cubin::Symbol>{}) {
    if (symbol.range.contains({place.address}) &&
        (symbol.name.ends_with("_kernel_environment") || symbol.name.ends_with("_exec_mode")))
      bytes = corefile::slice(symbol.initial, place.address - symbol.range.start.value);
  }
  if (bytes.size() < out.size()) return false;
  std::ranges::copy(bytes.first(out.size()), out.begin());
  return true;
}

}  // namespace inspector
