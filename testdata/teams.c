// Usage: teams SCENARIO [SEED]. Brings its threads into a known arrangement and crashes.
// It is valid C and C++.
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "witness.h"

#define NOINLINE __attribute__((noinline))

// The lines of the enclosing directives.
typedef struct {
  int lines[8];
} Path;

static const Path top = {{0}};
static int *volatile nowhere;
static volatile int forever = 1;
static volatile int zero;
static omp_lock_t held;
static omp_nest_lock_t held_nestable;

static Path below(Path path, int line) {
  path.lines[omp_get_level()] = line;
  return path;
}

// Each of these stands on the line before what it describes.
#define OPEN(inner, outer) const Path inner = below(outer, __LINE__ + 1)
#define NEXT(state, path) witness(state, __LINE__ + 1, (path).lines)
// For a place that a tail call can take off the stack.
#define SOON(state, path) witness(state, 0, (path).lines)
#define WORKING (omp_get_level() > 0 ? "work_parallel" : "work_serial")

NOINLINE static void crash(Path path, int witnesses) {
  witness(WORKING, __LINE__ + 2, path.lines);
  await_witnesses(witnesses);
  *nowhere = 1;
}

NOINLINE static void rest(Path path) {
  NEXT(WORKING, path);
  while (forever) pause();
}

NOINLINE static void spin(Path path) {
  NEXT(WORKING, path);
  while (forever) continue;
}

NOINLINE static void wait_for_lock(Path path) {
  NEXT("wait_lock", path);
  omp_set_lock(&held);
  zero = 0;
}

NOINLINE static void crash_or_rest(Path path, int crashing, int witnesses) {
  if (omp_get_thread_num() == crashing) crash(path, witnesses);
  rest(path);
}

NOINLINE static void serial(void) { crash(top, 1); }

NOINLINE static void flat(void) {
  OPEN(path, top);
#pragma omp parallel num_threads(7)
  {
    const int me = omp_get_thread_num();
    // In libomp's barrier, thread 4 waits for 5 before it reports its own arrival.
    if (me == 0 || me == 5) rest(path);
    if (me == 1) spin(path);
    if (me == 2) crash(path, 7);
    SOON("wait_barrier_implicit_parallel", path);
  }
}

NOINLINE static void nested(void) {
  OPEN(outer, top);
#pragma omp parallel num_threads(3)
  {
    const int branch = omp_get_thread_num();
    if (branch == 1) rest(outer);
    OPEN(inner, outer);
#pragma omp parallel num_threads(2 + branch)
    {
      if (branch == 2 && omp_get_thread_num() == 3) crash(inner, 7);
      if (omp_get_thread_num() == 1) rest(inner);
      SOON("wait_barrier_implicit_parallel", inner);
    }
  }
}

// Four regions of one thread, each serialized for another reason, around and inside two real ones.
NOINLINE static void serialized(void) {
  allow_nesting(2);
  OPEN(first, top);
#pragma omp parallel if (zero)
  {
    OPEN(second, first);
#pragma omp parallel num_threads(1)
    {
      // This one ends, but libomp keeps its location in the record of the others.
#pragma omp parallel num_threads(1)
      zero = 0;
      OPEN(third, second);
#pragma omp parallel num_threads(2)
      {
        if (omp_get_thread_num() == 0) rest(third);
        OPEN(fourth, third);
#pragma omp parallel num_threads(2)
        {
          OPEN(fifth, fourth);
#pragma omp parallel num_threads(4)
          {
            if (omp_get_ancestor_thread_num(4) == 0) rest(fifth);
            OPEN(sixth, fifth);
#pragma omp parallel if (zero)
            crash(sixth, 3);
          }
        }
      }
    }
  }
}

NOINLINE static void leave_idle_workers(void) {
#pragma omp parallel num_threads(4)
  witness_outside("idle");
}

NOINLINE static void idle(void) {
  leave_idle_workers();
  crash(top, 5);
}

NOINLINE static void idle_under_serialized(void) {
  leave_idle_workers();
  OPEN(path, top);
#pragma omp parallel num_threads(1)
  crash(path, 5);
}

// libgomp ends the two workers that are left over, and libomp parks them.
NOINLINE static void shrunk(void) {
  leave_idle_workers();
  OPEN(path, top);
#pragma omp parallel num_threads(2)
  crash_or_rest(path, 1, 6);
}

