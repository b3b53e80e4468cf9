// Files that gzip, zstd, xz or lz4 has packed, known by their first bytes.
#pragma once

#include <vector>

#include "corefile/mapped_file.h"

namespace corefile {

constexpr std::uint64_t unpacked_size_limit = std::uint64_t{1} << 40U;

// The first bytes of the contents, whether packed or not; fewer if there are no more.
std::vector<std::byte> leading_bytes(const MappedFile &file, std::size_t count);

struct Unpacked {
  MappedFile file;
  bool is_whole = true;  // If not, it holds what came before the damage.
};

// The file itself if it is not packed, or else a private, nameless copy of its contents. Throws
// InputError if that cannot be stored.
Unpacked unpack(MappedFile file, const std::string &path);

}  // namespace corefile
