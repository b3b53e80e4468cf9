// The locks and critical sections that each thread holds.
#pragma once

#include "checks/checks.h"

namespace record {

extern constinit bool has_lock_outlived_region;

// For a lock that is not among the thread's own.
void release_foreign(Self &self, const Entry &release);
// The memory of a lock begins or ends its life.
void forget_lock(Self &self, Address lock);

// Gives held_limit if the thread does not hold it.
inline std::size_t slot_of(const Thread &thread, Address lock) {
  for (std::size_t slot = load(thread.held_end); slot-- > 0;) {
    if (load(thread.held[slot].object) == lock) return slot;
  }
  return held_limit;
}

inline void request_lock(Self &self, Kind kind, Address site, Address lock) {
  if (level != Level::off && self.record.held_end != 0) [[unlikely]]
    check_lock_order(self, entry_for(self, kind, Action::begin, site, lock));
  publish(self.record.awaited, lock);
}

inline void acquire_lock(Self &self, Kind kind, Address site, Address lock) {
  Thread &record = self.record;
  const Entry event = entry_for(self, kind, Action::begin, site, lock);
  std::size_t slot = slot_of(record, lock);
  if (slot != held_limit && kind == Kind::nest_lock) {
    ++self.lock_depths[slot];
    return note(self, event);
  }
  if (slot == held_limit)
    slot = record.held_end < held_limit ? record.held_end : slot_of(record, 0);
  if (slot == held_limit) {
    ++record.lost_locks;
    return note(self, event);
  }
  Entry &held = record.held[slot];
  publish(held.object, 0);
  held = {event.ticks, site, 0, event.tid, event.thread_num, kind, event.action};
  publish(held.object, lock);
  self.lock_depths[slot] = 1;
  if (slot == record.held_end) publish(record.held_end, record.held_end + 1);
  note(self, event);
}

inline void release_lock(Self &self, Kind kind, Address site, Address lock) {
  Thread &record = self.record;
  const Entry event = entry_for(self, kind, Action::end, site, lock);
  const std::size_t slot = slot_of(record, lock);
  if (slot == held_limit) [[unlikely]] {
    release_foreign(self, event);
  } else if (--self.lock_depths[slot] == 0) {
    publish(record.held[slot].object, 0);
    std::uint32_t end = record.held_end;
    while (end > 0 && load(record.held[end - 1].object) == 0) --end;
    publish(record.held_end, end);
  }
  note(self, event);
}

}  // namespace record
