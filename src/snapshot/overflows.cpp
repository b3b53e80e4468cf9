// Finds the threads that have run off the end of their stacks.
#include <elf.h>

#include <unordered_map>

#include "snapshot/evidence.h"

namespace inspector {
namespace {

using Segment = corefile::CoreFile::Segment;

// How far below the stack pointer code may reach: the red zone, and stack probes.
constexpr std::uint64_t probe_reach = 32768;

void describe_frames(Sources &sources, std::span<const corefile::StackFrame> frames,
                     Address pointer, Overflow &overflow) {
  std::unordered_map<Address, std::size_t> calls;
  std::size_t largest = 0;
  std::size_t commonest = 0;
  for (std::size_t depth = 0; depth < frames.size(); ++depth) {
    ++calls[frames[depth].pc];
    const Address low = depth == 0 ? pointer : frames[depth].stack_pointer;
    const std::uint64_t size =
        depth + 1 < frames.size() ? frames[depth + 1].stack_pointer - low : 0;
    if (size > overflow.largest_size && size <= overflow.needed) {
      overflow.largest_size = size;
      largest = depth;
    }
  }
  // A recursion through tasks has as many frames of the runtime, and one function may call itself
  // from several places.
  std::unordered_map<std::string, std::size_t> by_function;
  for (std::size_t depth = 0; depth < frames.size() && !calls.empty(); ++depth) {
    const auto count = calls.extract(frames[depth].pc);
    if (!count || count.mapped() == 1 || !sources.is_in_program(frames[depth])) continue;
    const std::size_t total = by_function[sources.frame_of(frames[depth]).symbol] += count.mapped();
    if (total > overflow.repeats) std::tie(overflow.repeats, commonest) = std::pair(total, depth);
  }
  overflow.largest_frame = sources.stacks.place_at(frames[largest]);
  overflow.commonest_frame = sources.stacks.place_at(frames[commonest]);
}

std::optional<Overflow> overflow_of(Sources &sources, const Thread &thread, const Fault *fault) {
  const corefile::CoreFile &core = sources.process().core();
  const ThreadContext &context = sources.context_of(thread);
  const auto frames = std::span(context.stack.frames).subspan(fault != nullptr ? fault->depth : 0);
  if (frames.empty()) return std::nullopt;
  const Address pointer = fault != nullptr && fault->stack_pointer ? *fault->stack_pointer
                                                                   : frames.front().stack_pointer;
  const Address arguments = core.notes().auxiliary_address(AT_RANDOM).value_or(Address{});
  // glibc puts a thread's own record at the top of its stack.
  const Address top = context.stack.end == StackEnd::complete        ? frames.back().stack_pointer
                      : sources.debuggee.is_initial(*context.thread) ? arguments
                                                                     : context.thread->record;
  const Segment *stack = core.segment_at(top);
  if (stack == nullptr) return std::nullopt;
  const Address low = stack->range.start;
  const bool hit_beyond = fault != nullptr && fault->address &&
                          fault->cause != Fault::Cause::wild_jump && *fault->address < low &&
                          *fault->address + probe_reach >= pointer;
  if (!hit_beyond && pointer >= low) return std::nullopt;

  // The process's stack grows when it is touched, and a handler or a coroutine has one elsewhere.
  const bool grows = stack->range.contains(arguments);
  const auto inside = std::ranges::find_if(frames, [&](const corefile::StackFrame &frame) {
    return frame.signal_trampoline || stack->range.contains(frame.stack_pointer);
  });
  const bool is_connected =
      inside != frames.end() ? !inside->signal_trampoline : low - pointer < probe_reach;
  if (!is_connected || (grows && !hit_beyond) ||
      (!grows && !stack->range.contains(context.thread->record)))
    return std::nullopt;

  Overflow overflow;
  overflow.tid = thread.tid;
  const bool is_worker = std::ranges::any_of(
      frames.last(std::min<std::size_t>(frames.size(), 3)), [&](const corefile::StackFrame &frame) {
        return sources.openmp.is_runtime_code(frame.instruction());
      });
  overflow.stack = grows                                                  ? Overflow::Stack::process
                   : is_worker || context.stack.end != StackEnd::complete ? Overflow::Stack::worker
                                                                          : Overflow::Stack::other;
  overflow.skipped_guard = pointer + probe_reach < low;
  overflow.caused_fault = hit_beyond;
  constexpr std::uint64_t page = 4096;
  const Address high =
      grows ? stack->range.end() : Address{(context.thread->record.value / page + 1) * page};
  // One large frame ends the process's stack before it has grown to its limit.
  if (!grows || !overflow.skipped_guard) overflow.size = high - low;
  overflow.needed = high - std::min(pointer, hit_beyond ? *fault->address : pointer);
  describe_frames(sources, frames, pointer, overflow);
  return overflow;
}

}  // namespace

void read_overflows(Sources &sources) {
  Snapshot &snapshot = sources.snapshot;
  std::unordered_map<ThreadId, const Fault *> first_faults;
  for (const Fault &fault : snapshot.faults) first_faults.emplace(fault.tid, &fault);
  for (const Thread &thread : snapshot.threads) {
    const auto fault = first_faults.find(thread.tid);
    if (const auto overflow =
            overflow_of(sources, thread, fault != first_faults.end() ? fault->second : nullptr))
      snapshot.overflows.push_back(*overflow);
  }
  std::ranges::stable_partition(snapshot.overflows, &Overflow::caused_fault);
}

}  // namespace inspector
