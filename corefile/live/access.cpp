#include "corefile/live/access.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <charconv>
#include <csignal>
#include <map>
#include <sstream>

#include "corefile/bytes.h"

namespace corefile::live {
namespace {

std::string traced_note(pid_t tid, std::uint32_t type) {
  std::string bytes(1024, '\0');
  iovec place{bytes.data(), sizeof(siginfo_t)};
  if (type != NT_SIGINFO) place.iov_len = bytes.size();
  const long result = type == NT_SIGINFO ? ptrace(PTRACE_GETSIGINFO, tid, nullptr, bytes.data())
                                         : ptrace(PTRACE_GETREGSET, tid, long{type}, &place);
  bytes.resize(result == 0 ? place.iov_len : 0);
  return bytes;
}

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    unsigned char byte = 0;
    std::from_chars(digits.begin(), digits.begin() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

Access own_access(pid_t tid) {
  return {traced_note, [tid](std::uint64_t address, std::span<std::byte> into) {
            const iovec own{into.data(), into.size()};
            const iovec other{std::bit_cast<void *>(address), into.size()};
            return process_vm_readv(tid, &own, 1, &other, 1, 0) == std::ssize(into);
          }};
}

LentProcess lent_process(const std::string &notes, int memory) {
  std::map<std::pair<pid_t, std::uint32_t>, std::string> given;
  std::istringstream lines(notes);
  std::pair<pid_t, std::uint32_t> key;
  for (std::string digits; lines >> key.first >> key.second >> digits;)
    given[key] = from_hex(digits);

  LentProcess process;
  process.access.note = [given](pid_t tid, std::uint32_t type) {
    const auto found = given.find({tid, type});
    return found != given.end() ? found->second : "";
  };
  process.access.read = [memory](std::uint64_t address, std::span<std::byte> into) {
    return pread(memory, into.data(), into.size(), static_cast<off_t>(address)) == std::ssize(into);
  };
  for (const auto &[listed, bytes] : given) {
    if (listed.second != NT_PRSTATUS) continue;
    const std::string info = process.access.note(listed.first, NT_SIGINFO);
    const int signal = value_at<int>(std::as_bytes(std::span(info))).value_or(0);
    process.stops.push_back({listed.first, W_STOPCODE(signal & 0xff)});
  }
  return process;
}

}  // namespace corefile::live
