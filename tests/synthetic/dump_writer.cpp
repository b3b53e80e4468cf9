#include "synthetic/dump_writer.h"

#include <utility>

#include "corefile/cuda/cubin.h"
#include "synthetic/marks.h"

namespace synthetic {
namespace {

using namespace corefile::cuda;

constexpr std::uint32_t multiprocessors = 132;
constexpr std::uint32_t register_count = 64;
constexpr std::uint64_t context_id = 0x1000;
constexpr std::uint64_t module_handle = 0x2000;

template <class T>
std::string bytes_of(const T &value, std::size_t size = sizeof(T)) {
  std::string bytes(reinterpret_cast<const char *>(&value), sizeof value);
  bytes.resize(size);
  return bytes;
}

template <class T>
void put(std::string &file, std::size_t offset, const T &value) {
  file.replace(offset, sizeof value, bytes_of(value));
}

class Writer {
 public:
  Writer(const std::string &image, const Launch &launch) : image_(image), launch_(launch) {}

  std::string write() {
    const std::string strings("\0Synthetic GPU\0GH100\0sm_90\0", 27);
    add(static_cast<Section>(SHT_STRTAB), ".strtab", strings, 0, {});
    const DeviceRow device{1, 15, 21, 0, 0, 0, multiprocessors, 64, 32, 255, 8, 9, 0, 16, 0};
    const auto devices = add_rows(Section::devices, "devtbl", std::vector{device}, 88, {});
    const ContextRow context{context_id, 0x7f1000000000, 0x7f2000000000, 0, 0, host_thread};
    const auto contexts =
        add_rows(Section::contexts, "ctxtbl", std::vector{context}, 40, child(devices, 0, "dev"));
    const auto modules = add_rows(Section::modules, "modtbl", std::vector{module_handle}, 8,
                                  child(contexts, 0, "ctx"));
    add(Section::relocated_cubin, "relfimg", image_, 0, child(modules, 0, "mod"));
    const GridRow grid{
        1, context_id, launch_.entry,  launch_.entry,          module_handle,   0, 0,          1,
        0, 2,          register_count, {launch_.blocks, 1, 1}, launch_.threads, 0, host_thread};
    add_rows(Section::grids, "gridtbl", std::vector{grid}, 136, child(devices, 0, "dev"));
    std::vector<MultiprocessorRow> rows(multiprocessors);
    for (std::uint32_t index = 0; index < multiprocessors; ++index) rows[index].id = index;
    const auto table =
        add_rows(Section::multiprocessors, "smtbl", rows, 48, child(devices, 0, "dev"), 8);
    for (std::uint32_t index = 0; index < std::min(multiprocessors, launch_.blocks); ++index)
      add_blocks(index, child(table, index, "sm"));
    return finish();
  }

 private:
  // A row of a table, and the ending of the names of the sections below it.
  struct Parent {
    std::uint32_t table = 0;
    std::uint32_t row = 0;
    std::string path;
  };

  static Parent child(const Parent &table, std::uint32_t row, const std::string &word) {
    return {table.table, row, table.path + '.' + word + std::to_string(row)};
  }

  Parent add(Section kind, const std::string &name, const std::string &bytes, std::size_t row_size,
             const Parent &parent) {
    sections_.push_back({static_cast<std::uint32_t>(names_.size()),
                         static_cast<std::uint32_t>(kind), 0, 0, file_.size(), bytes.size(),
                         parent.table, parent.row, 1, row_size});
    names_ += (name.starts_with('.') ? name : ".cudbg." + name + parent.path) + '\0';
    file_ += bytes;
    file_.resize((file_.size() + 7) / 8 * 8);
    return {static_cast<std::uint32_t>(sections_.size() - 1), 0, parent.path};
  }

  template <class Row>
  Parent add_rows(Section kind, const std::string &name, const std::vector<Row> &rows,
                  std::size_t newest, const Parent &parent, std::size_t oldest = sizeof(Row)) {
    const std::size_t size = launch_.has_oldest_rows ? oldest : newest;
    std::string bytes;
    for (const Row &row : rows) bytes += bytes_of(row, size);
    return add(kind, name, bytes, size, parent);
  }

  void add_blocks(std::uint32_t multiprocessor, const Parent &parent) {
    std::vector<BlockRow> rows;
    for (auto block = multiprocessor; block < launch_.blocks; block += multiprocessors)
      rows.push_back({1, {block, 0, 0}, 0});
    const Parent table = add_rows(Section::blocks, "ctatbl", rows, 56, parent);
    std::uint32_t next_warp = 0;
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      const Parent block = child(table, row, "cta");
      if (!launch_.shared.empty()) add(Section::shared_memory, "shared", launch_.shared, 0, block);
      add_warps(rows[row].index[0], next_warp, block);
    }
  }

