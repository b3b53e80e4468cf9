#include "libgomp/layout.h"

namespace ompd::libgomp {

std::optional<Layout> Layout::derive(const Target &target) {
  Layout layout;
  auto &[thread, state, team, pool, task] = layout;

  x86::AccessorSet accessors(target, x86::Accessor::Root::thread_local_record);
  accessors.learn("omp_get_thread_num", {&state.thread_num});
  accessors.learn("omp_get_level", {&state.level});
  accessors.learn("omp_get_active_level", {&state.active_level});
  accessors.learn("omp_get_num_threads", {&thread.team_state, &team.size});
  accessors.learn("omp_in_final", {&thread.task, &task.is_final});
  const auto anchor = accessors.anchor();
  if (!anchor) return std::nullopt;
  thread.from_thread_pointer = *anchor;

  // The team state fills the record from the team pointer up to the task pointer.
  const Offset state_size = thread.task - thread.team_state;
  state.thread_num -= thread.team_state;
  state.level -= thread.team_state;
  state.active_level -= thread.team_state;
  if (thread.task <= thread.team_state || state.active_level >= state_size ||
      state.level >= state.active_level || state.thread_num >= state.level) {
    return std::nullopt;
  }

  thread.release = thread.task + 8;
  thread.pool = thread.task + 16;
  team.primary_release = team.outer_state + state_size;
  team.member_releases = team.primary_release + 8;
  constexpr Offset cache_line = 64;
  const Offset before_barrier = team.member_releases + 5 * pointer_size;
  team.barrier_total = (before_barrier + cache_line - 1) / cache_line * cache_line;
  task.kind = task.is_final - 5;
  task.function = task.kind - 2 * pointer_size;
  task.size = task.is_final + 3;
  return layout;
}

}  // namespace ompd::libgomp
