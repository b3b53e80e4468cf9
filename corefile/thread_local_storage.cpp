#include "corefile/thread_local_storage.h"

namespace corefile {
namespace {

// What the loader made of a relocation by which the module refers to its own TLS block.
std::optional<std::uint64_t> relocated(const Memory &memory, const Module &module,
                                       std::uint32_t type, bool is_offset) {
  for (const ElfImage::Section &section : module.image->sections(SHT_RELA)) {
    for (std::uint64_t at = 0; const auto entry = value_at<Elf64_Rela>(section.contents, at);
         at += sizeof(Elf64_Rela)) {
      if (ELF64_R_TYPE(entry->r_info) != type) continue;
      const std::uint64_t index = ELF64_R_SYM(entry->r_info);
      const auto symbol = value_at<Elf64_Sym>(section.linked, index * sizeof(Elf64_Sym));
      if (!symbol || (index != 0 && symbol->st_shndx == SHN_UNDEF)) continue;
      const auto value = memory.value<std::uint64_t>(module.to_process({entry->r_offset}));
      if (!value || !is_offset) return value;
      return *value - symbol->st_value - static_cast<std::uint64_t>(entry->r_addend);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Address> thread_local_block(const Memory &memory, const Architecture &architecture,
                                          const Module &module, const Thread &thread) {
  if (!module.image || !thread.thread_pointer) return std::nullopt;
  std::optional<std::uint64_t> id = 1;
  if (!module.is_executable) {
    const auto offset = relocated(memory, module, architecture.tls_offset_relocation, true);
    if (offset) return thread.thread_pointer + *offset;
    id = relocated(memory, module, architecture.tls_module_relocation, false);
  }

  // glibc's vector has its length at index -1, and -1 for a block that was never touched.
  constexpr std::uint64_t slot_size = 16;
  const auto vector = memory.pointer(thread.thread_pointer + architecture.thread_vector);
  if (!id || !vector || memory.value<std::uint64_t>(*vector - slot_size) < id) return std::nullopt;
  const auto block = memory.pointer(*vector + *id * slot_size);
  if (!block || !*block || block->value == UINT64_MAX) return std::nullopt;
  return block;
}

}  // namespace corefile
