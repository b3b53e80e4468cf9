#include "corefile/core_writer.h"
#include "corefile/input_error.h"

namespace corefile {
namespace {

void append_note(std::string &notes, Encoding encoding, std::string_view owner, std::uint32_t type,
                 std::string_view body) {
  for (const std::uint64_t number : {owner.size() + 1, body.size(), std::size_t{type}})
    encoding.append(notes, number, 4);
  notes.append(owner).resize((notes.size() + 4) / 4 * 4);
  notes.append(body).resize((notes.size() + 3) / 4 * 4);
}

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
  const Encoding encoding = core.encoding();
  const unsigned word = encoding.word_size;
  const std::string notes = reduced_notes(core, is_bundled);
  std::vector<Elf64_Phdr> segments = reduced_segments(core, kept);
  segments.insert(segments.begin(), {PT_NOTE, 0, 0, 0, 0, notes.size(), 0, 4});

  std::string out(as_text(slice(core.bytes(), 0, EI_NIDENT)));
  const auto put = [&](std::initializer_list<std::pair<std::uint64_t, unsigned>> fields) {
    for (const auto &[value, size] : fields) encoding.append(out, value, size);
  };
  const Elf64_Ehdr &file = core.headers().file;
  const std::uint64_t header_size = word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
  // A section holds the number of segments if the header cannot.
  const std::uint64_t sections = segments.size() >= PN_XNUM ? 1 : 0;
  const std::uint64_t section_size =
      sections * (word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
  put({{ET_CORE, 2},
       {file.e_machine, 2},
       {EV_CURRENT, 4},
       {0, word},
       {header_size + section_size, word},
       {sections * header_size, word},
       {file.e_flags, 4},
       {header_size, 2},
       {file.e_phentsize, 2},
       {std::min<std::size_t>(segments.size(), PN_XNUM), 2},
       {section_size, 2},
       {sections, 2},
       {0, 2}});
  if (sections != 0)
    put({{0, 8},
         {0, word},
         {0, word},
         {0, word},
         {1, word},
         {0, 4},
         {segments.size(), 4},
         {0, word},
         {0, word}});
  std::uint64_t offset = out.size() + segments.size() * file.e_phentsize;
  for (const Elf64_Phdr &segment : segments) {
    put({{segment.p_type, 4},
         {segment.p_flags, word - 4},
         {offset, word},
         {segment.p_vaddr, word},
         {segment.p_paddr, word},
         {segment.p_filesz, word},
         {segment.p_memsz, word},
         {segment.p_flags, 8 - word},
         {segment.p_align, word}});
    offset += segment.p_filesz;
  }
  write(out + notes);
  for (const Elf64_Phdr &segment : std::span(segments).subspan(1)) {
    const Bytes stored = core.stored_from({segment.p_vaddr}, segment.p_filesz);
    // Only mappings that overlap, as in a damaged core, can leave this short.
    if (stored.size() != segment.p_filesz)
      throw InputError(core.name() + " has mappings that overlap, and cannot be reduced");
    write(as_text(stored));
  }
}

}  // namespace corefile
