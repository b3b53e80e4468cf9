#include "corefile/input.h"

#include <archive.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "corefile/elf_headers.h"
#include "corefile/input_error.h"
#include "scratch_file.h"

namespace corefile {
namespace {

constexpr std::uint64_t unpacked_size_limit = std::uint64_t{1} << 43U;
constexpr std::size_t block_size = 1U << 17U;
// What may follow a core's last segment: gcore's table of sections.
constexpr std::uint64_t trailer_limit = 1U << 30U;

class Stream {
 public:
  explicit Stream(const Descriptor &file) {
    for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_zstd,
                               archive_read_support_filter_xz, archive_read_support_filter_lz4,
                               archive_read_support_format_raw, archive_read_support_format_empty})
      support(archive_.get());
    archive_entry *entry = nullptr;
    status_ = archive_read_open_fd(archive_.get(), file.get(), block_size);
    if (status_ == ARCHIVE_OK) status_ = archive_read_next_header(archive_.get(), &entry);
  }

  // Empty at the end, or at damage.
  Bytes next() {
    const void *data = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    if (status_ == ARCHIVE_OK)
      status_ = archive_read_data_block(archive_.get(), &data, &size, &offset);
    return status_ == ARCHIVE_OK ? Bytes(static_cast<const std::byte *>(data), size) : Bytes{};
  }

  // At least `size` bytes, if there are as many.
  std::vector<std::byte> start(std::size_t size) {
    std::vector<std::byte> bytes;
    while (bytes.size() < size && status_ == ARCHIVE_OK) {
      const Bytes block = next();
      bytes.insert(bytes.end(), block.begin(), block.end());
    }
    return bytes;
  }

  bool has_failed() const { return status_ < ARCHIVE_OK; }
  // libarchive tells an early end from other errors only in words.
  bool is_damaged() const {
    const char *error = has_failed() ? archive_error_string(archive_.get()) : nullptr;
    return error != nullptr && std::strstr(error, "runcated") == nullptr &&
           std::strstr(error, "No progress") == nullptr;
  }

 private:
  std::unique_ptr<archive, int (*)(archive *)> archive_{archive_read_new(), archive_read_free};
  int status_ = ARCHIVE_OK;
};

void check_size(std::uint64_t size, const std::string &name) {
  if (size > unpacked_size_limit)
    throw InputError(name +
                     " unpacks to more than 8 TiB, which is the limit; unpack it to a file first");
}

Input unpack(const Descriptor &file, const std::string &name, std::time_t modified,
             const Progress &progress) {
  Stream stream(file);
  const std::vector<std::byte> start = stream.start(8 * block_size);
  if (stream.has_failed() && start.empty())
    throw InputError(name + " is cut short or damaged at the start of its packing; copy it again");
  const auto headers = ElfHeaders::parse(start, ElfHeaders::Kind::core);
  const std::uint64_t promised = headers ? headers->promised_size() : 0;
  check_size(promised, name);

  ScratchFile copy("the contents of " + name);
  copy.append(start);
  while (has_core_header(start) && (promised == 0 || copy.size() < promised + trailer_limit)) {
    const Bytes block = stream.next();
    if (block.empty()) break;
    copy.append(block);
    check_size(copy.size(), name);
    if (progress) progress("Reading the core", copy.size(), promised);
  }
  return {name, copy.map(), modified, stream.is_damaged()};
}

}  // namespace

Input Input::open(const std::string &path, const Progress &progress) {
  const bool is_standard = path == "-";
  const std::string name = is_standard ? "standard input" : path;
  const Descriptor file =
      is_standard ? Descriptor(dup(STDIN_FILENO)) : open_file(path, Pipes::accepted);
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0 || S_ISCHR(status.st_mode) ||
      S_ISDIR(status.st_mode))
    throw InputError(name + " is not a file or a pipe; send the core to it, or name the core");
  std::array<std::byte, SELFMAG> magic{};
  const bool is_plain = S_ISREG(status.st_mode) &&
                        pread(file.get(), magic.data(), magic.size(), 0) > 0 &&
                        has_elf_magic(magic);
  return is_plain ? Input{name, MappedFile(file, name), status.st_mtime}
                  : unpack(file, name, status.st_mtime, progress);
}

Contents contents_of(const std::string &path) {
  const Descriptor file = open_file(path);
  std::vector<std::byte> start(sizeof(Elf64_Ehdr));
  start.resize(static_cast<std::size_t>(
      std::max<ssize_t>(pread(file.get(), start.data(), start.size(), 0), 0)));
  if (!has_elf_magic(start)) {
    Stream stream(file);
    start = stream.start(sizeof(Elf64_Ehdr));
    if (stream.has_failed() && start.empty()) return Contents::damaged;
  }
  if (!has_elf_magic(start)) return Contents::other;
  if (has_core_header(start)) return Contents::core;
  const auto is_one_or_two = [&](std::size_t at) {
    return value_at<std::uint8_t>(start, at).value_or(0) - 1U < 2;
  };
  const unsigned type = encoding_of(start)
                            .integer<std::uint16_t>(start, offsetof(Elf64_Ehdr, e_type))
                            .value_or(ET_NONE);
  const bool is_sound = start.size() >= sizeof(Elf64_Ehdr) && is_one_or_two(EI_CLASS) &&
                        is_one_or_two(EI_DATA) && type >= ET_REL && type <= ET_DYN;
  return is_sound ? Contents::other : Contents::damaged;
}

}  // namespace corefile
