// Usage: waits SCENARIO. Prints "TID STATE [WAIT_ID]" for each thread that is about to stop.
#define _GNU_SOURCE
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "witness.h"

#define NOINLINE __attribute__((noinline))

static int *volatile nowhere;
static volatile int forever = 1;
static omp_lock_t locks[4];
static omp_nest_lock_t nestable;

static void announce(const char *state, const void *wait_id) {
  char text[100];
  snprintf(text, sizeof text, wait_id ? "%s %p" : "%s", state, wait_id);
  witness_outside(text);
}

static void crash(const char *state, int witnesses) {
  announce(state, NULL);
  await_witnesses(witnesses);
  *nowhere = 1;
}

static void wait_for_locks(void) {
  for (int i = 0; i < 4; i++) omp_init_lock(&locks[i]), omp_set_lock(&locks[i]);
  omp_init_nest_lock(&nestable);
  omp_set_nest_lock(&nestable);
#pragma omp parallel num_threads(5)
  {
    const int me = omp_get_thread_num();
    if (me == 0) crash("work_parallel", 5);
    announce("wait_lock", me == 4 ? (void *)&nestable : (void *)&locks[me]);
    if (me == 4) omp_set_nest_lock(&nestable);
    if (me < 4) omp_set_lock(&locks[me]);
    forever = 1;
  }
}

NOINLINE static long combine(long one, long other) {
  if (forever) crash("work_reduction", 1);
  return one + other;
}
#pragma omp declare reduction(slow:long : omp_out = combine(omp_out, omp_in))

static void reduce(void) {
  long sum = 0;
#pragma omp parallel num_threads(8) reduction(slow : sum)
  sum += omp_get_thread_num();
  forever = (int)sum;
}

#ifndef __clang__
void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);
void GOMP_atomic_start(void);

NOINLINE static void old_body(void *data) {
  if (omp_get_thread_num() == 1) crash("work_parallel", 2);
  announce("work_parallel", data);
  while (forever) pause();
}

// As GCC compiled a parallel region until version 4.8.
NOINLINE static void old_region(void) {
  GOMP_parallel_start(old_body, NULL, 2);
  old_body(NULL);
  GOMP_parallel_end();
  forever = 1;
}

static void wait_for_atomic(void) {
  static long double wide;
  GOMP_atomic_start();
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 1) crash("work_parallel", 2);
    announce("wait_atomic", NULL);
#pragma omp atomic
    wide += 1;
    forever = (int)wide;
  }
}
#endif

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "locks") == 0) wait_for_locks();
  if (argc > 1 && strcmp(argv[1], "reduction") == 0) reduce();
#ifndef __clang__
  if (argc > 1 && strcmp(argv[1], "old_interface") == 0) old_region();
  if (argc > 1 && strcmp(argv[1], "atomic") == 0) wait_for_atomic();
#endif
  return 2;
}
