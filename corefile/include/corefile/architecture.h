// What the rest of this layer needs to know about a processor and its Linux ABI.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "corefile/address.h"
#include "corefile/bytes.h"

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
};

struct Architecture {
  std::string_view name;
  std::uint16_t elf_machine;
  unsigned stack_pointer;
  unsigned program_counter;
  std::uint32_t callee_saved;  // One bit per DWARF number.
  std::uint16_t system_call;   // The instruction's first two bytes.
  // Offset from the thread pointer of the pointer to the dynamic thread vector.
  std::uint64_t thread_vector;
  std::uint32_t tls_module_relocation;
  std::uint32_t tls_offset_relocation;
  // Reads the register block of an NT_PRSTATUS note.
  bool (*read_registers)(Bytes block, Thread &thread);
};

extern const Architecture x86_64;

}  // namespace corefile
