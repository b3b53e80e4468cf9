// What the rest of this layer needs to know about a processor and its Linux ABI.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "corefile/address.h"
#include "corefile/bytes.h"
#include "corefile/memory.h"

namespace corefile {

// General registers by DWARF number. Unwinding loses some, so each may be unknown.
class Registers {
 public:
  static constexpr unsigned capacity = 17;

  std::optional<std::uint64_t> get(std::uint64_t number) const {
    if (number >= capacity || (known_ >> number & 1U) == 0) return std::nullopt;
    return values_[number];
  }
  void set(unsigned number, std::optional<std::uint64_t> value) {
    values_[number] = value.value_or(0);
    known_ = value ? known_ | 1U << number : known_ & ~(1U << number);
  }
  void keep_only(std::uint32_t mask) { known_ &= mask; }

 private:
  std::array<std::uint64_t, capacity> values_{};
  std::uint32_t known_ = 0;
};

struct Thread {
  ThreadId id{};
  Registers registers;
  Address thread_pointer;
  Bytes float_registers;
};

// What the instruction that a thread is at would do.
struct Operation {
  struct Access {
    Address address;
    unsigned size = 0;
    bool writes = false;
    bool needs_alignment = false;
  };

  std::string name;
  std::string extension;  // Of the instruction set, such as "AVX512EVEX".
  std::vector<Access> accesses;
  std::optional<Address> destination;  // Of a jump, call or return that is not in the instruction.
  bool divides_by_zero = false;
  bool traps = false;
};

// What the kernel saved on the stack when it called a signal's handler.
struct SignalContext {
  // The processor's last fault in the thread, which is only this signal's if that was a fault.
  std::optional<Address> page_fault;
  int trap_signal = 0;  // If that was an arithmetic or instruction fault.
  // These are stale unless the handler asked for a siginfo_t.
  int stated_signal = 0;
  int stated_code = 0;
};

struct Architecture {
  std::string_view name;
  std::uint16_t elf_machine;
  unsigned stack_pointer;
  unsigned program_counter;
  std::uint32_t callee_saved;  // One bit per DWARF number.
  std::uint16_t system_call;   // The instruction's first two bytes.
  std::uint8_t breakpoint;
  // Offset from the thread pointer of the pointer to the dynamic thread vector.
  std::uint64_t thread_vector;
  std::uint32_t tls_module_relocation;
  std::uint32_t tls_offset_relocation;
  // Reads the register block of an NT_PRSTATUS note.
  bool (*read_registers)(Bytes block, Thread &thread);

  std::array<unsigned, 4> system_call_arguments;
  // A floating-point or vector register, by DWARF number, from an NT_FPREGSET note.
  Bytes (*float_register)(Bytes note, std::uint64_t number);
  // The si_code of the floating-point exception that is raised and not masked, or 0.
  int (*float_exception)(Bytes note);
  std::optional<Operation> (*operation_at)(const Memory &memory, const Registers &registers,
                                           Address thread_pointer);
  // The address that a function does nothing but return.
  std::optional<Address> (*returned_constant)(const Memory &memory, Address function);
  // From the stack pointer of a signal trampoline's frame.
  std::optional<SignalContext> (*signal_context)(const Memory &memory, Address stack_pointer);
};

extern const Architecture x86_64;

}  // namespace corefile
