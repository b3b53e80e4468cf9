#define _GNU_SOURCE
#include "witness.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_WITNESSES = 4096, SPIN_NANOSECONDS = 500000 };

static struct {
  pid_t tid;
  clockid_t clock;
} witnesses[MAX_WITNESSES];
static atomic_int slots_taken;
static atomic_int checked_in;

static void check_in(void) {
  const int slot = slots_taken++;
  witnesses[slot].tid = gettid();
  pthread_getcpuclockid(pthread_self(), &witnesses[slot].clock);
  checked_in++;
}

void witness(const char *state, int line, const int *directives) {
  flockfile(stdout);
  printf("%d %s %d %d %d %d %d", gettid(), state, line, omp_get_thread_num(), omp_get_level(),
         omp_get_active_level(), omp_get_num_threads());
  for (int level = 1; level <= omp_get_level(); level++) {
    printf(" %d %d %d", omp_get_ancestor_thread_num(level), omp_get_team_size(level),
           directives[level - 1]);
  }
  printf("\n");
  fflush(stdout);
  funlockfile(stdout);
  check_in();
}

void witness_outside(const char *role) {
  printf("%d %s\n", gettid(), role);
  fflush(stdout);
  check_in();
}

void allow_nesting(int levels) {
  omp_set_nested(1);
  omp_set_max_active_levels(levels);
}

static int is_runnable(pid_t tid) {
  char text[256];
  snprintf(text, sizeof text, "/proc/self/task/%d/stat", tid);
  FILE *file = fopen(text, "r");
  if (!file) return 0;
  const char *name_end = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
  fclose(file);
  return name_end && name_end[2] != 'S';
}

static long long nanoseconds(clockid_t clock) {
  struct timespec time = {0, 0};
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

void await_witnesses(int count) {
  static long long start[MAX_WITNESSES];
  while (checked_in < count) usleep(500);
  // One thread's arrival can wake another, so go round twice.
  for (int round = 0; round < 2; round++) {
    for (int slot = 0; slot < count; slot++) start[slot] = nanoseconds(witnesses[slot].clock);
    for (int slot = 0; slot < count; slot++) {
      while (witnesses[slot].tid != gettid() && is_runnable(witnesses[slot].tid) &&
             nanoseconds(witnesses[slot].clock) - start[slot] < SPIN_NANOSECONDS) {
        usleep(500);
      }
    }
  }
}
