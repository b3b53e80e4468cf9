// Usage: live SCENARIO. Programs to be looked at while they run. Each prints a line when it is
// ready.
#include <omp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "scenarios.h"

static volatile int forever = 1;
static omp_lock_t first_lock, second_lock;

static void say_ready(void) {
  puts("ready");
  fflush(stdout);
}

SCENARIO deadlock(void) {
  omp_init_lock(&first_lock);
  omp_init_lock(&second_lock);
#pragma omp parallel num_threads(2)
  {
    const int thread = omp_get_thread_num();
    omp_set_lock(thread == 0 ? &first_lock : &second_lock);
#pragma omp barrier
    if (thread == 0) say_ready();
    if (thread == 0) omp_set_lock(&second_lock);
    if (thread == 1) omp_set_lock(&first_lock);
    forever++;
  }
}

SCENARIO endless(void) {
#pragma omp parallel num_threads(3)
  if (omp_get_thread_num() == 1) {
    say_ready();
    while (forever) usleep(100);
  }
}

SCENARIO slow(void) {
  say_ready();
#pragma omp parallel for num_threads(3) schedule(dynamic)
  for (int i = 0; i < 100000; i++) usleep(20000);
}

// Prints the longest time, in milliseconds, for which one thread did not run.
SCENARIO pauses(void) {
#pragma omp parallel num_threads(64)
#pragma omp master
  {
    usleep(300000);
    say_ready();
    double longest = 0;
    for (double start = omp_get_wtime(), last = start; last - start < 1;) {
      const double now = omp_get_wtime();
      if (now - last > longest) longest = now - last;
      last = now;
    }
    printf("%.1f\n", longest * 1000);
  }
}

int main(int argc, char **argv) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  RUN(deadlock);
  RUN(endless);
  RUN(slow);
  RUN(pauses);
}