NOINLINE static void after_nested(void) {
  OPEN(path, top);
#pragma omp parallel num_threads(2)
  {
    leave_idle_workers();
    crash_or_rest(path, 0, 10);
  }
}

static void *foreign_thread(void *unused) {
  witness_outside("foreign");
  while (forever) pause();
  return unused;
}

static void *root_in_region(void *unused) {
  OPEN(path, top);
#pragma omp parallel num_threads(3)
  crash_or_rest(path, 2, 11);
  return unused;
}

static void *root_between_regions(void *unused) {
  leave_idle_workers();
  rest(top);
  return unused;
}

NOINLINE static void roots(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, foreign_thread, NULL);
  pthread_create(&thread, NULL, root_in_region, NULL);
  pthread_create(&thread, NULL, root_between_regions, NULL);
  OPEN(path, top);
#pragma omp parallel num_threads(2)
  rest(path);
}

NOINLINE static void enter_critical(Path path) {
  SOON("wait_critical", path);
#pragma omp critical
  rest(path);
}

NOINLINE static void enter_named_critical(Path path) {
  SOON("wait_critical", path);
#pragma omp critical(ledger)
  rest(path);
}

NOINLINE static void lock_in_tail_call(const Path *path) {
  SOON("wait_lock", *path);
  omp_set_lock(&held);
}

NOINLINE static void mutexes(void) {
  OPEN(path, top);
#pragma omp parallel num_threads(8)
  {
    const int me = omp_get_thread_num();
    if (me == 0) wait_for_lock(path);
    if (me == 1) lock_in_tail_call(&path);
    if (me == 2) {
      NEXT("wait_lock", path);
      omp_set_nest_lock(&held_nestable);
    }
    if (me == 3 || me == 4) enter_critical(path);
    if (me == 5 || me == 6) enter_named_critical(path);
    crash(path, 10);
  }
}

NOINLINE static void barrier_in_tail_call(const Path *path) {
  SOON("wait_barrier_explicit", *path);
#pragma omp barrier
}

// Each inner team has one thread that rests and one that waits for it in another way.
NOINLINE static void barriers(void) {
  static volatile int passed;  // Keeps the optimiser from merging the calls into one.
  OPEN(outer, top);
#pragma omp parallel num_threads(8)
  {
    const int branch = omp_get_thread_num();
    if (branch == 7) crash(outer, 15);
    OPEN(inner, outer);
#pragma omp parallel num_threads(2)
    {
      if (omp_get_thread_num() == branch % 2) rest(inner);
      if (branch == 0) {
        NEXT("wait_barrier_explicit", inner);
#pragma omp barrier
        passed = 1;
      } else if (branch == 1) {
        barrier_in_tail_call(&inner);
      } else if (branch == 2) {
        SOON("wait_barrier_implicit_workshare", inner);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 2; i++) zero = 0;
      } else if (branch == 3) {
        SOON("wait_barrier_implicit_workshare", inner);
#pragma omp sections
        {
          zero = 0;
        }
        passed = 2;
      } else if (branch == 4) {
#pragma omp single
        SOON("wait_barrier_implicit_workshare", inner);
        passed = 3;
      } else if (branch == 5) {
#pragma omp for schedule(static)
        for (int i = 0; i < 2; i++) SOON("wait_barrier_implicit_workshare", inner);
        passed = 4;
      } else {
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 2; i++) {
          SOON("wait_ordered", inner);
#pragma omp ordered
          zero = 0;
        }
      }
      zero = 0;
    }
  }
}

// Every thread has left the region's body, and runs a task from the barrier at its end.
NOINLINE static void tasks_at_join(void) {
  OPEN(path, top);
#pragma omp parallel num_threads(3)
  {
#pragma omp task
    crash_or_rest(path, 1, 3);
  }
}

NOINLINE static void task_waits(void) {
  static volatile int created[2], started[2];
  OPEN(path, top);
#pragma omp parallel num_threads(5)
  {
    const int me = omp_get_thread_num();
    if (me == 0) {
#pragma omp task
      started[0] = 1, rest(path);
      created[0] = 1;
      while (!started[0]) usleep(500);
      NEXT("wait_taskwait", path);
#pragma omp taskwait
      zero = 0;
    } else if (me == 1) {
#pragma omp taskgroup
      {
#pragma omp task
        started[1] = 1, rest(path);
        created[1] = 1;
        while (!started[1]) usleep(500);
        SOON("wait_taskgroup", path);
      }
    } else if (me == 2) {
      crash(path, 5);
    }
    // libomp may leave a thread asleep that reached the barrier before there were tasks.
    while (!created[0] || !created[1]) usleep(500);
  }
}

