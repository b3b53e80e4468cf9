/* An OMPT tool that uses its data, and prints what it has seen. */
#include <omp-tools.h>
#include <stdio.h>

static int regions, members, threads, locks;

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *region,
                              unsigned requested, int flags, const void *site) {
  if (region->value == 0) region->value = 100 + __sync_add_and_fetch(&regions, 1);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                             unsigned size, unsigned index, int flags) {
  if (endpoint == ompt_scope_begin && region->value > 100 && region->value < 200)
    __sync_add_and_fetch(&members, 1);
}

static void on_thread_begin(ompt_thread_t kind, ompt_data_t *thread) {
  __sync_add_and_fetch(&threads, 1);
}

static void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *site) {
  __sync_add_and_fetch(&locks, 1);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data) {
  const ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
  set(ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin);
  set(ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task);
  set(ompt_callback_thread_begin, (ompt_callback_t)on_thread_begin);
  return set(ompt_callback_mutex_acquired, (ompt_callback_t)on_mutex_acquired) == ompt_set_always;
}

static void finalize(ompt_data_t *data) {
  printf("%d regions, %d members, %d threads, %d locks\n", regions, members, threads, locks);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t result = {initialize, finalize, {0}};
  return &result;
}
