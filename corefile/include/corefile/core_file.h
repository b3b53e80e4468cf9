// An ELF core file: its notes and the memory that it stores itself.
#pragma once

#include <string>
#include <vector>

#include "corefile/elf_headers.h"
#include "corefile/input.h"
#include "corefile/memory.h"
#include "corefile/notes.h"

namespace corefile {

class CoreFile final : public Memory {
 public:
  struct Segment {
    Range<Address> range;
    Bytes stored;  // The start of the range; the rest was not dumped, or was cut off.
    bool executable = false;
    bool readable = false;
    bool writable = false;
  };

  // Throws InputError unless it is a core that can be read.
  explicit CoreFile(Input input);

  bool read(Address address, std::span<std::byte> out) const override;

  const Architecture &architecture() const { return *architecture_; }
  const std::string &name() const { return input_.name; }
  std::time_t modified() const { return input_.modified; }
  const Notes &notes() const { return notes_; }
  // For adding what the notes leave out.
  std::span<Thread> threads() { return notes_.threads; }
  const Segment *segment_at(Address address) const;
  // The stored bytes from `address` to the end of its segment.
  Bytes stored_from(Address address) const;

  // See MappedFile::release_pages.
  void release_pages() const { input_.file.release_pages(); }

  // For a reader that is going through much of the heap, to call now and then.
  void expect_bulk_reads() const {
    input_.file.release_pages();
    input_.file.set_read_ahead(true);
  }

  std::uint64_t size() const { return input_.file.bytes().size(); }
  // The size that the headers promise: more than size() if the file was cut short.
  std::uint64_t expected_size() const { return expected_size_; }

  bool has_damaged_packing() const { return input_.is_damaged; }

 private:
  CoreFile(const ElfHeaders &headers, Input &input);

  Input input_;
  const Architecture *architecture_;
  Notes notes_;
  std::vector<Segment> segments_;
  mutable const Segment *last_found_ = nullptr;  // Reads come in runs.
  std::uint64_t expected_size_ = 0;
};

}  // namespace corefile
