// Finds each fault, also where a handler has caught it and the kernel's own account is lost.
#include <csignal>

#include "corefile/demangle.h"
#include "corefile/ranges.h"
#include "snapshot/evidence.h"
#include "snapshot/process_facts.h"
#include "text/phrases.h"

namespace inspector {
namespace {

using corefile::Operation;

// Linux maps nothing below this, so an address here is a null pointer plus an offset.
constexpr std::uint64_t null_area = 65536;

bool is_fault_signal(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
         signal == SIGTRAP;
}

bool is_canonical(Address address) {
  return (address.value + (std::uint64_t{1} << 47U)) >> 48U == 0;
}

std::string float_words(int code) {
  switch (code) {
  case FPE_FLTDIV: return "division by zero";
  case FPE_FLTOVF: return "overflow";
  case FPE_FLTUND: return "underflow";
  case FPE_FLTRES: return "inexact result";
  case FPE_FLTINV: return "invalid operation";
  default: return "";
  }
}

// What the kernel said of one signal, as far as that has survived.
struct Account {
  int signal = 0;
  int code = 0;
  std::optional<Address> address;
  bool from_processor = false;
};

class Classifier {
 public:
  Classifier(const corefile::Process &process, const Account &account, Fault &fault)
      : process_(process), account_(account), fault_(fault) {}

  // False if nothing shows that the instruction faulted.
  bool classify(Address pc, const std::optional<Operation> &operation) {
    const corefile::Processor *processor = process_.architecture().processor;
    if (!process_.is_code(pc)) {
      fault_.address = pc;
      return is(Fault::Cause::wild_jump, SIGSEGV);
    }
    if (operation && operation->traps) return is(Fault::Cause::trap, SIGILL);
    if (operation && operation->divides_by_zero) return is(Fault::Cause::integer_division, SIGFPE);
    switch (account_.signal) {
    case SIGFPE:
      fault_.detail = float_words(account_.code);
      if (fault_.detail.empty() &&
          (account_.code == FPE_INTDIV ||
           (operation && operation->name.ends_with("div") && !operation->name.starts_with('f')))) {
        fault_.detail = operation ? "overflow" : "by zero or overflow";
        return is(Fault::Cause::integer_division, SIGFPE);
      }
      return (account_.from_processor || account_.code > 0) &&
             is(Fault::Cause::floating_point, SIGFPE);
    case SIGILL:
      if (operation)
        fault_.detail = operation->name +
                        (operation->extension.empty() ? "" : " (" + operation->extension + ')');
      return account_.from_processor && is(Fault::Cause::illegal_instruction, SIGILL);
    // A debugger has taken its breakpoint out again.
    case SIGTRAP:
      return account_.from_processor && processor != nullptr &&
             ((operation && operation->may_trap) || processor->follows_breakpoint(process_, pc)) &&
             is(Fault::Cause::trap, SIGTRAP);
    default: return classify_access(operation.value_or(Operation{}));
    }
  }

 private:
  bool is(Fault::Cause cause, int signal) {
    fault_.cause = cause;
    fault_.signal = signal_name(account_.signal != 0 ? account_.signal : signal);
    return true;
  }

  bool classify_access(const Operation &operation) {
    for (const Operation::Access &access : operation.accesses) {
      const Address last = access.address + (std::max(access.size, 1U) - 1);
      const bool is_stated =
          account_.address && *account_.address - access.address < std::max(access.size, 1U);
      const Address address = is_stated ? *account_.address
                              : cause_at(access.address, access.writes) == Fault::Cause::unknown
                                  ? last
                                  : access.address;
      Fault::Cause cause = cause_at(address, access.writes);
      if (access.needs_alignment && access.address.value % std::max(access.size, 1U) != 0 &&
          cause != Fault::Cause::wild_pointer && !is_stated) {
        fault_.detail =
            operation.name + ", which needs a multiple of " + std::to_string(access.size);
        cause = Fault::Cause::misaligned;
      }
      // Without a word from the kernel, a stack that has yet to grow would pass for unmapped
      // memory.
      const bool is_sure = is_stated || cause == Fault::Cause::wild_pointer ||
                           cause == Fault::Cause::misaligned ||
                           (account_.signal != 0 && !account_.address);
      if (cause == Fault::Cause::unknown || !is_sure) continue;
      fault_.address = cause == Fault::Cause::misaligned ? access.address : address;
      fault_.writes = access.writes;
      return is(cause, cause == Fault::Cause::past_end_of_file ? SIGBUS : SIGSEGV);
    }
    if (operation.destination && !is_canonical(*operation.destination)) {
      fault_.address = operation.destination;
      return is(Fault::Cause::wild_jump, SIGSEGV);
    }
    fault_.address = account_.address;
    return account_.from_processor &&
           is(fault_.address ? cause_at(*fault_.address, account_.code == SEGV_ACCERR)
                             : Fault::Cause::unknown,
              SIGSEGV);
  }

