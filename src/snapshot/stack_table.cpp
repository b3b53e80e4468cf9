#include "snapshot/stack_table.h"

#include "snapshot/fortran_directive.h"
#include "snapshot/outlined.h"
#include "snapshot/recursion.h"

namespace inspector {
namespace {

using Owner = Frame::Owner;

constexpr std::size_t unfolded_recursion_limit = 256;

std::optional<Construct> construct_of(const corefile::SourceFrame &source,
                                      const Directives::Directive *live) {
  if (live != nullptr) return Construct{live->kind, live->location.file, live->location.line};
  switch (classify_outlined(source.symbol)) {
  case Outlined::construct:
    return Construct{Construct::Kind::unknown, source.origin.file, source.origin.line};
  case Outlined::task:
    return Construct{Construct::Kind::task, source.origin.file, source.origin.line};
  case Outlined::inner_body: return Construct{};
  case Outlined::no: break;
  }
  return std::nullopt;
}

}  // namespace

void StackTable::append_frames(const corefile::StackFrame &frame) {
  Frame common;
  common.pc = frame.pc;
  common.signal_trampoline = frame.signal_trampoline;
  common.provenance = frame.inferred ? Provenance::inferred : Provenance::read;
  const corefile::Module *module = process_.module_at(frame.instruction());
  if (module == nullptr) {
    snapshot_.frames.push_back(common);
    return;
  }
  common.module = module->path;
  common.module_address = module->to_link(frame.pc).value;
  if (is_system_library(*module)) common.owner = Owner::system;
  if (code_.runtimes.contains(module)) common.owner = Owner::runtime;

  for (corefile::SourceFrame &source : module->source_frames(frame.instruction())) {
    Frame &added = snapshot_.frames.emplace_back(common);
    const corefile::Function function =
        source.inlined ? corefile::Function{} : module->function_at(frame.instruction());
    // gfortran adds a C main that calls the user's program unit.
    const bool is_launcher = function.symbol == "main" && is_fortran_file(source.at.file);
    if (is_launcher || function.range.contains(process_.entry_point())) added.owner = Owner::system;
    added.construct = construct_of(source, code_.directives.find(function.range.start));
    added.location = {std::move(source.function), std::move(source.at.file), source.at.line};
    added.symbol = std::move(source.symbol);
    added.inlined = source.inlined;
  }
}

StackTable::Expansion StackTable::expand(const corefile::StackFrame &frame) {
  // The top bits of an address in user space are free for the flags that tell frames apart.
  const std::uint64_t key = frame.pc.value ^ std::uint64_t{frame.interrupted} << 62U ^
                            std::uint64_t{frame.inferred} << 61U;
  const auto [entry, is_new] = expansions_.try_emplace(key);
  if (is_new) {
    entry->second.first = static_cast<FrameId>(snapshot_.frames.size());
    append_frames(frame);
    entry->second.end = static_cast<FrameId>(snapshot_.frames.size());
  }
  return entry->second;
}

// Clang makes two functions of one construct, and only the outer one says which.
void StackTable::name_inner_bodies(std::span<const FrameId> frames) {
  for (std::size_t index = 0; index + 1 < frames.size(); ++index) {
    Frame &inner = snapshot_.frames[frames[index]];
    const Frame &outer = snapshot_.frames[frames[index + 1]];
    if (!inner.construct || !outer.construct) continue;
    if (inner.inlined || classify_outlined(inner.symbol) == Outlined::inner_body) {
      inner.construct = outer.construct;
      if (!outer.location.function.empty()) inner.location.function = outer.location.function;
    }
  }
}

StackId StackTable::add(const corefile::CallStack &stack) {
  std::vector<FrameId> frames;
  for (const corefile::StackFrame &frame : stack.frames) {
    const Expansion expansion = expand(frame);
    for (FrameId id = expansion.first; id < expansion.end; ++id) frames.push_back(id);
  }
  const auto [entry, is_new] =
      stacks_.try_emplace({stack.end, std::move(frames)}, snapshot_.stacks.size());
  if (is_new) {
    name_inner_bodies(entry->first.second);
    snapshot_.stacks.push_back(fold_recursion(entry->first.second, unfolded_recursion_limit));
    snapshot_.stacks.back().end = stack.end;
  }
  return entry->second;
}

std::optional<FrameId> StackTable::place(const corefile::CallStack &stack, std::size_t depth) {
  std::optional<FrameId> in_header;
  std::optional<FrameId> library_call;  // For a body that ended in a tail call.
  bool in_runtime = false;
  for (const corefile::StackFrame &frame :
       std::span(stack.frames).first(std::min(depth, stack.frames.size()))) {
    const Expansion expansion = expand(frame);
    for (FrameId id = expansion.first; id < expansion.end; ++id) {
      const Frame &candidate = snapshot_.frames[id];
      in_runtime = in_runtime || candidate.owner == Owner::runtime;
      if (candidate.owner == Owner::system && !in_runtime && !candidate.symbol.empty())
        library_call = id;
      if (candidate.in_user_source()) return id;
      if (candidate.in_program() && !in_header) in_header = id;
    }
  }
  if (in_header) return in_header;
  return depth < stack.frames.size() && !in_runtime ? library_call : std::nullopt;
}

}  // namespace inspector
