// Usage: distinct THREADS. Each thread takes a path of its own through 12 calls; then one faults.
#include <omp.h>

#include <cstdlib>

#include "meet.h"

template <int side>
[[gnu::noinline]] static int descend(int path, int depth) {
  volatile int kept = side;
  if (depth == 0) {
    meet();
    return kept;
  }
  if (path % 2 == 0) return descend<0>(path / 2, depth - 1) + kept;
  return descend<1>(path / 2, depth - 1) - kept;
}

int main(int, char **argv) {
  int sum = 0;
#pragma omp parallel num_threads(static_cast<int>(std::strtol(argv[1], nullptr, 10))) \
    reduction(+ : sum)
  sum += descend<0>(omp_get_thread_num(), 12);
  return sum;
}
