#include "corefile/module.h"

#include "corefile/demangle.h"

namespace corefile {

template <class Table>
Table *Module::load(std::unique_ptr<Table> &table) const {
  if (!table && image) table = std::make_unique<Table>(*image);
  return table.get();
}

std::string_view Module::file_name() const {
  return std::string_view(path).substr(path.rfind('/') + 1);
}

std::optional<Symbol> Module::exported_symbol(std::string_view name) const {
  return image ? load(symbols_)->exported(name) : std::nullopt;
}

std::optional<Symbol> Module::symbol_named(std::string_view name) const {
  return image ? load(symbols_)->named(name) : std::nullopt;
}

Function Module::function_at(Address address) const {
  if (!image) return {};
  const auto [entry, is_new] = functions_.try_emplace(address);
  if (is_new) {
    const auto symbol = load(symbols_)->function_at(to_link(address));
    const auto found = symbol ? symbol->range : load(call_frames_)->function_at(to_link(address));
    if (found)
      entry->second = {{to_process(found->start), found->size}, symbol ? symbol->name : ""};
  }
  return entry->second;
}

std::optional<Symbol> Module::variable_at(Address address) const {
  return image ? load(symbols_)->variable_at(to_link(address)) : std::nullopt;
}

std::vector<Address> Module::imports(const Memory &memory) const {
  std::vector<Address> bound;
  for (const ElfImage::Section &section :
       image ? image->sections(SHT_RELA) : std::vector<ElfImage::Section>{}) {
    for (std::uint64_t at = 0; const auto entry = value_at<Elf64_Rela>(section.contents, at);
         at += sizeof(Elf64_Rela)) {
      const auto value = ELF64_R_SYM(entry->r_info) != 0
                             ? memory.pointer(to_process({entry->r_offset}))
                             : std::nullopt;
      if (value && !range.contains(*value)) bound.push_back(*value);
    }
  }
  return bound;
}

std::optional<UnwindRule> Module::unwind_rule(Address address,
                                              const Architecture &architecture) const {
  if (!image) return std::nullopt;
  if (auto rule = UnwindRule::find(load(call_frames_)->table(), to_link(address), architecture)) {
    return rule;
  }
  return UnwindRule::find(load(debug_info_)->frame_table(), to_link(address), architecture);
}

CompileUnit *Module::unit_at(Address address) const {
  return image ? load(debug_info_)->unit_at(to_link(address)) : nullptr;
}

std::vector<SourceFrame> Module::source_frames(Address address) const {
  CompileUnit *unit = unit_at(address);
  auto frames = unit != nullptr ? unit->frames_at(to_link(address)) : std::vector<SourceFrame>(1);
  if (SourceFrame &outermost = frames.back(); outermost.symbol.empty()) {
    outermost.symbol = function_at(address).symbol;
    outermost.function = source_name(outermost.symbol);
  }
  return frames;
}

std::vector<Address> Module::line_starts(Address address) const {
  std::vector<Address> starts;
  if (CompileUnit *unit = unit_at(address)) {
    for (const LinkAddress start : unit->line_starts(to_link(address))) {
      starts.push_back(to_process(start));
    }
  }
  return starts;
}

}  // namespace corefile
