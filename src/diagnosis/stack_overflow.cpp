// A thread that needed more stack than it has.
#include <bit>

#include "diagnosis/rules.h"

namespace inspector {
namespace {

constexpr std::uint64_t mebibyte = 1U << 20U;
// Fewer calls of one function than this are no recursion worth the name.
constexpr std::size_t deep_recursion = 16;

std::string remedy(const Overflow &overflow, bool is_recursion) {
  // What the thread had come to need when it stopped is only a lower bound.
  const std::uint64_t wanted =
      std::bit_ceil(std::min(overflow.needed / mebibyte + 1, mebibyte) * (is_recursion ? 4 : 2));
  const std::string size =
      wanted >= 1024 ? std::to_string(wanted / 1024) + 'G' : std::to_string(wanted) + 'M';
  const std::string limit = "'ulimit -s " + std::to_string(wanted * 1024) + '\'';
  const std::string setting =
      overflow.stack == Overflow::Stack::worker ? "set OMP_STACKSIZE=" + size + " or more"
      : overflow.stack == Overflow::Stack::process
          ? "run " + limit + " or more first (OMP_STACKSIZE sets only the workers' stacks)"
          : "create the thread with a stack of " + size + " or more, which " + limit +
                " makes the default";
  return is_recursion ? "Check that the recursion ends. If it does, " + setting + '.'
                      : capitalised(setting) + ", or move the large variables to the heap.";
}

}  // namespace

void find_stack_overflows(const Case &input, Findings &findings) {
  const Narrator &narrator = input.narrator;
  for (const Overflow &overflow : input.snapshot.overflows) {
    const Thread &thread = *input.snapshot.find_thread(overflow.tid);
    Finding finding("stack_overflow", Severity::error, true);
    finding.title = "Stack overflow" + narrator.in(thread.place);
    const std::string stack = overflow.stack == Overflow::Stack::worker ? "This worker's stack"
                              : overflow.stack == Overflow::Stack::process
                                  ? "The process's own stack"
                                  : "This thread's stack";
    const bool is_recursion =
        overflow.repeats >= deep_recursion && overflow.largest_size < overflow.needed / 2;
    finding.details = {narrator.setting(thread)};
    if (!overflow.size) {
      finding.details.push_back(stack + " could not grow to the " + size_words(overflow.needed) +
                                " that it needs.");
    } else {
      finding.details.push_back(
          stack + " has " + size_words(*overflow.size) +
          (overflow.skipped_guard ? ", and it needs at least " + size_words(overflow.needed) + '.'
                                  : ", and is full."));
    }
    const Frame &culprit =
        input.snapshot.frames[is_recursion ? overflow.commonest_frame : overflow.largest_frame];
    const std::string function = culprit.location.function.empty()
                                     ? "the function at " + place_words(culprit)
                                     : short_function(culprit.location.function);
    if (is_recursion) {
      finding.details.push_back("It holds " + std::to_string(overflow.repeats) +
                                " recursive calls of " + function + '.');
    } else if (overflow.largest_size != 0) {
      finding.details.push_back(
          "The frame of " + function + " takes " + (overflow.skipped_guard ? "" : "at least ") +
          size_words(overflow.largest_size) +
          (overflow.skipped_guard && overflow.size ? ", and jumped over the guard page." : "."));
    }
    if (!overflow.caused_fault)
      finding.details.emplace_back("It has been writing over whatever lies below its stack.");
    narrator.involve(finding, {&thread});
    narrator.add_place(finding, is_recursion ? overflow.commonest_frame : overflow.largest_frame,
                       false);
    finding.advice = remedy(overflow, is_recursion);
    findings.push_back(std::move(finding));
  }
}

}  // namespace inspector
