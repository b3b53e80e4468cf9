#include <elf.h>

#include "corefile/architecture.h"

namespace corefile {
namespace {

// DWARF's numbering, from the System V AMD64 ABI.
enum Register : unsigned {
  rax,
  rdx,
  rcx,
  rbx,
  rsi,
  rdi,
  rbp,
  rsp,
  r8,
  r9,
  r10,
  r11,
  r12,
  r13,
  r14,
  r15,
  rip,
  other
};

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

}  // namespace

const Architecture x86_64{
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .stack_pointer = rsp,
    .program_counter = rip,
    .callee_saved = 1U << rbx | 1U << rbp | 1U << r12 | 1U << r13 | 1U << r14 | 1U << r15,
    .system_call = 0x050f,
    .thread_vector = 8,
    .tls_module_relocation = R_X86_64_DTPMOD64,
    .tls_offset_relocation = R_X86_64_TPOFF64,
    .read_registers = read_registers,
};

}  // namespace corefile
