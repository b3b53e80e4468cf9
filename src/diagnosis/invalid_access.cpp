// An instruction that the processor refused.
#include <algorithm>
#include <set>

#include "diagnosis/rules.h"
#include "text/devices.h"

namespace inspector {
namespace {

struct Wording {
  std::string title;
  std::string detail;
  std::string advice;
};

Wording word(const Fault &fault) {
  const std::string access = !fault.writes ? "access" : *fault.writes ? "write" : "read";
  const std::string touch = capitalised(access) + (access == "read" ? " of " : " to ");
  const std::string address = fault.address ? hex(fault.address->value) : "";
  const std::string where =
      "The " + access + " was at " + address + (fault.detail.empty() ? "" : ", " + fault.detail);
  const std::string check_index =
      "Check the indices and pointers on this line; -fsanitize=address or -fcheck=bounds can find "
      "where they went wrong.";
  switch (fault.cause) {
  case Fault::Cause::null_pointer:
    return {"Null pointer " + access, where + '.',
            "Check where the pointer is set. One that is private starts out undefined in a region, "
            "unless it is firstprivate."};
  case Fault::Cause::unmapped:
    return {touch + "unmapped memory", where + ", where nothing is mapped.", check_index};
  case Fault::Cause::wild_pointer:
    return {capitalised(access) + " through a wild pointer", where + ", which is no valid address.",
            "The pointer or index was overwritten, freed or never set. " + check_index};
  case Fault::Cause::forbidden:
    return {touch + "protected memory", where + ", in a page that permits no access.", check_index};
  case Fault::Cause::read_only:
    return {"Write to read-only memory", where + '.',
            "Do not write to a constant, a string literal, or an argument that was given one."};
  case Fault::Cause::misaligned:
    return {"Misaligned " + access,
            "The " + access + " at " + address + " was by " + fault.detail + '.',
            "Align the data, or remove the cast or the aligned clause that promises more than is "
            "true."};
  case Fault::Cause::past_end_of_file:
    return {
        "Bus error", where + ", which has no such page.",
        "The mapped file is shorter than its mapping, was truncated, or is on a full file system."};
  case Fault::Cause::wild_jump:
    return {fault.address == Address{} ? "Call through a null pointer" : "Jump to a wild address",
            "There is no code at " + address + '.',
            "Check the function pointer or the object, and look for an overrun of a local array or "
            "a library that was unloaded."};
  case Fault::Cause::integer_division:
    return {"Integer division " + (fault.detail.empty() ? "by zero" : fault.detail), "",
            "Check the divisor."};
  case Fault::Cause::floating_point:
    return {"Floating-point " + (fault.detail.empty() ? "exception" : fault.detail), "",
            "Check the operands. The program has asked for such exceptions to trap."};
  case Fault::Cause::trap:
    return {"Trap instruction", "",
            "The compiler puts one at __builtin_trap, at a failed check, and where it has proved "
            "the behaviour undefined."};
  case Fault::Cause::illegal_instruction:
    return {"Illegal instruction",
            fault.detail.empty() ? "" : "The processor refused " + fault.detail + '.',
            "Build for the processor that runs the program: -march=native on another machine is "
            "the usual cause."};
  case Fault::Cause::unknown: break;
  }
  return {"Invalid access", fault.address ? where + '.' : "The kernel gave no address.",
          check_index};
}

void add_mapped_neighbour(const Snapshot &snapshot, const Fault &fault, Finding &finding) {
  for (const Device &device : snapshot.devices) {
    const bool runs_kernel = device.kind == "host" &&
                             std::ranges::count(device.kernels, fault.tid, &Kernel::host_tid) != 0;
    const std::string words =
        runs_kernel && fault.address ? against_mappings(device, *fault.address) : "";
    if (!words.empty()) finding.details.push_back("It was in a target region" + words + '.');
  }
}

}  // namespace

void find_invalid_accesses(const Case &input, Findings &findings) {
  const Snapshot &snapshot = input.snapshot;
  std::set<ThreadId> explained;
  for (const Overflow &overflow : snapshot.overflows) {
    if (overflow.caused_fault) explained.insert(overflow.tid);
  }
  for (const Fault &fault : snapshot.faults) {
    const Thread &thread = *snapshot.find_thread(fault.tid);
    if (explained.erase(fault.tid) != 0 || thread.has_lost_runtime) continue;
    const auto [title, detail, advice] = word(fault);
    Finding finding("invalid_access", Severity::error, true);
    Thread then = thread;
    then.place = fault.place ? fault.place : thread.place;
    finding.title = title + input.narrator.in(then.place) + " (" + fault.signal + ')';
    finding.details = {input.narrator.setting(thread)};
    if (!fault.library_call.empty())
      finding.details.push_back("It happened inside " + fault.library_call + '.');
    if (!detail.empty()) finding.details.push_back(detail);
    add_mapped_neighbour(snapshot, fault, finding);
    if (fault.was_caught) finding.details.emplace_back("A signal handler caught this fault first.");
    if (fault.is_in_handler) finding.details.emplace_back("It happened in a signal handler.");
    input.narrator.involve(finding, {&then});
    const bool is_lock_call =
        fault.library_call.ends_with("_lock") &&
        (fault.library_call.starts_with("omp_") || fault.library_call.starts_with("__kmpc_"));
    finding.advice = is_lock_call ? "Check that the lock was initialised with omp_init_lock, and "
                                    "has not been destroyed, copied or overwritten."
                                  : advice;
    findings.push_back(std::move(finding));
  }
}

}  // namespace inspector
