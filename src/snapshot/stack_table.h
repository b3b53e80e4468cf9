// Fills in a snapshot's frames and stacks: each distinct address is resolved once, and each
// distinct stack is stored once.
#pragma once

#include <map>

#include "corefile/unwinder.h"
#include "snapshot/openmp_reader.h"
#include "snapshot/snapshot.h"

namespace inspector {

class StackTable {
 public:
  StackTable(const corefile::Process &process, const OpenMpCode &code, Snapshot &snapshot)
      : process_(process), code_(code), snapshot_(snapshot) {}

  StackId add(const corefile::CallStack &stack);
  // The frame that best says where a thread is, among the innermost `depth`.
  std::optional<FrameId> place(const corefile::CallStack &stack, std::size_t depth);

 private:
  // The frames at one address: its inlined calls, and last the function itself.
  struct Expansion {
    FrameId first;
    FrameId end;
  };

  Expansion expand(const corefile::StackFrame &frame);
  void append_frames(const corefile::StackFrame &frame);
  void name_inner_bodies(std::span<const FrameId> frames);

  const corefile::Process &process_;
  const OpenMpCode &code_;
  Snapshot &snapshot_;
  std::unordered_map<std::uint64_t, Expansion> expansions_;
  std::map<std::pair<StackEnd, std::vector<FrameId>>, StackId> stacks_;
};

}  // namespace inspector
