// Tasks of libgomp.
#include "libgomp/libgomp.h"

namespace ompd::libgomp {
namespace {

// The first and last of gomp_task_kind.
constexpr int kind_implicit = 0;
constexpr int kind_detached = 5;

}  // namespace

// An initial task has no record until the program sets one of its ICVs.
Result<Task> Libgomp::task_at(Address record, const Region &region) {
  if (record == 0) {
    if (region.level != 0) return ompd_rc_unavailable;
    return Task{Task::Kind::initial, 0, region};
  }
  const auto kind = target().read<std::int32_t>(record + layout().task.kind);
  if (!kind || *kind < kind_implicit || *kind > kind_detached) return ompd_rc_error;
  if (*kind != kind_implicit) return Task{Task::Kind::explicit_task, record, region};
  return Task{region.level == 0 ? Task::Kind::initial : Task::Kind::implicit, record, region};
}

Result<Task> Libgomp::current_task(const Thread &thread) {
  const auto place = membership(thread);
  if (!place) return place.code();
  const auto record = records_.thread(thread.record);
  if (!record) return ompd_rc_error;
  return task_at(record->task, place->region);
}

Result<Task> Libgomp::implicit_task(const Region &region, int thread_num) {
  if (region.level == 0) return task_at(0, region);
  const auto team = records_.team(region.team);
  if (!team) return ompd_rc_error;
  return Task{Task::Kind::implicit, records_.implicit_task(*team, thread_num), region};
}

// libgomp clears an explicit task's parent when that one finishes first.
Result<Task> Libgomp::generating_task(const Task &task) {
  const auto region = task.kind == Task::Kind::explicit_task ? task.region : enclosing(task.region);
  if (!region) return region.code();
  const auto parent = target().pointer(task.record + layout().task.parent);
  if (!parent) return ompd_rc_error;
  return task_at(*parent, *region);
}

Result<Address> Libgomp::explicit_task_function(const Task &task) {
  // An undeferred task is called directly, and its function is never stored.
  constexpr int kind_undeferred = 1;
  Record record(target(), task.record);
  const int kind = record.integer(layout().task.kind);
  const Address function = record.pointer(layout().task.function);
  if (!record.complete()) return ompd_rc_error;
  if (kind == kind_undeferred || function == 0) return ompd_rc_unavailable;
  return function;
}

}  // namespace ompd::libgomp
