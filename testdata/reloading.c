/* As a library, this has a region. As a program, it has no runtime of its own: it loads each
 * library that it is given, runs it, unloads it, and then crashes. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef _OPENMP
#include <omp.h>

int count_members(void) {
  int sum = 0;
#pragma omp parallel num_threads(3)
  {
#pragma omp critical
    sum += omp_get_thread_num() + 1;
  }
  return sum;
}

/* The loader's lock is held while this runs. */
__attribute__((constructor)) static void start(void) { printf("%d ", count_members()); }
#else
int main(int argc, char **argv) {
  for (int index = 1; index < argc; ++index) {
    void *library = dlopen(argv[index], RTLD_NOW | RTLD_LOCAL);
    int (*count_members)(void) = (int (*)(void))dlsym(library, "count_members");
    printf("%d ", count_members());
    dlclose(library);
  }
  fflush(stdout);
  __builtin_trap();
}
#endif
