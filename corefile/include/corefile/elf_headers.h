// The headers of an ELF64 file, read from its first bytes: on disk, or as a core kept them.
#pragma once

#include <elf.h>

#include <vector>

#include "corefile/address.h"
#include "corefile/bytes.h"

namespace corefile {

struct ElfHeaders {
  Elf64_Ehdr file{};
  std::vector<Elf64_Phdr> segments;
  Bytes build_id;  // Empty if there is none within the given bytes.

  // Empty unless the bytes hold a little-endian ELF64 header and all its program headers.
  static std::optional<ElfHeaders> parse(Bytes bytes);

  const Elf64_Phdr *find(std::uint32_t type) const;
  // From the file's first byte to the end of its last loaded segment.
  Range<LinkAddress> extent() const;
  // Whether both describe one build: by build id, or else by the shape of their segments.
  bool same_build(const ElfHeaders &other) const;
};

bool has_elf_magic(Bytes bytes);

}  // namespace corefile