  Fault::Cause cause_at(Address address, bool writes) const {
    if (!is_canonical(address) && process_.core().segment_at(address) == nullptr)
      return Fault::Cause::wild_pointer;
    if (address.value < null_area) return Fault::Cause::null_pointer;
    const corefile::CoreFile &core = process_.core();
    const bool is_file = corefile::find_containing(core.notes().mappings, address) != nullptr;
    if (account_.signal == SIGBUS)
      return is_file ? Fault::Cause::past_end_of_file : Fault::Cause::unknown;
    const corefile::CoreFile::Segment *segment = core.segment_at(address);
    // gcore leaves out mappings that cannot be read, and files that have not changed.
    const bool may_be_bus_error = is_file && account_.signal == 0 && address == account_.address;
    if (segment == nullptr && is_file)
      return writes ? Fault::Cause::read_only : Fault::Cause::unknown;
    if (segment == nullptr)
      return account_.code == SEGV_ACCERR ? Fault::Cause::forbidden : Fault::Cause::unmapped;
    if (!segment->readable) return Fault::Cause::forbidden;
    if (writes && !segment->writable) return Fault::Cause::read_only;
    return may_be_bus_error ? Fault::Cause::past_end_of_file : Fault::Cause::unknown;
  }

  const corefile::Process &process_;
  const Account &account_;
  Fault &fault_;
};

std::string surroundings(const corefile::Process &process, const Fault &fault) {
  constexpr std::uint64_t nearby = 4096;
  const Address address = *fault.address;
  if (const auto *mapping = corefile::find_containing(process.core().notes().mappings, address);
      mapping != nullptr && fault.cause != Fault::Cause::forbidden) {
    const corefile::Module *module = process.module_at(address);
    const auto symbol = module != nullptr ? module->variable_at(address) : std::nullopt;
    return "in " + (symbol ? corefile::source_name(symbol->name) + " of " : "") +
           base_name(std::string(mapping->path));
  }
  const auto *before = process.core().segment_at(address - nearby);
  if (before == nullptr || !before->writable || before->range.contains(address)) return "";
  const std::uint64_t distance = address - before->range.end();
  return (distance == 0 ? "just" : counted(distance, "byte")) + " past the end of a mapping";
}

void locate(Sources &sources, const Thread &thread, Fault &fault) {
  const auto frames = std::span(sources.context_of(thread).stack.frames).subspan(fault.depth);
  fault.is_in_handler = std::ranges::any_of(frames, &corefile::StackFrame::signal_trampoline);
  if (fault.depth == 0) fault.place = thread.place;
  bool is_in_library = true;
  for (const corefile::StackFrame &frame : frames) {
    const FrameId id = sources.stacks.place_at(frame);
    const Frame &found = sources.snapshot.frames[id];
    is_in_library = is_in_library && !found.in_program();
    if (is_in_library && !found.module.empty() &&
        (!found.symbol.empty() || fault.library_call.empty()))
      fault.library_call = found.symbol.empty() ? base_name(found.module) : found.location.function;
    if (!found.in_user_source()) continue;
    if (!fault.place) fault.place = id;
    break;
  }
}

// Without the kernel's word, a thread that has just made a system call has raised the signal
// itself.
bool is_from_processor(const corefile::Process &process, const ThreadContext &context,
                       const corefile::Signal &signal) {
  const corefile::Processor *processor = process.architecture().processor;
  if (signal.code || processor == nullptr) return signal.code.value_or(SI_KERNEL) > 0;
  return !processor->is_system_call(process,
                                    context.stack.frames.front().pc - processor->system_call_size);
}

// Of the signal that ended the process.
Account last_account(Sources &sources, const ThreadContext &context, const corefile::Signal &last) {
  if (is_from_processor(sources.process(), context, last))
    return {last.number, last.code.value_or(0), last.fault_address, true};
  // A handler that raises the signal again and returns brings the thread back to its fault.
  const corefile::Processor *processor = sources.process().architecture().processor;
  const int code = last.number == SIGFPE && processor != nullptr
                       ? processor->float_exception(context.thread->float_registers)
                       : 0;
  return {last.number, code, std::nullopt,
          last.number == SIGILL && sources.is_in_program(context.stack.frames.front())};
}

// Of a signal whose handler is still running. `raised_again` is 0 unless that has passed it on.
Account caught_account(const corefile::SignalContext &saved, int raised_again) {
  const bool is_confirmed =
      raised_again != 0 && saved.stated_signal == raised_again && saved.stated_code > 0;
  return {saved.trap_signal != 0 ? saved.trap_signal : raised_again,
          is_confirmed ? saved.stated_code : 0, saved.page_fault,
          saved.trap_signal != 0 || (is_confirmed && raised_again != SIGSEGV)};
}

void read_fault(Sources &sources, Thread &thread) {
  const corefile::Process &process = sources.process();
  const corefile::Processor *processor = process.architecture().processor;
  const ThreadContext &context = sources.context_of(thread);
  const auto &frames = context.stack.frames;
  const corefile::Signal last = process.core().notes().signal.value_or(corefile::Signal{});
  const bool took_signal = last.thread == thread.tid && is_fault_signal(last.number) &&
                           !sources.snapshot.crash->external;
  const bool from_processor = took_signal && is_from_processor(process, context, last);

  std::vector<Fault> faults;
  for (std::size_t depth = 0; depth < frames.size(); ++depth) {
    if (!frames[depth].interrupted) continue;
    const auto saved = depth > 0 && processor != nullptr
                           ? processor->signal_context(process, frames[depth - 1].pc,
                                                       frames[depth - 1].stack_pointer)
                           : std::nullopt;
    if (depth == 0 ? !took_signal : !saved) continue;
    const Account account =
        saved ? caught_account(*saved, took_signal && !from_processor ? last.number : 0)
              : last_account(sources, context, last);
    Fault fault;
    const auto registers = sources.debuggee.unwinder()
                               .registers_at(context.stack, depth)
                               .value_or(corefile::Registers{});
    const auto operation =
        processor != nullptr
            ? processor->operation_at(process, registers, context.thread->thread_pointer)
            : std::nullopt;
    if (!Classifier(process, account, fault).classify(frames[depth].pc, operation)) continue;
    fault.tid = thread.tid;
    fault.depth = depth;
    if (operation) fault.stack_pointer = operation->stack_pointer;
    locate(sources, thread, fault);
    fault.was_caught = depth > 0 || !from_processor;
    if (fault.address && fault.detail.empty()) fault.detail = surroundings(process, fault);
    faults.push_back(std::move(fault));
  }
  sources.snapshot.faults.insert(sources.snapshot.faults.end(), faults.rbegin(), faults.rend());
}

}  // namespace

void read_faults(Sources &sources) {
  Snapshot &snapshot = sources.snapshot;
  for (Thread &thread : snapshot.threads) {
    const std::size_t first = snapshot.faults.size();
    read_fault(sources, thread);
    if (snapshot.crash && snapshot.crash->tid == thread.tid &&
        snapshot.crash->signal_number == SIGTRAP && snapshot.faults.size() == first &&
        !snapshot.crash->sender_pid)
      snapshot.crash->external = true;
    if (snapshot.faults.size() == first || !snapshot.faults.back().was_caught) continue;
    // The thread is shown where the fault was, and not in the handler.
    const Fault &fault = snapshot.faults[first];
    if (fault.place) thread.place = fault.place;
    if (snapshot.crash && snapshot.crash->tid == fault.tid &&
        snapshot.crash->signal == fault.signal)
      snapshot.crash->address = fault.address;
  }
  std::ranges::stable_partition(snapshot.faults, [&](const Fault &fault) {
    return snapshot.crash && fault.tid == snapshot.crash->tid;
  });
}

}  // namespace inspector
