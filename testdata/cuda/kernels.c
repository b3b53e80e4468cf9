// Usage: kernels SCENARIO. Each faults or hangs on a device. A thread that is about to do so prints
// "team T thread N level L"; the host prints its mappings.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "../scenarios.h"

enum { COUNT = 256 };
// Far enough to leave any allocation.
#define BEYOND (1L << 36)

#pragma omp declare target
__attribute__((noinline)) static void store(double *cells, long index) {
  cells[index] = 1;  // store
}

__attribute__((noinline)) static void spin(volatile double *cells) {
  while (cells[0] == 0) cells[1]++;  // spin
}

static void announce(void) {
  printf("team %d thread %d level %d\n", omp_get_team_num(), omp_get_thread_num(), omp_get_level());
}

static void fault(double *cells) {
  announce();
  store(cells, BEYOND);
}
#pragma omp end declare target

static double *a;
static int n = COUNT;

SCENARIO spmd(void) {
#pragma omp target teams distribute parallel for map(a[0 : n]) num_teams(4) \
    thread_limit(64)  // spmd
  for (int i = 0; i < COUNT; i++) {
    if (i == 100) announce();
    store(a, i == 100 ? BEYOND : i);  // spmd call
  }
}

SCENARIO hang(void) {
#pragma omp target teams map(a[0 : n]) num_teams(2) thread_limit(64)  // hang
  {
    announce();
#pragma omp parallel num_threads(32)  // hang parallel
    {
      if (omp_get_thread_num() == 3) spin(a);  // hang call
#pragma omp barrier                            // hang barrier
      a[2] = 1;
    }
    announce();
  }
}

#ifndef FEW_KERNELS
SCENARIO generic(void) {
  double *cells = a;
#pragma omp target teams map(cells[0 : n]) num_teams(2) thread_limit(64)
  {
    announce();
#pragma omp parallel
    if (omp_get_team_num() == 1 && omp_get_thread_num() == 5) fault(cells);
  }
}

SCENARIO nested(void) {
  double *cells = a;
#pragma omp target parallel map(cells[0 : n]) num_threads(32)
  if (omp_get_thread_num() == 7) {
#pragma omp parallel
    fault(cells);
  }
}

SCENARIO serial(void) {
  double *cells = a;
#pragma omp target map(cells[0 : n])
  fault(cells);
}

SCENARIO task(void) {
  double *cells = a;
#pragma omp target parallel map(cells[0 : n]) num_threads(32)
#pragma omp single
#pragma omp task
  fault(cells);
}
#endif

int main(int argc, char **argv) {
  static int table[7];
  a = calloc(COUNT, sizeof *a);
#pragma omp target enter data map(to : table, a[0 : n])
  double *on_device = a;
#pragma omp target data use_device_ptr(on_device)
  printf("a %p %p\n", (void *)a, (void *)on_device);
  fflush(stdout);
  RUN(spmd);
  RUN(hang);
#ifndef FEW_KERNELS
  RUN(generic);
  RUN(nested);
  RUN(serial);
  RUN(task);
#endif
}
