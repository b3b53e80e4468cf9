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
#include "corefile/registers.h"
#include "isa/instruction_set.h"

namespace corefile {

struct Thread {
  ThreadId id{};
  Registers registers;
  Address thread_pointer;
  Address record;  // Its pthread_t.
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
  std::optional<Address> stack_pointer;  // Afterwards, if its access also moves that.
  bool divides_by_zero = false;
  bool traps = false;
  bool may_trap = false;  // If its condition holds.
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

// What is known only of the processors on which OpenMP's state is read.
struct Processor {
  const isa::InstructionSet &instructions;
  std::string_view cross_root;  // Where Debian's cross compilers keep its libraries.
  // The instructions, as far as they fill `system_call_size` bytes.
  std::array<std::uint32_t, 2> system_calls;
  unsigned system_call_size;
  std::array<unsigned, 4> system_call_arguments;
  std::optional<std::uint8_t> breakpoint;  // One that leaves the pc after itself.
  // Offset from the thread pointer of the pointer to the dynamic thread vector.
  std::uint64_t thread_vector;
  std::uint32_t tls_module_relocation;
  std::uint32_t tls_offset_relocation;
  std::uint32_t tls_descriptor_relocation;

  // A floating-point or vector register, by DWARF number, that holds a value of `size` bytes.
  Bytes (*float_register)(Bytes note, std::uint64_t number, std::uint64_t size);
  // The si_code of the floating-point exception that is raised and not masked, or 0.
  int (*float_exception)(Bytes note);
  std::optional<Operation> (*operation_at)(const Memory &memory, const Registers &registers,
                                           Address thread_pointer);
  // Both take the place of a frame that may be a signal trampoline's. The second is null if frame
  // information always describes those.
  std::optional<SignalContext> (*signal_context)(const Memory &memory, Address pc,
                                                 Address stack_pointer);
  std::optional<Registers> (*interrupted_registers)(const Memory &memory, Address pc,
                                                    Address stack_pointer);

  bool follows_breakpoint(const Memory &memory, Address pc) const;
  bool is_system_call(const Memory &memory, Address address) const;
  // The address that a function does nothing but return.
  std::optional<Address> returned_constant(const Memory &memory, Address function) const;
};

struct Architecture {
  // Registers that follow each other both in an NT_PRSTATUS note and by DWARF number.
  struct Run {
    std::uint8_t slot = 0;
    std::uint8_t number = 0;
    std::uint8_t count = 0;
  };
  enum class Signals { usual, of_alpha_and_sparc, of_mips, of_parisc };

  std::string_view name;
  std::uint16_t elf_machine = 0;
  unsigned word_size = 8;
  std::optional<bool> is_big_endian = std::nullopt;  // Only where that changes the ABI.
  std::array<Run, 17> runs{};
  unsigned register_size = word_size;
  unsigned stack_pointer = Registers::none;
  unsigned program_counter = Registers::own_pc;
  unsigned link_register = Registers::none;  // If there is none, a call pushes its return address.
  std::uint64_t callee_saved = 0;            // One bit per DWARF number.
  std::uint64_t frame_bias = 0;     // From the caller's stack pointer to the frame address.
  std::uint64_t return_offset = 0;  // From a saved return address to where it returns.
  std::uint64_t code_mask = UINT64_MAX;
  // Where each frame starts with a pointer to its caller's: the return address's offset in that.
  std::uint64_t chained_return_address = 0;
  Signals signals = Signals::usual;
  const Processor *processor = nullptr;

  // Reads the register block of an NT_PRSTATUS note.
  bool read_registers(Bytes block, Encoding encoding, Thread &thread) const;
  // The number that a signal has on x86-64; negated if it has none there.
  int usual_signal(int own_number) const;
};

// Of one that is not known, only the threads' ids and the signal are read.
const Architecture &find_architecture(std::uint16_t elf_machine, Encoding encoding);

}  // namespace corefile
