// A program or shared library: on disk, or wholly inside the core as the vDSO is.
#pragma once

#include <libelf.h>

#include <memory>
#include <string>

#include "corefile/elf_headers.h"
#include "corefile/mapped_file.h"

namespace corefile {

class ElfImage {
 public:
  struct Section {
    Bytes contents;
    Bytes linked;  // The contents of the section that sh_link names.
  };

  // Both throw InputError unless given an ELF64 program or library.
  explicit ElfImage(const std::string &path);
  explicit ElfImage(Bytes bytes);

  const ElfHeaders &headers() const { return headers_; }
  std::time_t modified() const { return file_ ? file_->modified() : 0; }
  Elf *elf() const { return elf_.get(); }
  std::vector<Section> sections(std::uint32_t type) const;
  // Unlike a segment, a section tells code from the constants that follow it.
  bool is_in_data_section(LinkAddress address) const;
  // The bytes from `address` to the end of its segment, if the process could not write to them.
  Bytes read_only_from(LinkAddress address) const;

 private:
  void parse(const std::string &name);

  struct End {
    void operator()(Elf *elf) const { elf_end(elf); }
  };
  std::optional<MappedFile> file_;
  std::vector<std::byte> copy_;
  Bytes bytes_;
  ElfHeaders headers_;
  std::unique_ptr<Elf, End> elf_;
};

}  // namespace corefile
