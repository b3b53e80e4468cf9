#include "corefile/module_finder.h"

#include <climits>

#include "corefile/input_error.h"
#include "corefile/loader_list.h"
#include "corefile/ranges.h"

namespace corefile {
namespace {

constexpr std::uint64_t vdso_size_limit = 1U << 20U;

std::string to_hex(Bytes bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const std::byte byte : bytes) {
    text += digits[std::to_integer<unsigned>(byte) / digits.size()];
    text += digits[std::to_integer<unsigned>(byte) % digits.size()];
  }
  return text;
}

template <class Source>
std::shared_ptr<const ElfImage> try_open(const Source &source) {
  try {
    return std::make_shared<const ElfImage>(source);
  } catch (const InputError &) {
    return nullptr;
  }
}

class ModuleFinder {
 public:
  ModuleFinder(const CoreFile &core, const ModuleSearch &search)
      : core_(core), notes_(core.notes()), search_(search) {}

  std::vector<Module> find() && {
    add_mapped_files();
    add_vdso();
    if (notes_.mappings.empty()) add_unmapped_executable();
    add_from_loader_list();
    attach_offloaded_code();
    return std::move(modules_);
  }

 private:
  void add_mapped_files() {
    const std::span<const FileMapping> mappings = notes_.mappings;
    for (std::size_t first = 0, end = 0; first < mappings.size(); first = end) {
      end = first + 1;
      while (end < mappings.size() && mappings[end].path == mappings[first].path) ++end;
      add_file(mappings.subspan(first, end - first));
    }
  }

  // One file can be mapped as a module and, right beside that, as plain data.
  void add_file(std::span<const FileMapping> mappings) {
    const auto has_code = [this](const FileMapping &mapping) {
      const CoreFile::Segment *segment = core_.segment_at(mapping.range.start);
      // gcore writes no segment for a mapping that it leaves out.
      return segment == nullptr || segment->executable;
    };
    if (std::ranges::none_of(mappings, has_code)) return;
    for (const FileMapping &mapping : mappings) {
      const Address start = mapping.range.start;
      if (mapping.file_offset != 0 || (!modules_.empty() && start < modules_.back().range.end())) {
        continue;
      }
      const Bytes stored = core_.stored_from(start);
      if (!stored.empty() && !has_elf_magic(stored)) continue;
      Module module = make_module(mapping.path, {start, mappings.back().range.end() - start});
      const bool is_known_data =
          stored.empty() && !module.image && core_.segment_at(start) == nullptr;
      if (!is_known_data && is_loaded(module)) modules_.push_back(std::move(module));
    }
  }

