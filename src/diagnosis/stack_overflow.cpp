// A thread that needed more stack than it has.
#include <array>
#include <bit>

#include "diagnosis/rules.h"

namespace inspector {
namespace {

constexpr std::uint64_t mebibyte = 1U << 20U;
// Fewer calls of one function than this are no recursion worth the name.
constexpr std::size_t deep_recursion = 16;

std::string describe_stack(const Overflow &overflow) {
  const std::string stack =
      std::array{"The process's own stack", "This worker's stack", "This thread's stack"}.at(
          static_cast<std::size_t>(overflow.stack));
  if (!overflow.size)
    return stack + " could not grow to the " + size_words(overflow.needed) + " that it needs.";
  return stack + " has " + size_words(*overflow.size) +
         (overflow.skipped_guard ? ", and it needs at least " + size_words(overflow.needed) + '.'
                                 : ", and is full.");
}

std::string remedy(const Overflow &overflow, bool is_recursion, bool in_team, bool is_body) {
  // What the thread had come to need when it stopped is only a lower bound.
  const std::uint64_t wanted =
      std::bit_ceil(std::min(overflow.needed / mebibyte + 1, mebibyte) * (is_recursion ? 4 : 2));
  const std::string size =
      wanted >= 1024 ? std::to_string(wanted / 1024) + 'G' : std::to_string(wanted) + 'M';
  const std::string limit = "'ulimit -s " + std::to_string(wanted * 1024) + '\'';
  // The rest of the team runs the same code, on the other kind of stack.
  constexpr std::uint64_t usual_limit = 8 * mebibyte;
  std::string setting = "create the thread with a stack of " + size + " or more, which " + limit +
                        " makes the default";
  if (overflow.stack == Overflow::Stack::worker) {
    setting = "set OMP_STACKSIZE=" + size + " or more";
    if (overflow.needed > usual_limit / 2)
      setting += ", and run " + limit + " for the initial thread";
  } else if (overflow.stack == Overflow::Stack::process) {
    setting = "run " + limit + " or more first" +
              (in_team ? ", and set OMP_STACKSIZE=" + size + " for the workers" : "");
  }
  if (is_recursion) return "Check that the recursion ends. If it does, " + setting + '.';
  return capitalised(setting) + ". Or else allocate the large variables on the heap" +
         (is_body ? "; private and reduction copies of arrays are on the stack too." : ".");
}

}  // namespace

void find_stack_overflows(const Case &input, Findings &findings) {
  const Narrator &narrator = input.narrator;
  for (const Overflow &overflow : input.snapshot.overflows) {
    const Thread &thread = *input.snapshot.find_thread(overflow.tid);
    Finding finding("stack_overflow", Severity::error, true);
    finding.title = "Stack overflow" + narrator.in(thread.place);
    const bool is_recursion =
        overflow.repeats >= deep_recursion && overflow.largest_size < overflow.needed / 2;
    finding.details = {narrator.setting(thread), describe_stack(overflow)};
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
    const bool in_team = thread.openmp && thread.openmp->region &&
                         input.snapshot.regions[*thread.openmp->region].active_level > 0;
    finding.advice = remedy(overflow, is_recursion, in_team, culprit.construct.has_value());
    findings.push_back(std::move(finding));
  }
}

}  // namespace inspector
