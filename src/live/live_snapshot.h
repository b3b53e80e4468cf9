// Snapshots of running processes.
#pragma once

#include "corefile/live/stops.h"
#include "snapshot/take_snapshot.h"

namespace inspector {

// Of a process that this one has stopped. If `core_path` is not empty, a reduced core is left
// there.
Snapshot snapshot_of_stopped(pid_t pid, const std::vector<corefile::live::Stop> &stops,
                             bool is_signalled, SnapshotOptions options,
                             const std::string &core_path = "");

// Of a process that a debugger has stopped. That one has opened its memory as standard input, and
// written its threads' notes to a file.
Snapshot snapshot_of_lent(pid_t pid, const std::string &notes_path, SnapshotOptions options);

// Stops the process only while its memory is read. Both throw corefile::InputError.
class LiveProcess {
 public:
  LiveProcess(pid_t pid, SnapshotOptions options);

  Snapshot snapshot() const;

 private:
  pid_t pid_;
  SnapshotOptions options_;
};

// The root of a process that is in a container; or else nothing.
std::string root_of(pid_t pid);

}  // namespace inspector
