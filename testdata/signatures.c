// Usage: signatures SCENARIO THREAD. Faults that are much alike, on the thread with that number.
#include <omp.h>
#include <stdlib.h>

#include "scenarios.h"

static int *volatile nowhere;
static volatile int work, forever = 1;
static int chosen;
static omp_lock_t first_lock, second_lock;

#define ON_CHOSEN _Pragma("omp parallel") if (omp_get_thread_num() == chosen)

__attribute__((noinline)) static void store(int which) {
  if (which == 0) nowhere[1] = 1;
  work++;
  if (which == 1) nowhere[2] = 2;
}

__attribute__((noinline)) static void pong(void);
__attribute__((noinline)) static void ping(void) {
  if (forever) pong();
  work++;
}
static void pong(void) {
  ping();
  work--;
}

__attribute__((noinline)) static void take_twice(omp_lock_t *lock) {
  omp_set_lock(lock);
  omp_set_lock(lock);
  work++;
}

__attribute__((noinline)) static void take(omp_lock_t *lock) {
  omp_set_lock(lock);
  work++;
}

__attribute__((noinline)) static void take_through_helper(int which) {
  take(&first_lock);
  if (which == 0) take(&first_lock);
  take(&second_lock);
  if (which == 1) take(&second_lock);
  work++;
}

// The first or the second directive runs the call that fails.
__attribute__((noinline)) static void split(int depth, int side) {
  if (depth == 0 && side == chosen % 2) nowhere[3] = 3;
  if (depth == 0) return;
#pragma omp task
  split(depth - 1, 0), work++;
#pragma omp task
  split(depth - 1, 1), work++;
#pragma omp taskwait
}

// Thread 0 keeps the lock, and then either asks for it again or reaches the barrier.
SCENARIO leak(void) {
#pragma omp parallel
  {
    const int is_first = omp_get_thread_num() == 0;
    while (!is_first && !work) continue;
    for (int round = 0; round <= chosen; round++) {
      omp_set_lock(&first_lock);
      work++;
      if (forever && is_first) continue;
      omp_unset_lock(&first_lock);
    }
  }
}

SCENARIO first_helped(void) { ON_CHOSEN take_through_helper(work), work++; }
SCENARIO second_helped(void) { ON_CHOSEN take_through_helper(forever), work++; }
SCENARIO in_tasks(void) { ON_CHOSEN split(2, 0), work++; }
SCENARIO early_line(void) { ON_CHOSEN store(work), work++; }
SCENARIO late_line(void) { ON_CHOSEN store(forever), work++; }
SCENARIO overflow(void) { ON_CHOSEN ping(); }
SCENARIO aborts(void) { ON_CHOSEN abort(); }
SCENARIO first_hang(void) { ON_CHOSEN take_twice(&first_lock), work++; }
SCENARIO second_hang(void) { ON_CHOSEN take_twice(&second_lock), work++; }
SCENARIO spins(void) { ON_CHOSEN while (forever) store(2); }

int main(int argc, char **argv) {
  chosen = atoi(argv[2]);
  omp_init_lock(&first_lock);
  omp_init_lock(&second_lock);
  RUN(early_line);
  RUN(late_line);
  RUN(overflow);
  RUN(aborts);
  RUN(first_hang);
  RUN(second_hang);
  RUN(spins);
  RUN(leak);
  RUN(first_helped);
  RUN(second_helped);
  RUN(in_tasks);
}
