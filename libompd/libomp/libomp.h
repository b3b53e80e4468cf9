// The back end for LLVM's runtime.
#pragma once

#include "libomp/thread_table.h"
#include "runtime.h"

namespace ompd::libomp {

class Libomp final : public Runtime {
 public:
  static Result<Runtime *> open(const Target &target, Address anchor);

  Libomp(const Target &target, Address anchor, const Layout &layout)
      : Runtime(target, anchor), records_(target, layout) {}

  void release() override { destroy(this); }
  Result<Thread> find_thread(Address pthread) override;
  Result<Membership> membership(const Thread &thread) override;
  Result<Region> enclosing(const Region &region) override;
  Result<Thread> member(const Region &region, int thread_num) override;
  Result<Opening> opening(const Region &region) override;

  Result<Task> current_task(const Thread &thread) override;
  Result<Task> implicit_task(const Region &region, int thread_num) override;
  Result<Task> generating_task(const Task &task) override;
  Result<Address> explicit_task_function(const Task &task) override;

 private:
  ompt_state_t state_between_bodies(const Thread &thread, const Membership &membership,
                                    const Activity &activity) override;
  ompt_state_t barrier_state(const Thread &thread) override;

  const Layout &layout() const { return records_.layout(); }
  Result<Thread> member_of(const TeamRecord &team, int thread_num) const;
  Result<Membership> seat_in(const TeamRecord &team, int thread_num, const Thread &thread) const;
  Result<Region> region_of(const TeamRecord &team, int level) const;
  Result<bool> has_left(const Thread &worker, const ThreadRecord &record, const TeamRecord &team);
  bool is_parked_helper(const Thread &thread, const TeamRecord &team);
  Address fork_barrier_site(Address function);
  Result<Task> task_at(Address record, const Region &region);
  Result<Offset> task_size(const Region &region);

  Records records_;
  ThreadTable threads_;
  Cache<Address, 2> fork_barrier_sites_;
};

}  // namespace ompd::libomp
