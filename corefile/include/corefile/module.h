// A program or library as the process had it loaded. Its tables are read on first use.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "corefile/call_frame_info.h"
#include "corefile/debug_info.h"
#include "corefile/symbol_table.h"

namespace corefile {

struct Function {
  Range<Address> range;     // Empty if not known.
  std::string_view symbol;  // NUL-terminated; empty if it has none.
};

class Module {
 public:
  enum class FileStatus { found, missing, other_build };

  std::string path;  // As the process knew it.
  Range<Address> range;
  std::uint64_t bias = 0;  // What the loader added to each LinkAddress.
  std::string build_id;    // Hexadecimal; empty if the core does not say.
  FileStatus file_status = FileStatus::missing;
  bool is_executable = false;
  std::shared_ptr<const ElfImage> image;  // Null unless the file was found.

  std::string_view file_name() const;
  LinkAddress to_link(Address address) const { return {address.value - bias}; }
  Address to_process(LinkAddress address) const { return {address.value + bias}; }

  std::optional<Symbol> exported_symbol(std::string_view name) const;
  std::optional<Symbol> symbol_named(std::string_view name) const;
  Function function_at(Address address) const;
  std::optional<Symbol> variable_at(Address address) const;
  std::optional<UnwindRule> unwind_rule(Address address, const Architecture &architecture) const;
  // Innermost first and never empty: what is not known is left blank.
  std::vector<SourceFrame> source_frames(Address address) const;
  // See CompileUnit::line_starts.
  std::vector<Address> line_starts(Address address) const;
  CompileUnit *unit_at(Address address) const;
  // The addresses that the loader has filled in for the functions that the module calls.
  std::vector<Address> imports(const Memory &memory) const;

 private:
  template <class Table>
  Table *load(std::unique_ptr<Table> &table) const;

  mutable std::unique_ptr<SymbolTable> symbols_;
  mutable std::unique_ptr<CallFrameInfo> call_frames_;
  mutable std::unique_ptr<DebugInfo> debug_info_;
  mutable std::unordered_map<Address, Function> functions_;
};

}  // namespace corefile
