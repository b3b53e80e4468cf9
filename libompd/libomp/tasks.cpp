// Tasks of libomp.
#include "libomp/libomp.h"

namespace ompd::libomp {
namespace {

constexpr std::uint32_t explicit_flag = 1U << 16U;  // td_flags.tasktype

}  // namespace

Result<Task> Libomp::task_at(Address record, const Region &region) {
  const auto flags = target().read<std::uint32_t>(record + layout().task.flags);
  if (!flags) return ompd_rc_error;
  if ((*flags & explicit_flag) == 0) {
    return Task{region.level == 0 ? Task::Kind::initial : Task::Kind::implicit, record, region};
  }
  // Where serialized regions share a record, nothing says in which of them a task began.
  if (region.level > 0) {
    const auto team = records_.team(region.team);
    const auto parent = team ? records_.parent(*team) : std::nullopt;
    if (!team || !parent) return ompd_rc_error;
    if (team->level > parent->level + 1) return ompd_rc_unavailable;
  }
  return Task{Task::Kind::explicit_task, record, region};
}

Result<Task> Libomp::current_task(const Thread &thread) {
  const auto place = membership(thread);
  if (!place) return place.code();
  if (thread.record == 0) return implicit_task(place->region, 0);
  const auto record = records_.thread(thread.record);
  if (!record) return ompd_rc_error;
  // A worker takes up its implicit task only when it wakes.
  if (record->current_task == 0) return implicit_task(place->region, place->thread_num);
  return task_at(record->current_task, place->region);
}

// A team's implicit tasks lie side by side, and each points back at it. So does the first of an
// initial thread's own team and of the one that it keeps for reuse.
Result<Offset> Libomp::task_size(const Region &region) {
  constexpr Offset cache_line = 64;
  constexpr Offset size_limit = 1024;
  const auto team = records_.team(region.team);
  for (Offset size = cache_line; team && size <= size_limit; size += cache_line) {
    if (target().pointer(team->implicit_tasks + size + layout().task.team) == region.team)
      return size;
  }
  return ompd_rc_unavailable;
}

Result<Task> Libomp::implicit_task(const Region &region, int thread_num) {
  if (region.level == 0) return Task{Task::Kind::initial, 0, region};
  const auto team = records_.team(region.team);
  if (!team) return ompd_rc_error;
  const auto size = thread_num == 0 ? Offset{0} : task_size(region);
  if (!size) return size.code();
  return Task{Task::Kind::implicit, team->implicit_tasks + *size * static_cast<Offset>(thread_num),
              region};
}

Result<Task> Libomp::generating_task(const Task &task) {
  const auto region = task.kind == Task::Kind::explicit_task ? task.region : enclosing(task.region);
  if (!region) return region.code();
  if (task.kind == Task::Kind::implicit && region->team == task.region.team)
    return implicit_task(*region, 0);
  const auto parent = target().pointer(task.record + layout().task.parent);
  if (!parent) return ompd_rc_error;
  return task_at(*parent, *region);
}

// The kmp_task_t with the function follows the task's record.
Result<Address> Libomp::explicit_task_function(const Task &task) {
  const auto size = task_size(task.region);
  if (!size) return size.code();
  const auto function = target().pointer(task.record + *size + pointer_size);
  if (!function) return ompd_rc_error;
  return *function;
}

}  // namespace ompd::libomp
