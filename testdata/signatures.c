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
}
