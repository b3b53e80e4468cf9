// What /proc says.
#pragma once

#include <sys/types.h>

#include <string>

namespace corefile::live {

std::string proc_path(pid_t id, const std::string &name);
// Empty if it cannot be read.
std::string read_text(const std::string &path);
// The value of a line of a thread's "status", such as "Tgid".
std::string status_field(pid_t tid, const std::string &name);
// 0 if the thread has gone.
pid_t process_of(pid_t tid);
// Whether the process has a namespace of that kind, such as "mnt", that is not this one's.
bool has_own_namespace(pid_t pid, const std::string &kind);

}  // namespace corefile::live
