#pragma once

#include "corefile/architecture.h"

namespace corefile {

extern const Processor x86_64;
extern const Processor aarch64;
extern const Processor ppc64le;

// Lets instructions be decoded from a process.
class MemoryCode final : public isa::CodeSource {
 public:
  explicit MemoryCode(const Memory &memory) : memory_(memory) {}

  bool read_bytes(isa::Address address, std::span<std::byte> out) const override {
    return memory_.read({address}, out);
  }

 private:
  const Memory &memory_;
};

// For processors whose every access to memory is in the steps that `isa` gives.
std::optional<Operation> load_or_store_at(const isa::InstructionSet &instructions,
                                          const Memory &memory, const Registers &registers,
                                          Address thread_pointer);

}  // namespace corefile
