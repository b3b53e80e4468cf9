// Usage: tasks SCENARIO [COUNT]. Brings tasks into a known arrangement and crashes. Before each
// directive it prints "task LINE STATUS FLAGS PARENT PRIORITY GROUPED BLOCKER COUNT", where PARENT
// and BLOCKER are the lines of other directives.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "witness.h"

#ifndef PRIORITY
#define PRIORITY 3
#endif
#define NOINLINE __attribute__((noinline))
#define LINE_OF_NEXT (__LINE__ + 1)

enum { EXPLICIT = 4, TARGET = 8, UNDEFERRED = 0x8000000, UNTIED = 0x10000000, FINAL = 0x20000000 };

static int *volatile nowhere;
static volatile int forever = 1;
static volatile int sink, stacked_up;
static int first, second;

// Defined by ompt_witness.c, where that is linked in.
void witness_ancestors(void) __attribute__((weak));

static int expect(int line, const char *status, int flags, int parent, int priority, int grouped,
                  int blocker, int count) {
  printf("task %d %s %d %d %d %d %d %d\n", line, status, flags, parent, priority, grouped, blocker,
         count);
  return line;
}
#define EXPECT(...) expect(LINE_OF_NEXT, __VA_ARGS__)
#define EXPECT_ONE(status, flags, parent) EXPECT(status, flags, parent, 0, 0, 0, 1)

NOINLINE static void stop(int witnesses) {
  if (witness_ancestors) witness_ancestors();
  witness_outside("here");
  if (witnesses > 0) await_witnesses(witnesses), *nowhere = 1;
  while (forever) pause();
}

NOINLINE static void innermost(void) {
  stacked_up = 1;
#pragma omp parallel num_threads(2)
  {
    stop(omp_get_thread_num() == 1 ? 4 : 0);
    sink = 1;
  }
  sink = 2;
}

NOINLINE static void finalize(int parent) {
  const int outer = EXPECT_ONE("suspended", EXPLICIT | FINAL, parent);
#pragma omp task final(1)
  {
    EXPECT_ONE("suspended", EXPLICIT | FINAL | UNDEFERRED, outer);
#pragma omp task
    innermost(), sink = 3;
    sink = 4;
  }
#pragma omp taskwait
  sink = 5;
}

NOINLINE static void untie(int parent) {
  const int line = EXPECT_ONE("suspended", EXPLICIT | UNTIED, parent);
#pragma omp task untied
  finalize(line), sink = 6;
#pragma omp taskwait
  sink = 7;
}

// One task of each kind, each suspended under the next.
NOINLINE static void stack_up(int region) {
  const int deferred = EXPECT_ONE("suspended", EXPLICIT, region);
#pragma omp task
  {
    const int undeferred = EXPECT_ONE("suspended", EXPLICIT | UNDEFERRED, deferred);
#pragma omp task if (0)
    untie(undeferred), sink = 8;
    sink = 9;
  }
#pragma omp taskwait
  sink = 10;
}

NOINLINE static void queue_up(int region) {
  const int writer = EXPECT_ONE("queued", EXPLICIT, region);
#pragma omp task depend(out : first)
  sink = 11;
  const int readers = EXPECT("blocked", EXPLICIT, region, 0, 0, writer, 1);
#pragma omp task depend(in : first)
  sink = 12;
  EXPECT("blocked", EXPLICIT, region, 0, 0, readers, 1);
#pragma omp task depend(inout : first)
  sink = 13;
  EXPECT("queued", EXPLICIT, region, PRIORITY, 0, 0, 1);
#pragma omp task priority(PRIORITY)
  sink = 14;
#pragma omp taskgroup
  {
    EXPECT("queued", EXPLICIT, region, 0, 1, 0, 5);
#pragma omp taskloop nogroup num_tasks(5)
    for (int i = 0; i < 50; i++) sink = i;
    stop(0);
  }
}

NOINLINE static void detach(int region) {
#ifndef NO_DETACH
  omp_event_handle_t event;
  const int detached = EXPECT_ONE("detached", EXPLICIT, region);
#pragma omp task detach(event) depend(out : second)
  witness_outside("here");
  EXPECT("blocked", EXPLICIT, region, 0, 0, detached, 1);
#pragma omp task depend(in : second)
  sink = 15;
#pragma omp taskwait
#endif
  sink = 16 + region;
}

NOINLINE static void tree(int can_detach) {
  const int region = LINE_OF_NEXT;
#pragma omp parallel num_threads(3)
  {
    if (omp_get_thread_num() == 0) stack_up(region);
    if (omp_get_thread_num() == 1) queue_up(region);
    // A thread that waits for tasks could otherwise steal the untied one.
    while (!stacked_up) usleep(500);
    if (can_detach) detach(region);
    stop(0);
  }
  sink = 17;
}

// The creating function has returned by the time that its task runs.
NOINLINE static void create_and_return(int region) {
  EXPECT_ONE("running", EXPLICIT, region);
#pragma omp task
  stop(2), sink = 18;
  sink = 19;
}

// The creating function is still there, on another thread.
NOINLINE static void create_and_stay(int region) {
  EXPECT_ONE("running", EXPLICIT, region);
#pragma omp task
  stop(2), sink = 20;
  stop(0);
  sink = 21;
}

NOINLINE static void stolen(int stay) {
  static volatile int created;
  const int region = LINE_OF_NEXT;
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 1) {
      while (!created) usleep(500);
    } else if (stay) {
      created = 1;
      create_and_stay(region);
    } else {
      create_and_return(region);
      created = 1;
      stop(0);
    }
    sink = 22;
  }
  sink = 23;
}

NOINLINE static void many(int count) {
  const int region = LINE_OF_NEXT;
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 1) stop(0);
    // libgomp would run so many tasks at once, unless they wait for another.
    const int writer = EXPECT_ONE("queued", EXPLICIT, region);
#pragma omp task depend(out : first)
    sink = 24;
    for (int i = 0; i < count; i++) {
      if (i == 0) EXPECT("blocked", EXPLICIT, region, 0, 0, writer, count);
#pragma omp task depend(in : first)
      sink = 25;
    }
    stop(2);
  }
}

// With no device, the runtime runs these on the host once the task before them has finished.
NOINLINE static void offload(void) {
#ifndef NO_TARGET
  const int region = LINE_OF_NEXT;
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 1) stop(0);
    const int writer = EXPECT_ONE("queued", EXPLICIT, region);
#pragma omp task depend(out : first)
    sink = 26;
    EXPECT("blocked", TARGET, region, 0, 0, writer, 1);
#pragma omp target nowait depend(in : first) map(second)
    second = 1;
    stop(2);
  }
#endif
}

int main(int argc, char **argv) {
  allow_nesting(2);
  if (strcmp(argv[1], "tree") == 0) tree(0);
  if (strcmp(argv[1], "detach") == 0) tree(1);
  if (strcmp(argv[1], "creator_returned") == 0) stolen(0);
  if (strcmp(argv[1], "creator_stays") == 0) stolen(1);
  if (strcmp(argv[1], "target") == 0) offload();
  if (strcmp(argv[1], "many") == 0 && argc > 2) many(atoi(argv[2]));
  return 2;
}
