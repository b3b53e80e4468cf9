#include "corefile/live/proc.h"

#include <filesystem>
#include <fstream>
#include <sstream>

namespace corefile::live {

std::string proc_path(pid_t id, const std::string &name) {
  return "/proc/" + std::to_string(id) + '/' + name;
}

std::string read_text(const std::string &path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::move(text).str();
}

std::string status_field(pid_t tid, const std::string &name) {
  const std::string status = read_text(proc_path(tid, "status"));
  const std::size_t label = status.find('\n' + name + ":\t");
  if (label == std::string::npos) return "";
  const std::size_t start = label + name.size() + 3;
  return status.substr(start, status.find('\n', start) - start);
}

pid_t process_of(pid_t tid) { return std::stoi('0' + status_field(tid, "Tgid")); }

bool has_own_namespace(pid_t pid, const std::string &kind) {
  std::error_code failure;
  const auto other = std::filesystem::read_symlink(proc_path(pid, "ns/" + kind), failure);
  return !failure && other != std::filesystem::read_symlink("/proc/self/ns/" + kind, failure);
}

}  // namespace corefile::live
