// Usage: overheads WORKLOAD. Prints the nanoseconds that one operation takes, at best.
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

namespace {

volatile int sink = 0;

void regions(int count) {
  for (int index = 0; index < count; ++index) {
#pragma omp parallel
    if (sink != 0) sink = 0;
  }
}

void barriers(int count) {
#pragma omp parallel
  for (int index = 0; index < count; ++index) {
#pragma omp barrier
  }
}

void locks(int count) {
#pragma omp parallel
  {
    omp_lock_t own;
    omp_init_lock(&own);
    for (int index = 0; index < count; ++index) {
      omp_set_lock(&own);
      omp_unset_lock(&own);
    }
    omp_destroy_lock(&own);
  }
}

void tasks(int count) {
#pragma omp parallel
  for (int index = 0; index < count; ++index) {
#pragma omp task
    if (sink != 0) sink = 0;
  }
}

// A step of a heat equation: a region, a dynamic loop, a critical section and a single.
void solver(int count) {
  constexpr std::size_t side = 400;
  static std::vector<double> now(side * side, 1);
  static std::vector<double> next(side * side, 2);
  for (int step = 0; step < count; ++step) {
    double change = 0;
#pragma omp parallel
    {
      double own = 0;
#pragma omp for schedule(dynamic, 16) nowait
      for (std::size_t row = 1; row < side - 1; ++row) {
        for (std::size_t at = row * side + 1; at < (row + 1) * side - 1; ++at) {
          next[at] = (now[at - 1] + now[at + 1] + now[at - side] + now[at + side]) / 4;
          own += std::fabs(next[at] - now[at]);
        }
      }
#pragma omp critical
      change += own;
#pragma omp barrier
#pragma omp single
      now.swap(next);
    }
    sink = change < 0 ? 1 : 0;
  }
}

struct Workload {
  const char *name;
  void (*run)(int);
  int count;
};

}  // namespace

int main(int, char **argv) {
  for (const Workload &workload :
       {Workload{"parallel", regions, 2000}, Workload{"barrier", barriers, 5000},
        Workload{"lock", locks, 20000}, Workload{"task", tasks, 5000},
        Workload{"solver", solver, 20}}) {
    if (std::strcmp(argv[1], workload.name) != 0) continue;
    double best = INFINITY;
    for (int round = 0; round < 50; ++round) {
      const double start = omp_get_wtime();
      workload.run(workload.count);
      best = std::min(best, omp_get_wtime() - start);
    }
    std::printf("%.1f\n", best * 1e9 / workload.count);
  }
}
