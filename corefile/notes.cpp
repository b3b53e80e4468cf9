#include "corefile/notes.h"

#include <elf.h>

#include <csignal>

#include "corefile/ranges.h"

namespace corefile {
namespace {

// Offsets in the 64-bit kernel's elf_prstatus, elf_prpsinfo and siginfo.
constexpr std::uint64_t status_signal = 12;
constexpr std::uint64_t status_thread_id = 32;
constexpr std::uint64_t status_registers = 112;
constexpr std::uint64_t info_pid = 24;

struct SignalInfo {
  std::int32_t number;
  std::int32_t error;
  std::int32_t code;
  std::uint64_t address_or_sender;
};

void read_status(Bytes body, const Architecture &architecture, Notes &notes) {
  const auto id = value_at<ThreadId>(body, status_thread_id);
  Thread thread;
  if (!id || !architecture.read_registers(slice(body, status_registers), thread)) return;
  thread.id = *id;
  // The thread that took the signal comes first. SIGSTOP is only a debugger's way to attach.
  const int signal = value_at<std::int16_t>(body, status_signal).value_or(0);
  if (notes.threads.empty() && signal != 0 && signal != SIGSTOP) {
    notes.signal.emplace();
    notes.signal->number = signal;
    notes.signal->thread = *id;
  }
  notes.threads.push_back(thread);
}

bool is_fault(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
}

void read_signal_info(Bytes body, Signal &signal) {
  const auto info = value_at<SignalInfo>(body);
  if (!info || info->number != signal.number) return;
  signal.code = info->code;
  if (info->code == SI_USER || info->code == SI_TKILL || info->code == SI_QUEUE) {
    // A sender outside the process's PID namespace shows as 0.
    const auto sender = static_cast<std::int32_t>(info->address_or_sender);
    if (sender != 0) signal.sender_pid = sender;
  } else if (info->code > 0 && info->code != SI_KERNEL && is_fault(signal.number)) {
    signal.fault_address = Address{info->address_or_sender};
  }
}

void read_auxiliary_vector(Bytes body, Notes &notes) {
  using Entry = std::array<std::uint64_t, 2>;
  for (std::uint64_t at = 0; const auto entry = value_at<Entry>(body, at); at += sizeof(Entry)) {
    if (entry->front() == AT_NULL) break;
    notes.auxiliary_vector.emplace(entry->front(), entry->back());
  }
}

void read_file_mappings(Bytes body, Notes &notes) {
  struct Header {
    std::uint64_t count;
    std::uint64_t page_size;
  };
  struct Entry {
    Address start;
    Address end;
    std::uint64_t page;
  };
  const auto header = value_at<Header>(body);
  if (!header || header->count > body.size() / sizeof(Entry)) return;
  std::uint64_t path_offset = sizeof(Header) + header->count * sizeof(Entry);
  for (std::uint64_t index = 0; index < header->count; ++index) {
    const auto entry = value_at<Entry>(body, sizeof(Header) + index * sizeof(Entry));
    if (!entry) break;
    const std::string_view path = string_at(body, path_offset);
    path_offset += path.size() + 1;
    if (entry->end <= entry->start) continue;
    notes.mappings.push_back(
        {{entry->start, entry->end - entry->start}, entry->page * header->page_size, path});
  }
}

}  // namespace

std::optional<Address> Notes::auxiliary_address(std::uint64_t type) const {
  const auto entry = auxiliary_vector.find(type);
  if (entry == auxiliary_vector.end()) return std::nullopt;
  return Address{entry->second};
}

void for_each_note(Bytes segment, const NoteVisitor &visit) {
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  for (std::uint64_t at = 0; const auto header = value_at<Elf64_Nhdr>(segment, at);) {
    const std::uint64_t name_at = at + sizeof(Elf64_Nhdr);
    const std::uint64_t body_at = name_at + padded(header->n_namesz);
    const Bytes body = slice(segment, body_at, header->n_descsz);
    if (body.size() < header->n_descsz) return;
    visit(string_at(slice(segment, name_at, header->n_namesz)), header->n_type, body);
    at = body_at + padded(header->n_descsz);
  }
}

void read_core_notes(Bytes segment, const Architecture &architecture, Notes &notes) {
  for_each_note(segment, [&](std::string_view owner, std::uint32_t type, Bytes body) {
    if (owner != "CORE") return;
    switch (type) {
    case NT_PRSTATUS: read_status(body, architecture, notes); break;
    case NT_PRPSINFO: notes.pid = value_at<std::int32_t>(body, info_pid); break;
    case NT_FPREGSET:
      if (!notes.threads.empty()) notes.threads.back().float_registers = body;
      break;
    case NT_AUXV: read_auxiliary_vector(body, notes); break;
    case NT_FILE: read_file_mappings(body, notes); break;
    case NT_SIGINFO:
      if (notes.signal && notes.threads.size() == 1) read_signal_info(body, *notes.signal);
      break;
    default: break;
    }
  });
  sort_by_start(notes.mappings);
}

}  // namespace corefile
