// Each thread changes its ICVs in its own way, prints "icv TID NAME VALUE" for all, and stops.
#define _GNU_SOURCE
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

#include "witness.h"

static int *volatile nowhere;

static void print(const char *name, long value) {
  printf("icv %d %s %ld\n", gettid(), name, value);
}

int main(void) {
#pragma omp parallel num_threads(2)
  {
    const int me = omp_get_thread_num();
    if (me == 1) {
      omp_set_num_threads(7);
      omp_set_dynamic(!omp_get_dynamic());
      omp_set_schedule(omp_sched_guided, 9);
      omp_set_default_device(3);
    }
    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    const char *const kinds[] = {"", "static", "dynamic", "guided", "auto"};
    printf("icv %d run-sched-var %s%s,%d\n", gettid(), kind & 0x80000000 ? "monotonic:" : "",
           kinds[kind & 7], chunk);
    print("nthreads-var", omp_get_max_threads());
    print("dyn-var", omp_get_dynamic());
    print("max-active-levels-var", omp_get_max_active_levels());
    print("thread-limit-var", omp_get_thread_limit());
    print("bind-var", omp_get_proc_bind());
    if (me == 1) print("default-device-var", omp_get_default_device());
    print("cancel-var", omp_get_cancellation());
    print("max-task-priority-var", omp_get_max_task_priority());
    const int places = omp_get_partition_num_places();
    if (omp_get_proc_bind() != omp_proc_bind_false && places > 0) {
      int numbers[places];
      omp_get_partition_place_nums(numbers);
      printf("icv %d place-partition-var %d-%d\n", gettid(), numbers[0], numbers[places - 1]);
    }
    witness_outside("here");
    if (me == 0) await_witnesses(omp_get_num_threads()), *nowhere = 1;
    pause();
  }
  return 2;
}