  void add_warps(std::uint32_t block, std::uint32_t &next_warp, const Parent &parent) {
    std::vector<WarpRow> rows(launch_.threads[0] * launch_.threads[1] / 32);
    std::vector<LaneState> lanes;
    for (std::uint32_t position = 0; position < rows.size() * 32; ++position) {
      const LaneState &lane = lanes.emplace_back(launch_.lane(block, position));
      WarpRow &warp = rows[position / 32];
      if (!lane.stack.empty()) warp.active_lanes = warp.valid_lanes |= 1U << position % 32;
      if (lane.exception == 0) continue;
      warp.error_pc = lane.stack.front();
      warp.has_error_pc = 1;
    }
    for (WarpRow &warp : rows) warp.id = next_warp++;
    const Parent table = add_rows(Section::warps, "wptbl", rows, 64, parent);
    for (std::uint32_t warp = 0; warp < rows.size(); ++warp)
      add_lanes(lanes, warp * 32, child(table, warp, "wp"));
  }

  void add_lanes(const std::vector<LaneState> &lanes, std::uint32_t first, const Parent &parent) {
    std::vector<LaneRow> rows;
    for (std::uint32_t position = first; position < first + 32; ++position) {
      const LaneState &lane = lanes[position];
      if (lane.stack.empty()) continue;
      rows.push_back({lane.stack.front(),
                      lane.stack.front() - launch_.entry,
                      position - first,
                      {position % launch_.threads[0], position / launch_.threads[0], 0},
                      lane.exception,
                      static_cast<std::uint32_t>(lane.stack.size() - 1),
                      0,
                      0});
    }
    const Parent table = add_rows(Section::lanes, "lntbl", rows, 56, parent);
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      const LaneState &lane = lanes[first + rows[row].id];
      const Parent owner = child(table, row, "ln");
      std::string registers(std::size_t{4} * register_count, '\0');
      put(registers, std::size_t{4} * lane.pair, lane.value);
      add(Section::registers, "regs", registers, 4, owner);
      add(Section::predicates, "pred", std::string(32, '\0'), 4, owner);
      std::vector<BacktraceRow> calls;
      for (std::uint32_t level = 0; level + 1 < lane.stack.size(); ++level)
        calls.push_back({lane.stack[level + 1] - launch_.entry, lane.stack[level + 1], level, 0});
      add_rows(Section::backtrace, "bt", calls, sizeof(BacktraceRow), owner);
    }
  }

  std::string finish() {
    sections_[1] = {1, SHT_STRTAB, 0, 0, file_.size(), names_.size(), 0, 0, 1, 0};
    file_ += names_;
    file_.resize((file_.size() + 7) / 8 * 8);
    const bool is_extended = sections_.size() >= SHN_LORESERVE;
    if (is_extended) sections_[0].sh_size = sections_.size();
    put(file_, 0,
        Elf64_Ehdr{{ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 0x33, 7},
                   ET_CORE,
                   EM_CUDA,
                   EV_CURRENT,
                   0,
                   0,
                   file_.size(),
                   0,
                   sizeof(Elf64_Ehdr),
                   0,
                   0,
                   sizeof(Elf64_Shdr),
                   static_cast<Elf64_Half>(is_extended ? 0 : sections_.size()),
                   1});
    for (const Elf64_Shdr &section : sections_) file_ += bytes_of(section);
    return std::move(file_);
  }

  const std::string &image_;
  const Launch &launch_;
  std::string file_ = std::string(sizeof(Elf64_Ehdr), '\0');
  std::string names_{"\0.shstrtab\0", 11};
  std::vector<Elf64_Shdr> sections_ = std::vector<Elf64_Shdr>(2);
};

}  // namespace

std::string relocated(std::string cubin) {
  const corefile::Bytes bytes = std::as_bytes(std::span(cubin));
  const Sections sections(bytes);
  const auto table = corefile::value_at<Elf64_Ehdr>(bytes).value_or(Elf64_Ehdr{}).e_shoff;
  std::uint64_t next = 0x7f0000100000;
  for (std::size_t index = 0; index < sections.size(); ++index) {
    Elf64_Shdr section = sections[index];
    if ((section.sh_flags & SHF_ALLOC) == 0 || sections.name(section).starts_with(".nv.shared"))
      continue;
    section.sh_addr = std::exchange(next, next + (section.sh_size + 0x1ff) / 0x100 * 0x100);
    put(cubin, table + index * sizeof section, section);
  }
  std::vector<std::uint64_t> values;
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const Elf64_Shdr list = sections[index];
    for (auto at = list.sh_offset; list.sh_type == SHT_SYMTAB && at < list.sh_offset + list.sh_size;
         at += sizeof(Elf64_Sym)) {
      auto symbol = corefile::value_at<Elf64_Sym>(bytes, at).value_or(Elf64_Sym{});
      values.push_back(symbol.st_value += sections[symbol.st_shndx].sh_addr);
      put(cubin, at, symbol);
    }
    if (list.sh_type != SHT_RELA || !sections.name(list).starts_with(".rela.debug")) continue;
    for (auto at = list.sh_offset; at < list.sh_offset + list.sh_size; at += sizeof(Elf64_Rela)) {
      const auto entry = corefile::value_at<Elf64_Rela>(bytes, at).value_or(Elf64_Rela{});
      if (ELF64_R_TYPE(entry.r_info) == 2)
        put(cubin, sections[list.sh_info].sh_offset + entry.r_offset,
            values.at(ELF64_R_SYM(entry.r_info)) + static_cast<std::uint64_t>(entry.r_addend));
    }
  }
  return cubin;
}

std::string dump_of(const std::string &image, const Launch &launch) {
  return Writer(image, launch).write();
}

}  // namespace synthetic
