#include "shrink/kept_memory.h"

#include "corefile/loader_list.h"
#include "snapshot/process_facts.h"

namespace inspector {
namespace {

using corefile::Process;
using corefile::RangeSet;

// No block from malloc fits in a gap of this size.
constexpr std::uint64_t harmless_gap = 23;
// Saved registers and arguments lie at the two ends of a frame, and its arrays between them.
constexpr std::uint64_t frame_end_size = 512;
constexpr std::uint64_t unexplored_stack_size = 32768;
constexpr std::uint64_t thread_record_size = 2560;

// The kernel puts the arguments and the environment above this, at the top of the first stack.
corefile::Range<Address> start_up_strings(const Process &process) {
  const Address start = process.core().notes().auxiliary_address(AT_RANDOM).value_or(Address{});
  const auto *stack = process.core().segment_at(start);
  return {start, stack != nullptr ? stack->range.end() - start : 0};
}

RangeSet for_debuggers(const Debuggee &debuggee) {
  const Process &process = debuggee.process();
  RangeSet kept;
  for (const ThreadContext *context : debuggee.threads()) {
    const auto &frames = context->stack.frames;
    for (const corefile::StackFrame &frame : frames) {
      const bool is_lost =
          &frame == &frames.back() && context->stack.end != corefile::StackEnd::complete;
      const auto *stack = process.core().segment_at(frame.stack_pointer);
      if (stack == nullptr) continue;
      const Address start =
          frame.stack_pointer - std::min(frame_end_size, frame.stack_pointer - stack->range.start);
      const std::uint64_t above =
          is_lost || frame.signal_trampoline ? unexplored_stack_size : frame_end_size;
      kept.add({start, std::min(frame.stack_pointer + above, stack->range.end()) - start});
    }
  }
  kept.remove(start_up_strings(process));

  const corefile::Module *program = process.executable();
  const auto headers = program == nullptr ? std::nullopt
                       : program->image   ? program->image->headers()
                                          : process.core().headers_at(program->range.start);
  const Elf64_Phdr *dynamic = headers ? headers->find(PT_DYNAMIC) : nullptr;
  if (dynamic == nullptr) return kept;
  const corefile::Range<Address> section{program->to_process({dynamic->p_vaddr}), dynamic->p_memsz};
  constexpr std::uint64_t public_part = 48;
  kept.add(section);
  kept.add({corefile::find_rendezvous(process, section), public_part});
  // Reading the list keeps its names.
  for (const corefile::LoadedObject &object : corefile::read_loader_list(process, section))
    kept.add({object.record, public_part});
  return kept;
}

// What libthread_db follows from glibc to each thread.
void add_thread_list(const Process &process, RangeSet &kept) {
  for (const corefile::Thread &thread : process.threads()) {
    const auto *stack = process.core().segment_at(thread.record);
    if (stack != nullptr)
      kept.add({thread.record, std::min(thread_record_size, stack->range.end() - thread.record)});
  }
  for (const char *name : {"_rtld_global", "__nptl_rtld_global"}) {
    if (const corefile::Module *module = process.defining_module(name)) {
      const corefile::Symbol symbol = *module->symbol_named(name);
      kept.add({module->to_process(symbol.range.start), symbol.range.size});
    }
  }
}

}  // namespace

RangeSet kept_memory(const Debuggee &debuggee) {
  constexpr std::size_t variable_limit = 1U << 17U;
  const Process &process = debuggee.process();
  RangeSet kept = for_debuggers(debuggee);
  add_thread_list(process, kept);
  for (const auto &[start, end] : process.core().reads())
    kept.add({start, end - start}, harmless_gap);
  for (const Address entry : process.environment()) {
    const std::string text = process.string(entry, variable_limit).value_or("");
    if (!is_reported_variable(text)) kept.remove({entry, text.size()});
  }
  return kept;
}

}  // namespace inspector
