#include "corefile/elf_headers.h"

#include "corefile/notes.h"

namespace corefile {
namespace {

std::optional<std::uint64_t> segment_count(Bytes bytes, const Elf64_Ehdr &file) {
  if (file.e_phnum != PN_XNUM) return file.e_phnum;
  const auto first_section = value_at<Elf64_Shdr>(bytes, file.e_shoff);
  if (!first_section) return std::nullopt;
  return first_section->sh_info;
}

Bytes find_build_id(Bytes bytes, const std::vector<Elf64_Phdr> &segments) {
  // The build id is among the first notes of a program, so a larger segment need not be read.
  constexpr std::uint64_t searched = 4096;
  Bytes found;
  for (const Elf64_Phdr &segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    for_each_note(slice(bytes, segment.p_offset, std::min(segment.p_filesz, searched)),
                  [&](std::string_view owner, std::uint32_t type, Bytes body) {
                    if (owner == "GNU" && type == NT_GNU_BUILD_ID) found = body;
                  });
  }
  return found;
}

}  // namespace

bool has_elf_magic(Bytes bytes) { return as_text(bytes).starts_with(ELFMAG); }

std::optional<ElfHeaders> ElfHeaders::parse(Bytes bytes) {
  const auto file = value_at<Elf64_Ehdr>(bytes);
  if (!file || !has_elf_magic(bytes) || file->e_ident[EI_CLASS] != ELFCLASS64 ||
      file->e_ident[EI_DATA] != ELFDATA2LSB || file->e_phentsize != sizeof(Elf64_Phdr)) {
    return std::nullopt;
  }
  const std::uint64_t count = segment_count(bytes, *file).value_or(0);
  const Bytes table = slice(bytes, file->e_phoff, count * sizeof(Elf64_Phdr));
  if (count == 0 || table.size() < count * sizeof(Elf64_Phdr)) return std::nullopt;

  ElfHeaders headers{*file, std::vector<Elf64_Phdr>(count), {}};
  std::memcpy(headers.segments.data(), table.data(), table.size());
  headers.build_id = find_build_id(bytes, headers.segments);
  return headers;
}

const Elf64_Phdr *ElfHeaders::find(std::uint32_t type) const {
  const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
  return found == segments.end() ? nullptr : &*found;
}

Range<LinkAddress> ElfHeaders::extent() const {
  const Elf64_Phdr *first = find(PT_LOAD);
  if (first == nullptr) return {};
  const LinkAddress start{first->p_vaddr - first->p_offset};
  LinkAddress end = start;
  for (const Elf64_Phdr &segment : segments) {
    if (segment.p_type == PT_LOAD) end = std::max(end, {segment.p_vaddr + segment.p_memsz});
  }
  return {start, end - start};
}

bool ElfHeaders::same_build(const ElfHeaders &other) const {
  if (!build_id.empty()) return std::ranges::equal(build_id, other.build_id);
  const auto same_shape = [](const Elf64_Phdr &one, const Elf64_Phdr &another) {
    return one.p_type == another.p_type && one.p_vaddr == another.p_vaddr &&
           one.p_memsz == another.p_memsz;
  };
  return file.e_entry == other.file.e_entry &&
         std::ranges::equal(segments, other.segments, same_shape);
}

}  // namespace corefile
