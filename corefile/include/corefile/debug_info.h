// The DWARF of one image. Only the units in which an address falls are read.
#pragma once

#include <map>
#include <memory>

#include "corefile/compile_unit.h"
#include "corefile/elf_image.h"

namespace corefile {

class DebugInfo {
 public:
  explicit DebugInfo(const ElfImage &image);

  CompileUnit *unit_at(LinkAddress address);
  // .debug_frame, which code built without .eh_frame may have; or null.
  Dwarf_CFI *frame_table() const { return dwarf_getcfi(dwarf_.get()); }

 private:
  struct UnitRange {
    Range<LinkAddress> range;
    Dwarf_Off unit;
  };
  struct End {
    void operator()(Dwarf *dwarf) const { dwarf_end(dwarf); }
  };

  void index_unlisted_units();

  std::unique_ptr<Dwarf, End> dwarf_;
  std::vector<UnitRange> ranges_;
  bool all_units_indexed_ = false;
  std::map<Dwarf_Off, CompileUnit> units_;
};

}  // namespace corefile
