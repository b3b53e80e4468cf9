#include "live/live_snapshot.h"

#include "bridge/debuggee.h"
#include "corefile/input_error.h"
#include "corefile/live/live_input.h"
#include "corefile/live/proc.h"
#include "shrink/shrink.h"

namespace inspector {
namespace {

using namespace corefile::live;

Snapshot snapshot_of(corefile::Input input, pid_t tid, SnapshotOptions options,
                     const std::string &core_path) {
  input.keeps_reads = !core_path.empty();
  // The kernel still has a program that was deleted or replaced.
  if (!options.program) options.program = proc_path(tid, "exe");
  const corefile::Process process(std::move(input), options.program, options.binaries);
  Debuggee debuggee(process);
  Snapshot snapshot = take_snapshot(debuggee, options);
  try {
    if (!core_path.empty()) write_reduced(debuggee, core_path);
  } catch (const std::runtime_error &error) {
    snapshot.warnings.push_back({"core_not_kept", std::string(error.what()) + '.'});
  }
  return snapshot;
}

}  // namespace

Snapshot snapshot_of_stopped(pid_t pid, const std::vector<Stop> &stops, bool is_signalled,
                             SnapshotOptions options, const std::string &core_path) {
  return snapshot_of(live_input(pid, stops, is_signalled), stops.front().tid, std::move(options),
                     core_path);
}

// A rehearsal on the running process opens its symbols, frame information and DWARF, which is most
// of the work, and leaves only its memory to be read during a pause.
LiveProcess::LiveProcess(pid_t pid, SnapshotOptions options)
    : pid_(process_of(pid)), options_(std::move(options)) {
  if (pid_ == 0)
    throw corefile::InputError("there is no process " + std::to_string(pid) + "; 'ps' lists them");
  std::optional<Pause> pause(std::in_place, pid_);
  const pid_t tid = pause->stops().front().tid;
  corefile::Input input = live_input(pid_, pause->stops(), false);
  pause.reset();
  snapshot_of(std::move(input), tid, options_, "");
}

Snapshot LiveProcess::snapshot() const {
  return snapshot_of_stopped(pid_, Pause(pid_).stops(), false, options_);
}

std::string root_of(pid_t pid) {
  return has_own_namespace(pid, "mnt") ? proc_path(pid, "root") : "";
}

}  // namespace inspector