  // A loaded file has its writable segment in a mapping of its own.
  bool is_loaded(const Module &module) const {
    if (!module.image) return true;
    return std::ranges::all_of(module.image->headers().segments, [&](const Elf64_Phdr &segment) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0 || segment.p_filesz == 0) {
        return true;
      }
      const Address address = module.to_process({segment.p_vaddr});
      const FileMapping *mapping = find_containing(notes_.mappings, address);
      return mapping != nullptr && mapping->range.start != module.range.start &&
             mapping->file_offset + (address - mapping->range.start) == segment.p_offset;
    });
  }

  void add_vdso() {
    const auto start = notes_.auxiliary_address(AT_SYSINFO_EHDR);
    if (!start) return;
    Module module;
    module.path = "[vdso]";
    module.image = try_open(slice(core_.stored_from(*start), 0, vdso_size_limit));
    if (!module.image) return;
    module.file_status = Module::FileStatus::found;
    place(module, *start, module.image->headers());
    modules_.push_back(std::move(module));
    sort_by_start(modules_);
  }

  // The kernel leaves NT_FILE out when it would be too large.
  void add_unmapped_executable() {
    const auto headers = notes_.auxiliary_address(AT_PHDR);
    const CoreFile::Segment *segment = headers ? core_.segment_at(*headers) : nullptr;
    if (segment == nullptr) return;
    const Address name = notes_.auxiliary_address(AT_EXECFN).value_or(Address{});
    modules_.push_back(make_module(core_.string(name, PATH_MAX).value_or(""), segment->range));
    sort_by_start(modules_);
  }

  void add_from_loader_list() {
    const auto executable = std::ranges::find_if(modules_, &Module::is_executable);
    if (executable == modules_.end()) return;
    const auto headers = headers_of(*executable);
    const Elf64_Phdr *dynamic = headers ? headers->find(PT_DYNAMIC) : nullptr;
    if (dynamic == nullptr) return;

    std::vector<Module> unlisted;
    for (const LoadedObject &object :
         read_loader_list(core_, {executable->to_process({dynamic->p_vaddr}), dynamic->p_memsz})) {
      // A shared library is linked at address 0, so its bias is where it starts.
      const Address start{object.bias};
      if (object.path.empty() || object.dynamic_section <= start ||
          find_containing(modules_, object.dynamic_section) != nullptr) {
        continue;
      }
      unlisted.push_back(make_module(object.path, {start, object.dynamic_section - start}));
    }
    std::ranges::move(unlisted, std::back_inserter(modules_));
    sort_by_start(modules_);
  }

  // libomptarget loads code for the host as a device from a temporary copy of a part of the
  // program.
  void attach_offloaded_code() {
    constexpr std::uint32_t offloading_section = 0x6fff4c0b;
    for (Module &module : modules_) {
      const auto loaded = !module.image && module.file_name().starts_with("tmpfile_")
                              ? headers_of(module)
                              : std::nullopt;
      for (auto owner = modules_.begin(); loaded && !module.image && owner != modules_.end();
           ++owner) {
        for (const auto &section : owner->image ? owner->image->sections(offloading_section)
                                                : std::vector<ElfImage::Section>{})
          attach_embedded(module, *loaded, section.contents);
      }
    }
  }

  static void attach_embedded(Module &module, const ElfHeaders &loaded, Bytes bytes) {
    for (std::size_t at = 0;
         !module.image && (at = as_text(bytes).find(ELFMAG, at)) != std::string_view::npos; ++at) {
      const auto headers = ElfHeaders::parse(slice(bytes, at));
      if (headers && loaded.same_build(*headers)) module.image = try_open(slice(bytes, at));
      if (module.image) module.file_status = Module::FileStatus::found;
    }
  }

  // `range` serves for a module whose headers are neither in the core nor on disk.
  Module make_module(std::string_view path, Range<Address> range) const {
    constexpr std::string_view deleted = " (deleted)";
    if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
    Module module;
    module.path = path;
    module.range = range;
    module.bias = range.start.value;
    const Address program_headers = notes_.auxiliary_address(AT_PHDR).value_or(Address{});
    module.is_executable = range.contains(program_headers);
    attach_file(module);
    if (const auto headers = headers_of(module)) place(module, range.start, *headers);
    return module;
  }

  std::optional<ElfHeaders> headers_of(const Module &module) const {
    if (module.image) return module.image->headers();
    return ElfHeaders::parse(core_.stored_from(module.range.start));
  }

  static void place(Module &module, Address start, const ElfHeaders &headers) {
    const Range<LinkAddress> extent = headers.extent();
    module.range = {start, extent.size};
    module.bias = start.value - extent.start.value;
    module.build_id = to_hex(headers.build_id);
  }

  void attach_file(Module &module) const {
    const auto loaded = ElfHeaders::parse(core_.stored_from(module.range.start));
    const auto take = [&](const std::shared_ptr<const ElfImage> &image) {
      if (!image) return false;
      const bool matches = loaded ? loaded->same_build(image->headers()) : fits(module, *image);
      module.file_status = matches ? Module::FileStatus::found : Module::FileStatus::other_build;
      if (matches) module.image = image;
      return matches;
    };
    // A program that was started through the loader is not the kernel's executable.
    const auto &given = search_.given_program;
    const bool offer_given =
        module.is_executable || (given && loaded && loaded->same_build(given->headers()));
    if (offer_given && take(given)) return;
    if (take(try_open(module.path))) return;
    take(try_open((search_.core_folder / module.file_name()).string()));
  }

  // All that can be checked when the core did not keep the file's first page.
  bool fits(const Module &module, const ElfImage &image) const {
    const ElfHeaders &headers = image.headers();
    const auto entry = notes_.auxiliary_address(AT_ENTRY);
    return !module.is_executable || !entry ||
           *entry - module.range.start == headers.file.e_entry - headers.extent().start.value;
  }

  const CoreFile &core_;
  const Notes &notes_;
  const ModuleSearch &search_;
  std::vector<Module> modules_;
};

}  // namespace

std::vector<Module> find_modules(const CoreFile &core, const ModuleSearch &search) {
  return ModuleFinder(core, search).find();
}

}  // namespace corefile
