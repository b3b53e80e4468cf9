// The back end for GCC's runtime.
#pragma once

#include "libgomp/records.h"
#include "runtime.h"

namespace ompd::libgomp {

class Libgomp final : public Runtime {
 public:
  static Result<Runtime *> open(const Target &target, Address anchor);

  Libgomp(const Target &target, Address anchor, const Layout &layout)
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
  ompt_state_t barrier_state(const Thread & /*thread*/) override { return ompt_state_wait_barrier; }

  const Layout &layout() const { return records_.layout(); }
  Thread thread_at(Address record) const;
  Result<Region> region_of(const TeamState &state, const Thread &primary, Address pool);
  Thread primary_of(TeamState state, Address pool);
  Thread initial_thread_of(Address pool);
  bool is_initial_thread_of(Address record, Address pool) const;
  bool has_left(const Thread &worker, const ThreadRecord &record, const Thread &primary);
  Result<Task> task_at(Address record, const Region &region);

  Records records_;
  Address last_initial_thread_ = 0;  // Only a hint; checked on each use.
};

}  // namespace ompd::libgomp
