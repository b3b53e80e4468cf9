#include "arch/x86_64_code.h"

#include <Zydis/Zydis.h>

namespace corefile::x86 {
namespace {

struct Decoded {
  ZydisDecodedInstruction instruction{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
};

std::optional<Decoded> decode(const Memory &memory, Address pc) {
  std::array<std::byte, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  std::size_t size = 0;
  while (size < bytes.size() && memory.read(pc + size, std::span(bytes).subspan(size, 1))) ++size;
  ZydisDecoder decoder;
  Decoded decoded;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  const bool is_valid =
      size != 0 && ZydisDecoderDecodeFull(&decoder, bytes.data(), size, &decoded.instruction,
                                          decoded.operands.data()) == ZYAN_STATUS_SUCCESS;
  return is_valid ? std::optional(decoded) : std::nullopt;
}

std::optional<Address> effective_address(const ZydisDecodedOperand &operand,
                                         const Registers &registers, Address next,
                                         Address thread_pointer) {
  const auto value_of = [&](ZydisRegister reg) -> std::optional<std::uint64_t> {
    constexpr std::array by_encoding{rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi,
                                     r8,  r9,  r10, r11, r12, r13, r14, r15};
    if (reg == ZYDIS_REGISTER_NONE) return 0;
    if (reg == ZYDIS_REGISTER_RIP) return next.value;
    if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15) return std::nullopt;
    return registers.get(by_encoding[static_cast<std::size_t>(reg - ZYDIS_REGISTER_RAX)]);
  };
  const bool is_memory = operand.type == ZYDIS_OPERAND_TYPE_MEMORY;
  const auto base = value_of(
      is_memory ? operand.mem.base
                : ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value));
  const auto index = value_of(is_memory ? operand.mem.index : ZYDIS_REGISTER_NONE);
  if (!base || !index) return std::nullopt;
  if (!is_memory) return Address{*base};
  return (operand.mem.segment == ZYDIS_REGISTER_FS ? thread_pointer : Address{}) + *base +
         *index * operand.mem.scale + static_cast<std::uint64_t>(operand.mem.disp.value);
}

// The exception classes of Intel's manual say which vector instructions insist on alignment.
bool needs_alignment(const ZydisDecodedInstruction &instruction, unsigned size) {
  const std::string_view name = ZydisMnemonicGetString(instruction.mnemonic);
  const bool is_unaligned_form = name.starts_with("movu") || name == "movdqu" || name == "lddqu" ||
                                 name.ends_with("stri") || name.ends_with("strm");
  switch (instruction.meta.exception_class) {
  case ZYDIS_EXCEPTION_CLASS_SSE1:
  case ZYDIS_EXCEPTION_CLASS_AVX1:
  case ZYDIS_EXCEPTION_CLASS_E1:
  case ZYDIS_EXCEPTION_CLASS_E1NF: return true;
  default:
    return instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && size == 16 &&
           !is_unaligned_form;
  }
}

}  // namespace

std::optional<Operation> operation_at(const Memory &memory, const Registers &registers,
                                      Address thread_pointer) {
  const Address pc{registers.get(rip).value_or(0)};
  const auto decoded = decode(memory, pc);
  if (!decoded) return std::nullopt;
  const ZydisDecodedInstruction &instruction = decoded->instruction;
  const auto &operands = decoded->operands;

  Operation operation;
  operation.name = ZydisMnemonicGetString(instruction.mnemonic);
  operation.extension = ZydisISAExtGetString(instruction.meta.isa_ext);

  operation.traps = operation.name == "ud2" || operation.name == "ud1";
  const Address next = pc + instruction.length;
  for (const ZydisDecodedOperand &operand : std::span(operands).first(instruction.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type != ZYDIS_MEMOP_TYPE_MEM ||
        operation.name.starts_with("prefetch") || operation.name == "nop")
      continue;
    auto address = effective_address(operand, registers, next, thread_pointer);
    const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    const unsigned width = operand.size / 8U;
    // A push or a call moves the stack pointer first.
    if (address && writes && operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
        operand.mem.base == ZYDIS_REGISTER_RSP)
      address = *address - width;
    if (address)
      operation.accesses.push_back({*address, width, writes, needs_alignment(instruction, width)});
  }
  const auto first_operand = [&]() -> std::optional<Address> {
    if (operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return std::nullopt;
    const auto found = effective_address(operands[0], registers, next, thread_pointer);
    return found && operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ? memory.pointer(*found) : found;
  };
  if (operation.name == "div" || operation.name == "idiv") {
    const auto divisor = first_operand();
    operation.divides_by_zero = divisor && divisor->value << (64U - operands[0].size) == 0;
  }
  if (operation.name == "call" || operation.name == "jmp") operation.destination = first_operand();
  if (operation.name == "ret")
    operation.destination = memory.pointer({registers.get(rsp).value_or(0)});
  return operation;
}

}  // namespace corefile::x86
