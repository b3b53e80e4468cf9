// What Clang 19 calls and older runtimes lack.
#define _GNU_SOURCE
#include <dlfcn.h>

// It does nothing in the runtimes that have it.
void __kmpc_dispatch_deinit(void *source, int thread) { (void)source, (void)thread; }

// In LLVM 16 this took the place of a function without the last argument.
void __kmpc_omp_taskwait_deps_51(void *source, int thread, int count, void *list, int others,
                                 void *other_list, int is_nowait) {
  void (*wait)(void *, int, int, void *, int, void *, int) = dlsym(RTLD_NEXT, __func__);
  if (!wait) wait = dlsym(RTLD_NEXT, "__kmpc_omp_wait_deps");
  wait(source, thread, count, list, others, other_list, is_nowait);
}
