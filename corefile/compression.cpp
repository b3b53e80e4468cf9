#include "corefile/compression.h"

#include <archive.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "corefile/input_error.h"

namespace corefile {
namespace {

class Reader {
 public:
  explicit Reader(Bytes bytes) {
    for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_zstd,
                               archive_read_support_filter_xz, archive_read_support_filter_lz4,
                               archive_read_support_format_raw})
      support(archive_.get());
    archive_entry *entry = nullptr;
    is_open_ = archive_read_open_memory(archive_.get(), bytes.data(), bytes.size()) == ARCHIVE_OK &&
               archive_read_next_header(archive_.get(), &entry) == ARCHIVE_OK;
  }

  bool is_packed() const {
    return is_open_ && archive_filter_code(archive_.get(), 0) != ARCHIVE_FILTER_NONE;
  }
  // Negative at damage, and 0 at the end.
  la_ssize_t read(std::span<std::byte> out) {
    return is_open_ ? archive_read_data(archive_.get(), out.data(), out.size()) : -1;
  }

 private:
  std::unique_ptr<archive, int (*)(archive *)> archive_{archive_read_new(), archive_read_free};
  bool is_open_ = false;
};

}  // namespace

std::vector<std::byte> leading_bytes(const MappedFile &file, std::size_t count) {
  std::vector<std::byte> bytes(count);
  bytes.resize(static_cast<std::size_t>(std::max<la_ssize_t>(Reader(file.bytes()).read(bytes), 0)));
  return bytes;
}

Unpacked unpack(MappedFile file, const std::string &path) {
  Reader reader(file.bytes());
  if (!reader.is_packed()) return {std::move(file)};
  std::error_code unusable;
  const std::string folder = std::filesystem::temp_directory_path(unusable);
  const auto failure = [&] {
    return InputError("cannot unpack " + path + " in '" + folder +
                      "': " + std::generic_category().message(errno) +
                      "; set TMPDIR to a folder with room");
  };
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) throw failure();
  const std::unique_ptr<std::FILE, int (*)(std::FILE *)> owner(fdopen(descriptor, "w"),
                                                               std::fclose);
  if (!owner) throw failure();

  std::vector<std::byte> block(std::size_t{1} << 16U);
  off_t size = 0;
  la_ssize_t count = 0;
  for (; (count = reader.read(block)) > 0; size += count) {
    if (static_cast<std::uint64_t>(size) > unpacked_size_limit)
      throw InputError(path + " unpacks to more than 1 TiB, which is the limit");
    const auto data = std::span(block).first(static_cast<std::size_t>(count));
    const bool is_hole =
        std::ranges::all_of(data, [](std::byte byte) { return byte == std::byte{0}; });
    if (!is_hole && pwrite(descriptor, data.data(), data.size(), size) != count) throw failure();
  }
  if (ftruncate(descriptor, size) != 0) throw failure();
  return {MappedFile("/proc/self/fd/" + std::to_string(descriptor)), count == 0};
}

}  // namespace corefile
