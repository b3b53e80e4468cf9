#include <elf.h>

#include <csignal>

#include "corefile/architecture.h"
#include "x86_64_code.h"

namespace corefile {
namespace {

using enum x86::Register;

// The order of the kernel's user_regs_struct, up to fs_base.
constexpr std::array kernel_order{r15, r14, r13, r12, rbp,   rbx, r11,   r10,   r9,  r8,   rax,
                                  rcx, rdx, rsi, rdi, other, rip, other, other, rsp, other};

bool read_registers(Bytes block, Thread &thread) {
  const auto words = value_at<std::array<std::uint64_t, kernel_order.size() + 1>>(block);
  if (!words) return false;
  for (std::size_t slot = 0; slot < kernel_order.size(); ++slot) {
    if (kernel_order[slot] != other) thread.registers.set(kernel_order[slot], (*words)[slot]);
  }
  thread.thread_pointer = {words->back()};
  return true;
}

// The note has the layout of FXSAVE.
Bytes float_register(Bytes note, std::uint64_t number) {
  constexpr std::uint64_t xmm0 = 17;
  constexpr std::uint64_t count = 16;
  return number - xmm0 < count ? slice(note, 160 + 16 * (number - xmm0), 16) : Bytes{};
}

int float_exception(Bytes note) {
  const auto control = value_at<std::uint32_t>(note, 24).value_or(0);
  const std::uint32_t raised = control & ~(control >> 7U);
  for (const auto &[bits, code] : {std::pair(0x01U, FPE_FLTINV),
                                   {0x04U, FPE_FLTDIV},
                                   {0x08U, FPE_FLTOVF},
                                   {0x12U, FPE_FLTUND},
                                   {0x20U, FPE_FLTRES}}) {
    if ((raised & bits) != 0) return code;
  }
  return 0;
}

std::optional<SignalContext> signal_context(const Memory &memory, Address stack_pointer) {
  // The kernel's ucontext, and the start of the siginfo after it.
  struct Saved {
    std::array<std::uint64_t, 23> before;
    std::uint64_t segments, error, trap, mask;
    Address cr2;
    std::array<std::uint64_t, 10> after;
    std::int32_t signal, error_number, code;
  };
  constexpr std::uint64_t page_fault = 14;
  constexpr std::uint64_t user_code_segment = 0x33;
  const auto saved = memory.value<Saved>(stack_pointer);
  if (!saved || (saved->segments & 0xffffU) != user_code_segment) return std::nullopt;
  constexpr std::uint64_t invalid_opcode = 6;
  const bool is_arithmetic = saved->trap == 16 || saved->trap == 19;
  const int trap_signal = is_arithmetic ? SIGFPE : saved->trap == invalid_opcode ? SIGILL : 0;
  return SignalContext{saved->trap == page_fault ? std::optional(saved->cr2) : std::nullopt,
                       trap_signal, saved->signal, saved->code};
}

}  // namespace

const Architecture x86_64{
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .stack_pointer = rsp,
    .program_counter = rip,
    .callee_saved = 1U << rbx | 1U << rbp | 1U << r12 | 1U << r13 | 1U << r14 | 1U << r15,
    .system_call = 0x050f,
    .breakpoint = 0xcc,
    .thread_vector = 8,
    .tls_module_relocation = R_X86_64_DTPMOD64,
    .tls_offset_relocation = R_X86_64_TPOFF64,
    .read_registers = read_registers,

    .system_call_arguments = {rdi, rsi, rdx, r10},
    .float_register = float_register,
    .float_exception = float_exception,
    .operation_at = x86::operation_at,
    .returned_constant = x86::returned_constant,
    .signal_context = signal_context,
};

}  // namespace corefile
