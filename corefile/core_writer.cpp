#include "corefile/core_writer.h"
#include "core_format.h"
#include "corefile/input_error.h"

namespace corefile {
namespace {

std::string reduced_notes(const CoreFile &core, bool is_bundled) {
  constexpr std::size_t arguments_size = 80;
  const Encoding encoding = core.encoding();
  std::string notes;
  const auto copy = [&](std::string_view owner, std::uint32_t type, Bytes stored) {
    std::string body(as_text(stored));
    if (type == NT_PRPSINFO && body.size() > arguments_size)
      body.replace(body.size() - arguments_size, arguments_size, arguments_size, '\0');
    if (owner == "CORE" || (owner == "LINUX" && (type == NT_ARM_TLS || type == NT_ARM_PAC_MASK)))
      append_note(notes, encoding, owner, type, body);
  };
  for (const Elf64_Phdr &header : core.headers().segments) {
    if (header.p_type == PT_NOTE && notes.size() <= core.bytes().size())
      for_each_note(slice(core.bytes(), header.p_offset, header.p_filesz), encoding, copy);
  }
  std::string own;
  const std::uint64_t flags = (is_bundled ? 1U : 0U) | (core.has_damaged_packing() ? 2U : 0U);
  for (const std::uint64_t number :
       {Reduction::present_version, core.size(), core.expected_size(), flags})
    encoding.append(own, number, 8);
  append_note(notes, encoding, Reduction::owner, Reduction::type, own);
  return notes;
}

// Each stored part starts a segment, which reaches to the next part.
std::vector<Elf64_Phdr> reduced_segments(const CoreFile &core, const RangeSet &kept) {
  std::vector<Range<Address>> parts;
  for (const auto &[start, end] : kept)
    std::ranges::copy(core.stored_in({start, end - start}), std::back_inserter(parts));
  std::vector<Elf64_Phdr> segments;
  auto part = parts.begin();
  for (const CoreFile::Segment &mapping : core.segments()) {
    const Elf64_Word flags = (mapping.executable ? PF_X : 0U) | (mapping.writable ? PF_W : 0U) |
                             (mapping.readable ? PF_R : 0U);
    const std::uint64_t start = mapping.range.start.value;
    segments.push_back({PT_LOAD, flags, 0, start, start, 0, mapping.range.size, 1});
    for (; part != parts.end() && mapping.range.contains(part->start); ++part) {
      if (part->start != mapping.range.start) {
        segments.back().p_memsz = part->start.value - segments.back().p_vaddr;
        segments.push_back(
            {PT_LOAD, flags, 0, part->start.value, start, 0, mapping.range.end() - part->start, 1});
      }
      segments.back().p_filesz = part->size;
    }
  }
  return segments;
}

}  // namespace

void write_reduced_core(const CoreFile &core, const RangeSet &kept, bool is_bundled,
                        const std::function<void(std::string_view)> &write) {
  const std::vector<Elf64_Phdr> segments = reduced_segments(core, kept);

  write(core_start(slice(core.bytes(), 0, EI_NIDENT), core.headers().file, segments,
                   reduced_notes(core, is_bundled)));
  for (const Elf64_Phdr &segment : segments) {
    const Bytes stored = core.stored_from({segment.p_vaddr}, segment.p_filesz);
    // Only mappings that overlap, as in a damaged core, can leave this short.
    if (stored.size() != segment.p_filesz)
      throw InputError(core.name() + " has mappings that overlap, and cannot be reduced");
    write(as_text(stored));
    core.pass_thread();  // Most segments are stacks.
  }
}

}  // namespace corefile