static Path tail_path;
NOINLINE static void whole_body(void) { crash_or_rest(tail_path, 1, 3); }

// Optimised, neither this function nor the region's is on any stack.
NOINLINE static void tail_calls(void) {
  tail_path.lines[0] = __LINE__ + 1;
#pragma omp parallel num_threads(3)
  whole_body();
}

NOINLINE static void combined(void) {
  OPEN(outer, top);
#pragma omp parallel for schedule(dynamic) num_threads(2)
  for (int i = 0; i < 2; i++) {
    OPEN(inner, outer);
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
      rest(inner);
#pragma omp section
      crash_or_rest(inner, i == 0 ? omp_get_thread_num() : -1, 4);
    }
  }
}

NOINLINE static void wide(int threads) {
  OPEN(outer, top);
#pragma omp parallel num_threads(threads)
  {
    const int me = omp_get_thread_num();
    OPEN(inner, outer);
#pragma omp parallel num_threads(1)
    crash_or_rest(inner, me == threads / 2 ? 0 : -1, threads);
  }
}

// A random tree of regions. A thread's seed decides what it does and its children's seeds.
static unsigned mix(unsigned seed, unsigned salt) {
  seed = (seed + salt) * 2654435761U;
  return (seed ^ seed >> 15) * 2246822519U >> 8;
}

static int team_size(unsigned seed, int level) {
  return level == 0 ? 2 + (int)(mix(seed, 9) % 2) : level < 5 ? (int)(mix(seed, 9) % 4) : 0;
}

static int count_leaves(unsigned seed, int level) {
  int leaves = 0;
  for (int i = 0; i < team_size(seed, level); i++) {
    leaves += count_leaves(mix(seed, (unsigned)i), level + 1);
  }
  return leaves > 0 ? leaves : 1;
}

NOINLINE static void grow(Path path, unsigned seed, int crashing_leaves) {
  const int size = team_size(seed, omp_get_level());
  const unsigned choice = mix(seed, 7) % 3;
  if (size == 0) {
    if (crashing_leaves > 0) crash(path, crashing_leaves);
    if (choice == 0) wait_for_lock(path);
    rest(path);
  } else if (choice == 0) {
    OPEN(inner, path);
#pragma omp parallel num_threads(size) if (size > 1)
    grow(inner, mix(seed, (unsigned)omp_get_thread_num()),
         omp_get_thread_num() == size - 1 ? crashing_leaves : 0);
  } else if (choice == 1) {
    OPEN(inner, path);
#pragma omp parallel for num_threads(size)
    for (int i = 0; i < size; i++) grow(inner, mix(seed, (unsigned)i), i ? 0 : crashing_leaves);
  } else {
    OPEN(inner, path);
#pragma omp parallel num_threads(size)
    {
      const int me = omp_get_thread_num();
#pragma omp task if (zero)
      grow(inner, mix(seed, (unsigned)me), me == 0 ? crashing_leaves : 0);
    }
  }
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {
      {"serial", serial},
      {"flat", flat},
      {"nested", nested},
      {"serialized", serialized},
      {"idle", idle},
      {"idle_under_serialized", idle_under_serialized},
      {"shrunk", shrunk},
      {"after_nested", after_nested},
      {"roots", roots},
      {"mutexes", mutexes},
      {"barriers", barriers},
      {"tasks_at_join", tasks_at_join},
      {"task_waits", task_waits},
      {"tail_calls", tail_calls},
      {"combined", combined},
  };
  const int number = argc > 2 ? atoi(argv[2]) : 0;
  allow_nesting(8);
  omp_init_lock(&held);
  omp_set_lock(&held);
  omp_init_nest_lock(&held_nestable);
  omp_set_nest_lock(&held_nestable);
  if (strcmp(argv[1], "wide") == 0) wide(number);
  const unsigned seed = (unsigned)number;
  if (strcmp(argv[1], "random") == 0) grow(top, seed, count_leaves(seed, 0));
  for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
    if (strcmp(argv[1], scenarios[i].name) == 0) scenarios[i].run();
  }
  return 2;
}
