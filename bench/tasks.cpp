// Usage: tasks COUNT. One thread queues that many tasks while the other is busy, and then faults.
#include <omp.h>
#include <unistd.h>

#include <cstdlib>

static int *volatile nowhere = nullptr;
static volatile int sink = 0;

int main(int, char **argv) {
  const int count = static_cast<int>(std::strtol(argv[1], nullptr, 10));
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 1) pause();
    for (int index = 0; index < count; ++index) {
#pragma omp task
      sink = index;
    }
    *nowhere = 1;
  }
  return sink;
}
