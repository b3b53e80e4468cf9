#include "corefile/elf_image.h"

#include <gelf.h>

#include "corefile/input_error.h"

namespace corefile {

ElfImage::ElfImage(const std::string &path)
    : file_(std::in_place, path, MappedFile::Access::copy_on_write), bytes_(file_->bytes()) {
  parse(path);
}

ElfImage::ElfImage(Bytes bytes) : copy_(bytes.begin(), bytes.end()), bytes_(copy_) {
  parse("the image");
}

void ElfImage::parse(const std::string &name) {
  auto headers = ElfHeaders::parse(bytes_);
  if (!headers || (headers->file.e_type != ET_EXEC && headers->file.e_type != ET_DYN)) {
    throw InputError(name +
                     " is not a 64-bit ELF program; name the one that crashed, or leave it out");
  }
  headers_ = std::move(*headers);
  elf_version(EV_CURRENT);
  // libelf rewrites the header of a section that it decompresses, so both sources are writable.
  elf_.reset(elf_memory(const_cast<char *>(as_text(bytes_).data()), bytes_.size()));
}

std::vector<ElfImage::Section> ElfImage::sections(std::uint32_t type) const {
  const auto header_of = [](Elf_Scn *section) {
    GElf_Shdr header{};
    return gelf_getshdr(section, &header) != nullptr ? header : GElf_Shdr{};
  };
  const auto contents = [this](const GElf_Shdr &header) {
    return slice(bytes_, header.sh_offset, header.sh_size);
  };
  std::vector<Section> found;
  for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    const GElf_Shdr header = header_of(section);
    if (header.sh_type == type)
      found.push_back({contents(header), contents(header_of(elf_getscn(elf(), header.sh_link)))});
  }
  return found;
}

bool ElfImage::is_in_data_section(LinkAddress address) const {
  GElf_Shdr header{};
  for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    if (gelf_getshdr(section, &header) != nullptr &&
        (header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
        address.value - header.sh_addr < header.sh_size)
      return (header.sh_flags & SHF_EXECINSTR) == 0;
  }
  return false;
}

Bytes ElfImage::read_only_from(LinkAddress address) const {
  for (const Elf64_Phdr &segment : headers_.segments) {
    const Range<LinkAddress> range{{segment.p_vaddr}, segment.p_filesz};
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0 && range.contains(address)) {
      return slice(slice(bytes_, segment.p_offset, segment.p_filesz), address - range.start);
    }
  }
  return {};
}

}  // namespace corefile
