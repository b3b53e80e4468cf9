// What a back end answers about one OpenMP runtime. Values only name the runtime's records; each
// question reads and checks them afresh.
#pragma once

#include <compare>
#include <tuple>

#include "stacks/activity.h"
#include "stacks/openings.h"

namespace ompd {

// Limits that are far above real use, and bound every walk.
constexpr int team_size_limit = 1 << 20;
constexpr int level_limit = 1 << 17;

struct Thread {
  Address record = 0;  // 0 for an initial thread that has not met the runtime yet.
  Address pthread = 0;

  Address identity() const { return pthread; }
};

struct Region {
  // The team's record, which nested serialized regions may share. At level 0, where there need not
  // be a team, it is anything that tells this initial thread from others.
  Address team = 0;
  int level = 0;
  int active_level = 0;
  int size = 1;
  int encountering_thread_num = 0;
  Thread primary;     // Its pthread is 0 if it was not found.
  Address group = 0;  // The back end's own mark for the contention group.

  auto identity() const { return std::pair(level, team); }
  bool has_member(int thread_num) const { return thread_num >= 0 && thread_num < size; }
};

struct Membership {
  Region region;
  int thread_num = 0;
};

struct Task {
  enum class Kind { initial, implicit, explicit_task };
  Kind kind = Kind::initial;
  Address record = 0;
  Region region;

  auto identity() const { return std::pair(region.identity(), kind == Kind::initial ? 0 : record); }
};

class Runtime {
 public:
  Runtime(const Runtime &) = delete;
  Runtime &operator=(const Runtime &) = delete;

  // Stands in for a virtual destructor, which would bring in operator delete.
  virtual void release() = 0;

  // Unavailable for a thread that is not the runtime's.
  virtual Result<Thread> find_thread(Address pthread) = 0;
  // Unavailable for an idle thread.
  virtual Result<Membership> membership(const Thread &thread) = 0;
  // Unavailable at level 0.
  virtual Result<Region> enclosing(const Region &region) = 0;
  // `thread_num` is within the team.
  virtual Result<Thread> member(const Region &region, int thread_num) = 0;
  virtual Result<Opening> opening(const Region &region) = 0;

  virtual Result<Task> current_task(const Thread &thread) = 0;
  virtual Result<Task> implicit_task(const Region &region, int thread_num) = 0;
  virtual Result<Task> generating_task(const Task &task) = 0;
  virtual Result<Address> explicit_task_function(const Task &task) = 0;

  Result<ompt_state_t> state(const Thread &thread);
  Result<std::size_t> frames_in_region(const Thread &thread);
  const Target &target() const { return code_.target(); }

 protected:
  Runtime(const Target &target, Address anchor) : code_(target, anchor) {}
  ~Runtime() = default;

  // Settles what the stack alone leaves open.
  virtual ompt_state_t state_between_bodies(const Thread &thread, const Membership &membership,
                                            const Activity &activity) = 0;
  virtual ompt_state_t barrier_state(const Thread &thread) = 0;

  CodeMap &code() { return code_; }
  bool is_initial_thread(Address pthread) const;
  Activity activity(const Thread &thread, bool is_worker);
  Result<Opening> opening_on_stack(const Thread &member, int level);

 private:
  ompd_rc_t scan_openings(const Thread &thread);

  CodeMap code_;
  ActivityReader activities_{code_};
  OpeningReader openings_{code_};
};

}  // namespace ompd
