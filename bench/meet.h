#pragma once

#include <omp.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

inline std::atomic<int> arrived{0};
inline int *volatile nowhere = nullptr;

// Thread 1 faults once the others wait at a barrier, or stays there if HANG is set.
[[gnu::always_inline]] inline void meet() {
  ++arrived;
  if (omp_get_thread_num() == 1) {
    while (arrived < omp_get_num_threads()) usleep(1000);
    usleep(200000);
    if (std::getenv("HANG") != nullptr) pause();
    *nowhere = 1;
  }
#pragma omp barrier
}
