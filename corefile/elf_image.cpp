#include "corefile/elf_image.h"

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
  const auto contents = [this](const Elf64_Shdr *header) {
    return header != nullptr ? slice(bytes_, header->sh_offset, header->sh_size) : Bytes{};
  };
  std::vector<Section> found;
  for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf(), section)) != nullptr;) {
    const Elf64_Shdr *header = elf64_getshdr(section);
    if (header == nullptr || header->sh_type != type) continue;
    found.push_back(
        {contents(header), contents(elf64_getshdr(elf_getscn(elf(), header->sh_link)))});
  }
  return found;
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
