// A thread's state, and the regions on its stack.
#include "runtime.h"

#include "support/glibc_threads.h"

namespace ompd {

using Role = EntryPoint::Role;

bool Runtime::is_initial_thread(Address pthread) const {
  const auto info = thread_info(target().thread(pthread));
  return info ? info->is_initial != 0 : glibc::initial_thread(target()) == pthread;
}

Activity Runtime::activity(const Thread &thread, bool is_worker) {
  return activities_.read(target().thread(thread.pthread), is_worker);
}

std::size_t Runtime::first_runtime_frame(const Thread &thread) {
  const Activity seen = activity(thread, false);
  return seen.kind == Activity::Kind::working ? 0 : seen.innermost;
}

Result<ThreadState> Runtime::state(const Thread &thread) {
  const auto place = membership(thread);
  if (place.code() == ompd_rc_unavailable) return ThreadState{ompt_state_idle};
  if (!place) return place.code();

  const bool in_parallel = place->region.level > 0;
  const Activity seen = activity(thread, place->thread_num != 0);
  ompt_state_t state = ompt_state_undefined;
  switch (seen.kind) {
  case Activity::Kind::working:
    state = is_reducing(thread) ? ompt_state_work_reduction
            : in_parallel       ? ompt_state_work_parallel
                                : ompt_state_work_serial;
    break;
  case Activity::Kind::between_bodies: state = state_between_bodies(thread, *place, seen); break;
  case Activity::Kind::in_runtime:
    // The primary thread leaves its team a moment before it leaves the function that joins it.
    state = !in_parallel && seen.state == ompt_state_wait_barrier_implicit_parallel
                ? ompt_state_overhead
                : refine_state(thread, seen.state);
    break;
  case Activity::Kind::unknown:
    if (const auto tracked = tracked_state(thread)) return tracked;
    break;
  }
  return ThreadState{state, wait_id(thread, place->region, state, seen)};
}

Address Runtime::wait_id(const Thread &thread, const Region &region, ompt_state_t state,
                         const Activity &activity) {
  if (is_barrier(state) || state == ompt_state_wait_ordered) return region.team;
  if (is_mutex(state)) return awaited_mutex(target().thread(thread.pthread), activity);
  if (state != ompt_state_wait_taskwait && state != ompt_state_wait_taskgroup) return 0;
  const auto task = current_record(thread);
  if (!task || state == ompt_state_wait_taskwait) return task ? *task : 0;
  const auto record = read_task(*task);
  return record ? record->taskgroup : 0;
}

// Only a reduction calls a function under GCC's atomic lock. Clang's combiners have telling names,
// and one that the runtime calls from a reduction's barrier, where no task is, needs none.
bool Runtime::is_reducing(const Thread &thread) {
  ompd_thread_context_t *context = target().thread(thread.pthread);
  const Stack stack = stack_of(context);
  bool in_runtime = false;
  for (std::size_t frame = 0; frame < stack.frames.size(); ++frame) {
    const Code code = code_.at(stack.frames[frame]);
    if (code.in_runtime()) {
      if (code.has_role(Role::reduces)) return true;
      const bool calls_program = code_.call_in(stack.frames[frame]).callee == 0;
      if (code.entry != nullptr || (calls_program && task_invoked_by(context, stack, frame) != 0))
        break;
      in_runtime = true;
    } else if (in_runtime) {
      break;
    } else if (code.is_combiner || code_.at(code_.previous_call(stack.frames[frame]).callee)
                                       .has_role(Role::takes_atomic_lock)) {
      return true;
    }
  }
  return false;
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

Result<bool> Runtime::is_invoked_by_program(const Region &region) {
  const ompd_rc_t scanned = region.level > 0 ? scan_openings(region.primary) : ompd_rc_unavailable;
  return scanned == ompd_rc_ok ? openings_.is_invoked_by_program(region.level) : scanned;
}

}  // namespace ompd
