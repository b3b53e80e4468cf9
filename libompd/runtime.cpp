#include "runtime.h"

namespace ompd {

bool Runtime::is_initial_thread(Address pthread) const {
  const auto info = thread_info(target().thread(pthread));
  return info && info->is_initial != 0;
}

Activity Runtime::activity(const Thread &thread, bool is_worker) {
  return activities_.read(target().thread(thread.pthread), is_worker);
}

Result<ompt_state_t> Runtime::state(const Thread &thread) {
  const auto place = membership(thread);
  if (place.code() == ompd_rc_unavailable) return ompt_state_idle;
  if (!place) return place.code();

  const Activity seen = activity(thread, place->thread_num != 0);
  switch (seen.kind) {
  case Activity::Kind::working:
    return place->region.level == 0 ? ompt_state_work_serial : ompt_state_work_parallel;
  case Activity::Kind::between_bodies: return state_between_bodies(thread, *place, seen);
  case Activity::Kind::in_runtime:
    // The primary thread leaves its team a moment before it leaves the function that joins it.
    if (place->region.level == 0 && seen.state == ompt_state_wait_barrier_implicit_parallel)
      return ompt_state_overhead;
    return seen.state == ompt_state_wait_barrier ? barrier_state(thread) : seen.state;
  case Activity::Kind::unknown: break;
  }
  return ompt_state_undefined;
}

ompd_rc_t Runtime::scan_openings(const Thread &thread) {
  ompd_thread_context_t *context = target().thread(thread.pthread);
  if (context == nullptr) return ompd_rc_unavailable;
  if (openings_.has_scanned(context)) return ompd_rc_ok;
  const auto innermost = membership(thread);
  if (!innermost) return innermost.code();
  Membership outermost = *innermost;
  while (outermost.thread_num == 0 && outermost.region.level > 0) {
    const auto parent = enclosing(outermost.region);
    if (!parent) {
      openings_.mark_unmatched(context);
      return parent.code();
    }
    outermost = {*parent, outermost.region.encountering_thread_num};
  }
  const int first_level = outermost.region.level;
  return openings_.scan(context, first_level > 0, std::max(first_level, 1),
                        innermost->region.level);
}

Result<Opening> Runtime::opening_on_stack(const Thread &member, int level) {
  const ompd_rc_t scanned = scan_openings(member);
  return scanned == ompd_rc_ok ? openings_.at_level(level) : scanned;
}

Result<std::size_t> Runtime::frames_in_region(const Thread &thread) {
  const auto place = membership(thread);
  const ompd_rc_t scanned = place ? scan_openings(thread) : place.code();
  return scanned == ompd_rc_ok ? openings_.frames_inside(place->region.level) : scanned;
}

}  // namespace ompd
