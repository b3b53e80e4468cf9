// An OMPT tool that prints "ancestor TID FLAGS THREAD_NUM EXIT_FRAME ENTER_FRAME" for each level of
// the calling thread's tasks.
#define _GNU_SOURCE
#include <omp-tools.h>
#include <stdio.h>
#include <unistd.h>

static ompt_get_task_info_t get_task_info;

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data) {
  (void)device, (void)data;
  get_task_info = (ompt_get_task_info_t)lookup("ompt_get_task_info");
  return 1;
}

static void finalize(ompt_data_t *data) { (void)data; }

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
  (void)version, (void)runtime;
  return &tool;
}

void witness_ancestors(void) {
  int flags, thread_num;
  ompt_frame_t *frame;
  for (int level = 0; get_task_info(level, &flags, NULL, &frame, NULL, &thread_num) == 2; level++) {
    printf("ancestor %d %u %d %lu %lu\n", gettid(), (unsigned)flags, thread_num,
           frame->exit_frame.value, frame->enter_frame.value);
  }
}
