// A thread that ended the process on purpose.
#include <algorithm>

#include "diagnosis/rules.h"

namespace inspector {
namespace {

using Cause = Abort::Cause;

bool mentions(const std::string &text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string::npos; });
}

// glibc's message starts with the program, file, line and function, which the report has anyway.
void word_assertion(const Abort &abort, Finding &finding) {
  finding.kind = "assertion_failed";
  finding.title = "Assertion failed";
  const std::size_t start = abort.message.find(": Assertion `");
  if (!abort.message.empty())
    finding.details.push_back(abort.message.substr(start == std::string::npos ? 0 : start + 2));
  finding.advice = "Find out why the condition is false; --locals shows the variables.";
}

void word_exception(const Snapshot &snapshot, const Thread &thread, const Abort &abort,
                    Finding &finding) {
  const bool in_task = !task_words(snapshot, thread).empty();
  const bool in_construct = in_task || (thread.openmp && thread.openmp->region &&
                                        snapshot.regions[*thread.openmp->region].level > 0);
  finding.kind = in_construct ? "exception_escaped_region" : "uncaught_exception";
  finding.title = in_construct ? "Exception " + abort.exception_type + " escaped from " +
                                     (in_task ? "a task" : "a parallel region")
                               : "Uncaught exception " + abort.exception_type;
  if (!abort.message.empty()) finding.details.push_back("Its message is: " + abort.message);
  if (const Frame *place = thread.place ? &snapshot.frames[*thread.place] : nullptr;
      place != nullptr && place->location.line == 0 && !place->location.file.empty())
    finding.details.push_back(
        "The call that threw it is unknown, since the stack was unwound." +
        (abort.possible_lines.size() > 1
             ? " It is on one of lines " + ranges_of(abort.possible_lines) + '.'
             : ""));
  finding.advice = in_construct ? "Catch it inside the construct, keep it in a std::exception_ptr, "
                                  "and throw it again afterwards."
                                : "Catch it, and check that it does not pass through a noexcept "
                                  "function or a destructor.";
}

void word_openmp(const Abort &abort, Finding &finding) {
  finding.title = "The OpenMP runtime gave up";
  if (!abort.message.empty()) finding.details.push_back(abort.message);
  if (mentions(abort.message,
               {"Thread creation", "resources for OMP thread", "stack size", "pthread_create"})) {
    finding.title = "The OpenMP runtime could not create a thread";
    finding.advice =
        "Lower OMP_NUM_THREADS or OMP_STACKSIZE, or raise the limits on memory and processes "
        "(ulimit -v, ulimit -u, the container's pids.max).";
  } else if (mentions(abort.message, {"already initialized"})) {
    finding.advice = "Link every part of the program against one shared runtime.";
  } else if (mentions(abort.message, {"Assertion failure"})) {
    finding.advice =
        "Look for an overrun with -fsanitize=address, and for a lock or construct that is misused.";
  } else {
    finding.advice = "The runtime has printed the reason on the program's standard error.";
  }
}

void word(const Snapshot &snapshot, const Thread &thread, const Abort &abort, Finding &finding) {
  switch (abort.cause) {
  case Cause::assertion: return word_assertion(abort, finding);
  case Cause::exception: return word_exception(snapshot, thread, abort, finding);
  case Cause::openmp: return word_openmp(abort, finding);
  case Cause::c_library:
    finding.title = "The C library aborted";
    finding.advice = mentions(abort.message, {"stack smashing", "buffer overflow"})
                         ? "Look for a write past the end of an array, with -fsanitize=address."
                         : "The heap was damaged earlier. Look for a double free or an overrun "
                           "with -fsanitize=address, and for a shared container or pointer that "
                           "threads change without a lock.";
    break;
  case Cause::terminate:
    finding.title = "The C++ library called std::terminate";
    finding.advice =
        "Look for a std::thread that is destroyed while joinable, or an object that is used while "
        "it is being destroyed.";
    break;
  case Cause::fortran:
    finding.title = "Fortran run-time error";
    finding.advice =
        "Check the indices, sizes and files on this line; --locals shows the variables.";
    break;
  case Cause::program:
    finding.kind = "program_abort";
    finding.title = "The program raised " + snapshot.crash->signal;
    finding.advice = "It may have printed the reason on its standard error.";
    break;
  }
  if (!abort.message.empty()) finding.details.push_back(abort.message);
}

void add(const Case &input, const Abort &abort, Findings &findings) {
  const Thread &thread = *input.snapshot.find_thread(abort.tid);
  Finding finding("runtime_abort", Severity::error, true);
  word(input.snapshot, thread, abort, finding);
  finding.title += (abort.cause == Cause::exception || abort.cause == Cause::openmp ? "," : "") +
                   input.narrator.in(thread.place);
  if (finding.title.back() == ',') finding.title.pop_back();
  finding.details.push_back(input.narrator.setting(thread));
  input.narrator.involve(finding, {&thread});
  findings.push_back(std::move(finding));
}

}  // namespace

void find_aborts(const Case &input, Findings &findings) {
  for (const Abort &abort : input.snapshot.aborts) {
    if (abort.cause != Cause::program) add(input, abort, findings);
  }
}

void find_program_abort(const Case &input, Findings &findings) {
  for (const Abort &abort : input.snapshot.aborts) {
    if (abort.cause == Cause::program) add(input, abort, findings);
  }
}

}  // namespace inspector
