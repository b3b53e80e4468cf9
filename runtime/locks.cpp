#include "locks.h"

namespace record {
namespace {

bool drop(Entry &held, Address lock) {
  return __atomic_compare_exchange_n(&held.object, &lock, 0, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE);
}

}  // namespace

constinit bool has_lock_outlived_region = false;

// libomp tells of a release after it has happened, when the lock may have a new holder too.
void release_foreign(Self &self, const Entry &release) {
  if (self.record.lost_locks != 0) {
    --self.record.lost_locks;
    return;
  }
  Entry *oldest = nullptr;
  bool is_all_known = ompd_record_root.lost_threads == 0;
  for_each_thread([&](Thread &thread) {
    const std::size_t slot = slot_of(thread, release.object);
    is_all_known = is_all_known && thread.lost_locks == 0;
    if (slot != held_limit && (oldest == nullptr || thread.held[slot].ticks < oldest->ticks))
      oldest = &thread.held[slot];
  });
  const Entry taken = oldest != nullptr ? *oldest : Entry{};
  if (oldest != nullptr) drop(*oldest, release.object);
  if (level < Level::warnings) return;
  if (oldest != nullptr) return add_issue({Problem::foreign_release, 2, 1, 0, 0, {release, taken}});
  if (is_all_known) add_issue({Problem::foreign_release, 1, 1, 0, 0, {release}});
}

void forget_lock(Self &self, Address lock) {
  const auto forget = [lock](Thread &thread) {
    if (const std::size_t slot = slot_of(thread, lock); slot != held_limit)
      drop(thread.held[slot], lock);
  };
  // Programs make locks by the million, and seldom leave one held.
  if (load(has_lock_outlived_region)) for_each_thread(forget);
  forget(self.record);
  if (level != Level::off) forget_lock_order(lock);
}

}  // namespace record
