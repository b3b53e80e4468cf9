// Fills in a snapshot's runtimes and regions, and each thread's part in them, through OMPD.
#pragma once

#include <map>
#include <unordered_set>

#include "bridge/session.h"
#include "snapshot/directives.h"

namespace inspector {

// What OMPD has said about code, for naming frames.
struct OpenMpCode {
  std::unordered_set<const corefile::Module *> runtimes;
  Directives directives;
};

class OpenMpReader {
 public:
  struct ThreadView {
    std::optional<OpenMpThread> openmp;
    std::size_t frames_in_region = SIZE_MAX;
  };

  OpenMpReader(Debuggee &debuggee, Snapshot &snapshot);

  ThreadView read(const ThreadContext &thread);
  const OpenMpCode &code() const { return code_; }
  // After the last thread: locates the regions, and warns of each runtime that was not read in
  // full.
  void finish();

 private:
  struct Member {
    std::size_t runtime = 0;
    ThreadHandle thread;
    ParallelHandle region;
    int rank = -1;  // How much the runtime has to say of the thread.
  };
  struct HandleOrder {
    bool operator()(const ParallelHandle &one, const ParallelHandle &other) const;
  };
  struct Tally {
    std::size_t unreadable_threads = 0;
    std::size_t teams = 0;
  };

  Member find_member(ThreadId tid);
  std::optional<RegionId> add_regions(std::size_t runtime, ParallelHandle innermost);
  Region describe(std::size_t runtime, ompd_parallel_handle_t *handle);
  void warn();
  std::optional<Address> note_body(const TaskHandle &task, Construct::Kind kind);
  void note_running_task(const Member &member);

  const corefile::Process &process_;
  Snapshot &snapshot_;
  std::vector<Session> sessions_;  // In step with the snapshot's runtimes.
  std::vector<Tally> tallies_;
  std::map<ParallelHandle, RegionId, HandleOrder> regions_;
  std::vector<std::optional<Address>> bodies_;  // In step with the regions.
  OpenMpCode code_;
};

}  // namespace inspector
