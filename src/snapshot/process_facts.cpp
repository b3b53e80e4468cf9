#include "snapshot/process_facts.h"

#include <charconv>
#include <csignal>
#include <cstring>

namespace inspector {
namespace {

std::optional<int> read_rank(const corefile::Process &process) {
  const std::vector<std::string> environment = process.environment();
  // Slurm's comes last: under mpirun it numbers the launcher's daemons, not the ranks.
  for (const std::string_view prefix :
       {"OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "SLURM_PROCID="}) {
    for (const std::string_view entry : environment) {
      if (!entry.starts_with(prefix)) continue;
      int rank = 0;
      const auto [end, error] = std::from_chars(entry.begin() + prefix.size(), entry.end(), rank);
      if (error == std::errc{} && end == entry.end() && rank >= 0) return rank;
    }
  }
  return std::nullopt;
}

struct SignalCode {
  int signal;  // 0 for any.
  int code;
  const char *name;
  const char *cause;
};

#define CODE(signal, code, cause) \
  SignalCode { signal, code, #code, cause }
constexpr std::array signal_codes{
    CODE(SIGSEGV, SEGV_MAPERR, "nothing is mapped there"),
    CODE(SIGSEGV, SEGV_ACCERR, "the mapping does not permit the access"),
    CODE(SIGSEGV, SI_KERNEL, "a wild pointer, a misaligned vector, or no stack left for a handler"),
    CODE(SIGBUS, BUS_ADRALN, "misaligned access"),
    CODE(SIGBUS, BUS_ADRERR, "the file that is mapped there has no such page"),
    CODE(SIGFPE, FPE_INTDIV, "integer division by zero or overflow"),
    CODE(SIGFPE, FPE_FLTDIV, "floating-point division by zero"),
    CODE(SIGFPE, FPE_FLTOVF, "floating-point overflow"),
    CODE(SIGFPE, FPE_FLTUND, "floating-point underflow"),
    CODE(SIGFPE, FPE_FLTRES, "inexact floating-point result"),
    CODE(SIGFPE, FPE_FLTINV, "invalid floating-point operation"),
    CODE(SIGILL, ILL_ILLOPN, "a trap, or an instruction that the processor lacks"),
    CODE(0, SI_USER, ""),
    CODE(0, SI_TKILL, ""),
    CODE(0, SI_QUEUE, ""),
    CODE(0, SI_KERNEL, ""),
};
#undef CODE

}  // namespace

ProcessFacts read_process_facts(const corefile::Process &process) {
  const corefile::Module *executable = process.executable();
  return {process.core().notes().pid, executable != nullptr ? executable->path : "",
          std::string(process.architecture().name), read_rank(process)};
}

std::optional<Crash> read_crash(const corefile::Process &process) {
  const corefile::Notes &notes = process.core().notes();
  if (!notes.signal) return std::nullopt;
  const corefile::Signal &signal = *notes.signal;

  Crash crash;
  const char *abbreviation = sigabbrev_np(signal.number);
  const char *description = sigdescr_np(signal.number);
  crash.signal = "SIG" + (abbreviation != nullptr ? abbreviation : std::to_string(signal.number));
  crash.description = description != nullptr ? description : crash.signal;
  crash.signal_number = signal.number;
  crash.tid = signal.thread;
  crash.address = signal.fault_address;
  crash.sender_pid = signal.sender_pid;

  const auto *code = std::ranges::find_if(signal_codes, [&](const SignalCode &entry) {
    return (entry.signal == 0 || entry.signal == signal.number) && entry.code == signal.code;
  });
  if (code != signal_codes.end()) {
    crash.code = code->name;
    crash.cause = code->cause;
  }
  const bool sent = signal.code.value_or(SI_KERNEL) <= SI_USER;
  crash.external =
      sent ? signal.sender_pid != notes.pid : signal.number == SIGQUIT || signal.number == SIGXCPU;
  return crash;
}

}  // namespace inspector
