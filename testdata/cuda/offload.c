// Usage: offload SCENARIO. Maps three variables, prints "NAME HOST DEVICE SIZE REFERENCES" for each
// as the runtime reports them, and fails.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../scenarios.h"

static double *a;
static int n = 100;
static int table[7];

static void describe(const char *name, char *host, size_t size, int references) {
  char *device = host;
#pragma omp target data use_device_ptr(device)
  printf("%s %p %p %zu %d\n", name, (void *)host, (void *)device, size, references);
  fflush(stdout);
}

SCENARIO outside(void) { abort(); }

SCENARIO inside(void) {
  long beyond = 1L << 27;
  double *cells = a;
#pragma omp target    // inside
  cells[beyond] = 1;  // inside store
}

SCENARIO deferred(void) {
  long beyond = 1L << 27;
  double *cells = a;
#pragma omp target nowait
  cells[beyond] = 1;  // deferred store
#pragma omp taskwait
}

int main(int argc, char **argv) {
  char local[24] = "";
  int released[3] = {0};
  a = calloc(n, sizeof *a);
#pragma omp target enter data map(to : table, a[0 : n], local, released)
#pragma omp target enter data map(to : table)
#pragma omp target exit data map(release : released)
  describe("a[0:n]", (char *)a, n * sizeof *a, 1);
  describe("table", (char *)table, sizeof table, 2);
  describe("local", local, sizeof local, 1);
  RUN(outside);
  RUN(inside);
  RUN(deferred);
}
