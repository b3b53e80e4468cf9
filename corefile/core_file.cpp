#include "corefile/core_file.h"

#include "corefile/elf_headers.h"
#include "corefile/input_error.h"
#include "corefile/ranges.h"

namespace corefile {
namespace {

using namespace std::string_view_literals;

bool has_core_header(Bytes bytes) {
  const auto type = value_at<std::uint16_t>(bytes, offsetof(Elf64_Ehdr, e_type));
  return has_elf_magic(bytes) && (type == ET_CORE || type == ET_CORE << 8U);
}

std::string why_not_a_core(Bytes bytes) {
  struct Wrapper {
    std::string_view magic;
    const char *remedy;
  };
  constexpr std::array wrappers{
      Wrapper{"\x28\xb5\x2f\xfd"sv, "is compressed; unpack it first with 'zstd -d'"},
      Wrapper{"\x04\x22\x4d\x18"sv, "is compressed; unpack it first with 'lz4 -d'"},
      Wrapper{"\x1f\x8b"sv, "is compressed; unpack it first with 'gzip -d'"},
      Wrapper{"\xfd\x37zXZ"sv, "is compressed; unpack it first with 'xz -d'"},
      Wrapper{"ProblemType:"sv, "is an apport report; take the core out with 'apport-unpack'"},
  };
  if (bytes.empty()) {
    return "is empty; run the program again with 'ulimit -c unlimited' and free disk space";
  }
  for (const Wrapper &wrapper : wrappers) {
    if (as_text(bytes).starts_with(wrapper.magic)) return wrapper.remedy;
  }
  if (has_elf_magic(bytes) && bytes.size() >= sizeof(Elf64_Ehdr)) {
    return "is a program or library, not a core file; name the core first and the program second";
  }
  return "is not a core file; name the ELF file that the crash left, usually core or core.PID";
}

InputError cut_too_short(const std::string &path) {
  return InputError(path +
                    " is cut short or damaged before its first thread; copy it again, or run the "
                    "program again with 'ulimit -c unlimited' and free disk space");
}

}  // namespace

CoreFile::CoreFile(const std::string &path) : file_(path) {
  file_.set_read_ahead(false);
  const Bytes bytes = file_.bytes();
  if (!has_core_header(bytes)) throw InputError(path + " " + why_not_a_core(bytes));
  const auto file = value_at<Elf64_Ehdr>(bytes);
  if (file &&
      (file->e_machine != architecture_->elf_machine || file->e_ident[EI_CLASS] != ELFCLASS64)) {
    throw InputError(path + " is a core of another architecture than x86-64; open it with gdb");
  }
  const auto headers = ElfHeaders::parse(bytes);
  if (!headers) throw cut_too_short(path);

  std::uint64_t note_bytes = 0;
  for (const Elf64_Phdr &header : headers->segments) {
    const Bytes stored = slice(bytes, header.p_offset, header.p_filesz);
    if (header.p_filesz != 0) {
      expected_size_ = std::max(expected_size_, header.p_offset + header.p_filesz);
    }
    if (header.p_type == PT_NOTE) {
      // Segments that overlap could otherwise multiply the work.
      note_bytes += stored.size();
      if (note_bytes <= bytes.size()) read_core_notes(stored, *architecture_, notes_);
    } else if (header.p_type == PT_LOAD && header.p_memsz != 0) {
      segments_.push_back({{Address{header.p_vaddr}, header.p_memsz},
                           slice(stored, 0, header.p_memsz),
                           (header.p_flags & PF_X) != 0,
                           (header.p_flags & PF_R) != 0,
                           (header.p_flags & PF_W) != 0});
    }
  }
  if (notes_.threads.empty()) throw cut_too_short(path);
  sort_by_start(segments_);
}

const CoreFile::Segment *CoreFile::segment_at(Address address) const {
  if (last_found_ != nullptr && last_found_->range.contains(address)) return last_found_;
  const Segment *found = find_containing(segments_, address);
  if (found != nullptr) last_found_ = found;
  return found;
}

Bytes CoreFile::stored_from(Address address) const {
  const Segment *segment = segment_at(address);
  return segment != nullptr ? slice(segment->stored, address - segment->range.start) : Bytes{};
}

bool CoreFile::read(Address address, std::span<std::byte> out) const {
  while (!out.empty()) {
    const Bytes part = slice(stored_from(address), 0, out.size());
    if (part.empty()) return false;
    std::memcpy(out.data(), part.data(), part.size());
    out = out.subspan(part.size());
    address = address + part.size();
  }
  return true;
}

bool is_core_file(const std::string &path) {
  try {
    return has_core_header(MappedFile(path).bytes());
  } catch (const InputError &) {
    return false;
  }
}

}  // namespace corefile
