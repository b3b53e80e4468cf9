// The DWARF stack machine, as far as call frame information uses it.
#pragma once

#include <elfutils/libdw.h>

#include <span>

#include "corefile/architecture.h"
#include "corefile/memory.h"

namespace corefile {

struct ExpressionContext {
  const Memory &memory;
  const Registers &registers;
  std::optional<Address> frame_address;  // The CFA, once it is known.
};

// What the operations leave on top of the stack.
std::optional<std::uint64_t> evaluate(std::span<const Dwarf_Op> operations,
                                      const ExpressionContext &context);

// The word that a location description names: in memory, in a register, or computed.
std::optional<std::uint64_t> evaluate_location(std::span<const Dwarf_Op> operations,
                                               const ExpressionContext &context);

}  // namespace corefile
