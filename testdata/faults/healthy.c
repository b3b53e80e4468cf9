// Usage: healthy SCENARIO. Each runs correctly until it is stopped.
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "../scenarios.h"

enum { LOCKS = 4 };

static omp_lock_t locks[LOCKS];
static omp_nest_lock_t nestable;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile long work, forever = 1;

static void spin(int rounds) {
  for (volatile int i = 0; i < rounds; i++) {
  }
}

SCENARIO contended(void) {
#pragma omp parallel num_threads(5)
  for (unsigned seed = omp_get_thread_num(); forever;) {
    const int low = rand_r(&seed) % (LOCKS - 1);
    omp_set_lock(&locks[low]);
    omp_set_lock(&locks[low + 1]);
    omp_set_nest_lock(&nestable);
    omp_set_nest_lock(&nestable);
    spin(50);
    omp_unset_nest_lock(&nestable);
    omp_unset_nest_lock(&nestable);
    omp_unset_lock(&locks[low]);
    omp_unset_lock(&locks[low + 1]);
  }
}

SCENARIO criticals(void) {
  while (forever) {
#pragma omp parallel num_threads(3)
    {
#pragma omp critical(outer)
#pragma omp critical
      work++;
      pthread_mutex_lock(&mutex);
      work++;
      pthread_mutex_unlock(&mutex);
#pragma omp critical
      work++;
    }
  }
}

// The holder is at a barrier that the waiter has already left.
SCENARIO lock_across_barrier(void) {
#pragma omp parallel num_threads(3)
  for (int round = 0; forever; round++) {
    const int holds = omp_get_thread_num() == round % 3;
    if (holds) omp_set_lock(&locks[0]);
#pragma omp barrier
    if (!holds) omp_set_lock(&locks[0]);
    omp_unset_lock(&locks[0]);
#pragma omp barrier
  }
}

// The last barrier and the end of the region follow each other at once.
SCENARIO short_regions(void) {
  for (int round = 0; forever; round++) {
    long sum = 0;
#pragma omp parallel num_threads(2 + round % 5)
    {
#pragma omp for reduction(+ : sum) schedule(dynamic)
      for (int i = 0; i < 8; i++) sum += i;
#pragma omp single
      work = sum;
#pragma omp barrier
    }
  }
}

SCENARIO two_threads(void) {
  while (forever) {
#pragma omp parallel num_threads(2)
    {
      work++;
#pragma omp barrier
      work++;
    }
  }
}

static void acquire(omp_lock_t *lock) { omp_set_lock(lock); }
static void release(omp_lock_t *lock) { omp_unset_lock(lock); }
static void (*volatile lock_with)(omp_lock_t *) = acquire;
static void (*volatile unlock_with)(omp_lock_t *) = release;

// No reading of the code can pair these.
SCENARIO hidden_calls(void) {
#pragma omp parallel num_threads(4)
  while (forever) {
    lock_with(&locks[1]);
    spin(200);
    omp_unset_lock(&locks[1]);
    omp_set_lock(&locks[1]);
    spin(200);
    unlock_with(&locks[1]);
    lock_with(&locks[1]);
    spin(200);
    unlock_with(&locks[1]);
#pragma omp barrier
  }
}

SCENARIO ordered(void) {
  while (forever) {
#pragma omp parallel for ordered schedule(runtime) num_threads(4)
    for (int i = 0; i < 24; i++) {
      spin(100);
#pragma omp ordered
      work++;
    }
  }
}

static void tree(int depth) {
  if (depth == 0) {
#pragma omp critical(leaf)
    work++;
    return;
  }
#pragma omp task
  tree(depth - 1);
#pragma omp taskgroup
#pragma omp task
  tree(depth - 1);
#pragma omp taskwait
}

SCENARIO task_trees(void) {
  while (forever) {
#pragma omp parallel num_threads(4)
#pragma omp single
    tree(6);
  }
}

static omp_event_handle_t pending;
static _Atomic int is_pending;

static void *complete_transfers(void *unused) {
  for (; forever; usleep(50)) {
    if (!is_pending) continue;
    is_pending = 0;
    omp_fulfill_event(pending);
  }
  return unused;
}

SCENARIO events(void) {
  pthread_t helper;
  pthread_create(&helper, NULL, complete_transfers, NULL);
#pragma omp parallel num_threads(3)
#pragma omp single
  while (forever) {
    omp_event_handle_t event;
#pragma omp task detach(event)
    {
      pending = event;
      is_pending = 1;
    }
#pragma omp taskwait
  }
}

SCENARIO nesting(void) {
  omp_set_max_active_levels(2);
  while (forever) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(3)
    {
#pragma omp critical
      work++;
#pragma omp barrier
    }
  }
}

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

SCENARIO conditions(void) {
#pragma omp parallel num_threads(3)
  while (forever) {
    pthread_mutex_lock(&mutex);
    while (work % 3 != omp_get_thread_num()) pthread_cond_wait(&changed, &mutex);
    work++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
#pragma omp barrier
  }
}

static void *short_life(void *unused) {
#pragma omp parallel num_threads(3)
#pragma omp critical
  work++;
  return unused;
}

// Pools start and shut down all the time.
SCENARIO comings_and_goings(void) {
  while (forever) {
    pthread_t thread;
    pthread_create(&thread, NULL, short_life, NULL);
    pthread_join(thread, NULL);
  }
}

int main(int argc, char **argv) {
  for (int i = 0; i < LOCKS; i++) omp_init_lock(&locks[i]);
  omp_init_nest_lock(&nestable);
  RUN(contended);
  RUN(criticals);
  RUN(lock_across_barrier);
  RUN(short_regions);
  RUN(two_threads);
  RUN(hidden_calls);
  RUN(ordered);
  RUN(task_trees);
  RUN(events);
  RUN(nesting);
  RUN(conditions);
  RUN(comings_and_goings);
}
