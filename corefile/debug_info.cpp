#include "corefile/debug_info.h"

#include <unordered_set>

#include "corefile/ranges.h"

namespace corefile {

DebugInfo::DebugInfo(const ElfImage &image)
    : dwarf_(dwarf_begin_elf(image.elf(), DWARF_C_READ, nullptr)) {
  Dwarf_Aranges *table = nullptr;
  std::size_t count = 0;
  if (dwarf_getaranges(dwarf_.get(), &table, &count) != 0) return;
  for (std::size_t index = 0; index < count; ++index) {
    UnitRange entry{};
    if (dwarf_getarangeinfo(dwarf_onearange(table, index), &entry.range.start.value,
                            &entry.range.size, &entry.unit) == 0 &&
        entry.range.start && entry.range.size != 0) {
      ranges_.push_back(entry);
    }
  }
  sort_by_start(ranges_);
}

// Clang writes no .debug_aranges, so its units must be asked for their ranges one by one.
void DebugInfo::index_unlisted_units() {
  all_units_indexed_ = true;
  std::unordered_set<Dwarf_Off> listed;
  for (const UnitRange &entry : ranges_) listed.insert(entry.unit);
  Dwarf_Die die;
  for (Dwarf_CU *unit = nullptr;
       dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    const Dwarf_Off offset = dwarf_dieoffset(&die);
    if (listed.contains(offset)) continue;
    for (const auto range : code_ranges(die)) ranges_.push_back({range, offset});
  }
  sort_by_start(ranges_);
}

CompileUnit *DebugInfo::unit_at(LinkAddress address) {
  if (!all_units_indexed_ && find_containing(ranges_, address) == nullptr) index_unlisted_units();
  const UnitRange *entry = find_containing(ranges_, address);
  Dwarf_Die die;
  if (entry == nullptr || dwarf_offdie(dwarf_.get(), entry->unit, &die) == nullptr) return nullptr;
  return &units_.try_emplace(entry->unit, die).first->second;
}

}  // namespace corefile
