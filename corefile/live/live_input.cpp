#include "corefile/live/live_input.h"

#include <sys/procfs.h>

#include <sstream>
#include <unordered_map>

#include "core_format.h"
#include "corefile/input_error.h"
#include "corefile/live/proc.h"

namespace corefile::live {
namespace {

constexpr std::uint64_t page_size = 4096;

template <class T>
std::string_view bytes_of(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

// As the process itself knows it, which is what its locks hold.
pid_t inner_id(pid_t tid) {
  const std::string ids = status_field(tid, "NSpid");
  return ids.empty() ? tid : std::stoi(ids.substr(ids.rfind('\t') + 1));
}

void add_thread(const Access &access, const Stop &stop, pid_t id, bool is_signalled,
                std::string &notes) {
  const std::string general = access.note(stop.tid, NT_PRSTATUS);
  elf_prstatus status{};
  if (general.size() != sizeof status.pr_reg) return;
  status.pr_pid = id;
  status.pr_cursig = static_cast<short>(is_signalled ? stop.signal() : 0);
  std::memcpy(&status.pr_reg, general.data(), general.size());
  append_note(notes, {}, "CORE", NT_PRSTATUS, bytes_of(status));
  if (is_signalled) append_note(notes, {}, "CORE", NT_SIGINFO, access.note(stop.tid, NT_SIGINFO));
  append_note(notes, {}, "CORE", NT_FPREGSET, access.note(stop.tid, NT_FPREGSET));
#ifdef __aarch64__
  for (const std::uint32_t type : {NT_ARM_TLS, NT_ARM_PAC_MASK})
    append_note(notes, {}, "LINUX", type, access.note(stop.tid, type));
#endif
}

std::vector<Elf64_Phdr> read_mappings(pid_t tid, std::string &notes) {
  std::vector<Elf64_Phdr> segments;
  std::string ranges;
  std::string paths;
  std::istringstream lines(read_text(proc_path(tid, "maps")));
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  char dash = 0;
  for (std::string rights, device, inode, path;
       lines >> std::hex >> start >> dash >> end >> rights >> offset >> device >> inode &&
       std::getline(lines, path);) {
    path.erase(0, path.find_first_not_of(' '));
    const Elf64_Word flags = (rights[0] == 'r' ? PF_R : 0U) | (rights[1] == 'w' ? PF_W : 0U) |
                             (rights[2] == 'x' ? PF_X : 0U);
    // Reading a device's memory can have effects.
    const bool is_device = path.starts_with("/dev/") && !path.starts_with("/dev/shm/") &&
                           !path.starts_with("/dev/zero");
    segments.push_back({PT_LOAD, flags, 0, start, 0,
                        (flags & PF_R) != 0 && !is_device ? end - start : 0, end - start,
                        page_size});
    if (!path.starts_with('/')) continue;
    ranges += bytes_of(std::array{start, end, offset / page_size});
    paths += path + '\0';
  }
  const std::array header{std::uint64_t{ranges.size() / 24}, page_size};
  append_note(notes, {}, "CORE", NT_FILE, std::string(bytes_of(header)) + ranges + paths);
  return segments;
}

// Copies pages into the place that the core has for them, each once.
class Fetcher {
 public:
  explicit Fetcher(const Access &access) : read_(access.read) {}

  std::size_t operator()(Address address, Bytes place) {
    std::size_t done = 0;
    while (done < place.size()) {
      const std::uint64_t within = (address.value + done) % page_size;
      const std::uint64_t page = address.value + done - within;
      const auto [entry, is_new] = is_present_.try_emplace(page);
      if (is_new)
        entry->second =
            read_(page, {const_cast<std::byte *>(place.data()) + done - within, page_size});
      if (!entry->second) break;
      done += page_size - within;
    }
    return std::min(done, place.size());
  }

 private:
  decltype(Access::read) read_;
  std::unordered_map<std::uint64_t, bool> is_present_;
};

}  // namespace

Input live_input(pid_t pid, const std::vector<Stop> &stops, bool is_signalled,
                 const Access &access) {
  const std::string name = "process " + std::to_string(pid);
  // The first thread may have ended while others run.
  const pid_t tid = stops.front().tid;
  const bool has_own_ids = has_own_namespace(tid, "pid");
  std::string notes;
  for (const Stop &stop : stops)
    add_thread(access, stop, has_own_ids ? inner_id(stop.tid) : stop.tid,
               is_signalled && &stop == stops.data(), notes);
  if (notes.empty())
    throw InputError(name + " is a 32-bit program, or has ended; take a core of it with gcore");
  elf_prpsinfo info{};
  info.pr_pid = has_own_ids ? inner_id(pid) : pid;
  append_note(notes, {}, "CORE", NT_PRPSINFO, bytes_of(info));
  append_note(notes, {}, "CORE", NT_AUXV, read_text(proc_path(tid, "auxv")));
  const std::vector<Elf64_Phdr> segments = read_mappings(tid, notes);

  static const Elf64_Ehdr own = *value_at<Elf64_Ehdr>(MappedFile("/proc/self/exe").bytes());
  const std::string start = core_start(std::as_bytes(std::span(own.e_ident)), own, segments, notes);
  std::uint64_t size = start.size();
  for (const Elf64_Phdr &segment : segments) size += segment.p_filesz;
  MappedFile file = MappedFile::blank(size, name);
  std::memcpy(const_cast<std::byte *>(file.bytes().data()), start.data(), start.size());
  return {name, std::move(file), std::time(nullptr), false, false, Fetcher(access)};
}

}  // namespace corefile::live
