#include "corefile/call_frame_info.h"

#include <dwarf.h>

#include <cstdlib>
#include <ranges>

namespace corefile {

std::optional<UnwindRule> UnwindRule::find(Dwarf_CFI *table, LinkAddress address,
                                           const Architecture &architecture) {
  Dwarf_Frame *row = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, address.value, &row) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(row, std::free);

  UnwindRule rule;
  Dwarf_Op *operations = nullptr;
  std::size_t count = 0;
  const int return_address = dwarf_frame_info(row, nullptr, nullptr, &rule.signal_frame);
  if (return_address < 0 || dwarf_frame_cfa(row, &operations, &count) != 0) return std::nullopt;
  rule.frame_address = Expression::value({operations, count});

  for (unsigned number = 0; number < Registers::capacity; ++number) {
    const bool is_pc = number == architecture.program_counter;
    const int column = is_pc ? return_address : static_cast<int>(number);
    std::array<Dwarf_Op, 3> storage{};
    if (dwarf_frame_register(row, column, storage.data(), &operations, &count) != 0) continue;
    if (count != 0) {
      rule.saved.push_back({number, Expression::location({operations, count})});
    } else if (is_pc) {
      rule.outermost = true;
    }
  }
  return rule;
}

CallFrameInfo::CallFrameInfo(const ElfImage &image)
    : image_(image), table_(dwarf_getcfi_elf(image.elf())) {}

std::optional<Range<LinkAddress>> CallFrameInfo::function_at(LinkAddress address) const {
  // .eh_frame_hdr lists where each function starts, in order. Every linker uses this encoding.
  struct Header {
    std::array<std::uint8_t, 4> format;
    std::int32_t frames;
    std::uint32_t count;
  };
  struct Entry {
    std::int32_t start;
    std::int32_t description;
  };
  constexpr std::array<std::uint8_t, 4> usual_format{
      1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4};

  const Elf64_Phdr *segment = image_.headers().find(PT_GNU_EH_FRAME);
  if (segment == nullptr) return std::nullopt;
  const LinkAddress base{segment->p_vaddr};
  const Bytes bytes = image_.read_only_from(base);
  const auto header = value_at<Header>(bytes);
  if (!header || header->format != usual_format) return std::nullopt;

  const auto start_of = [&](std::uint32_t index) {
    const auto entry = value_at<Entry>(bytes, sizeof(Header) + index * sizeof(Entry));
    return base + static_cast<std::uint64_t>(std::int64_t{entry.value_or(Entry{}).start});
  };
  const auto indices = std::views::iota(std::uint32_t{0}, header->count);
  const auto next = static_cast<std::uint32_t>(
      std::ranges::upper_bound(indices, address, {}, start_of) - indices.begin());
  if (next == 0) return std::nullopt;
  const LinkAddress start = start_of(next - 1);
  const Range<LinkAddress> range{
      start, next < header->count ? start_of(next) - start : image_.read_only_from(start).size()};
  return range.contains(address) ? std::optional(range) : std::nullopt;
}

}  // namespace corefile
