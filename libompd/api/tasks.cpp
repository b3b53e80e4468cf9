// Task handles.
#include "api/handles.h"

using namespace ompd;

namespace {

Result<Address> function_of(Runtime &runtime, const Task &task) {
  if (task.kind == Task::Kind::explicit_task) return runtime.explicit_task_function(task);
  const auto opening = runtime.opening(task.region);
  if (!opening) return opening.code();
  return opening->body != 0 ? Result(opening->body) : ompd_rc_unavailable;
}

}  // namespace

ompd_rc_t ompd_get_curr_task_handle(ompd_thread_handle_t *thread, ompd_task_handle_t **task) {
  return derive(thread, task,
                [&](Runtime &runtime) { return runtime.current_task(thread->value); });
}

ompd_rc_t ompd_get_generating_task_handle(ompd_task_handle_t *task,
                                          ompd_task_handle_t **generating) {
  return derive(task, generating,
                [&](Runtime &runtime) { return runtime.generating_task(task->value); });
}

ompd_rc_t ompd_get_task_in_parallel(ompd_parallel_handle_t *parallel, int thread_num,
                                    ompd_task_handle_t **task) {
  return derive(parallel, task, [&](Runtime &runtime) {
    return parallel->value.has_member(thread_num)
               ? runtime.implicit_task(parallel->value, thread_num)
               : ompd_rc_bad_input;
  });
}

ompd_rc_t ompd_get_task_function(ompd_task_handle_t *task, ompd_address_t *entry_point) {
  return answer(task, entry_point, [&](Runtime &runtime) {
    const auto function = function_of(runtime, task->value);
    return function ? Result(ompd_address_t{ompd_segment_none, *function}) : function.code();
  });
}

ompd_rc_t ompd_task_handle_compare(ompd_task_handle_t *one, ompd_task_handle_t *other, int *order) {
  return compare(one, other, order);
}

ompd_rc_t ompd_rel_task_handle(ompd_task_handle_t *task) { return release(task); }
