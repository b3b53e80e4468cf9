// An ELF core file: its notes and the memory that it stores itself.
#pragma once

#include <string>
#include <vector>

#include "corefile/mapped_file.h"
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

  // Throws InputError unless `path` is a core that can be read.
  explicit CoreFile(const std::string &path);

  bool read(Address address, std::span<std::byte> out) const override;

  const Architecture &architecture() const { return *architecture_; }
  const Notes &notes() const { return notes_; }
  const Segment *segment_at(Address address) const;
  // The stored bytes from `address` to the end of its segment.
  Bytes stored_from(Address address) const;

  // See MappedFile::release_pages.
  void release_pages() const { file_.release_pages(); }

  // For a reader that is going through much of the heap, to call now and then.
  void expect_bulk_reads() const {
    file_.release_pages();
    file_.set_read_ahead(true);
  }

  std::uint64_t size() const { return file_.bytes().size(); }
  // The size that the headers promise: more than size() if the file was cut short.
  std::uint64_t expected_size() const { return expected_size_; }

 private:
  MappedFile file_;
  const Architecture *architecture_ = &x86_64;
  Notes notes_;
  std::vector<Segment> segments_;
  mutable const Segment *last_found_ = nullptr;  // Reads come in runs.
  std::uint64_t expected_size_ = 0;
};

// Whether `path` is an ELF core of any architecture.
bool is_core_file(const std::string &path);

}  // namespace corefile
