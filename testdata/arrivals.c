// Usage: arrivals SCENARIO [COUNT]. Processes whose cores are unusual in size or form.
#define _GNU_SOURCE
#include <fcntl.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenarios.h"

static int *volatile nowhere;
static volatile int work;
static long count;
char *secret;

__attribute__((noinline)) static void fail_in_region(void) {
#pragma omp parallel num_threads(3)
  if (omp_get_thread_num() == 1) *nowhere = 1;  // fault
  work++;
}

// Neighbours with different protections are not merged.
SCENARIO mappings(void) {
  const long page = sysconf(_SC_PAGESIZE);
  char *block = mmap(NULL, count * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (long i = 0; i < count; i += 2) {
    if (mprotect(block + i * page, page, PROT_NONE) != 0) exit(3);
  }
  fail_in_region();
}

// COUNT is in MiB. One byte in each is written.
SCENARIO heap(void) {
  char *block = mmap(NULL, count << 20, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  for (long i = 0; i < count; i += 1 + count / 4096) block[i << 20] = 1;
  fail_in_region();
}

SCENARIO threads(void) {
#pragma omp parallel num_threads(count)
  {
#pragma omp barrier
    if (omp_get_thread_num() == 1) *nowhere = 1;
  }
}

SCENARIO no_headers(void) {
  if (write(open("/proc/self/coredump_filter", O_WRONLY), "0x03", 4) != 4) exit(3);
  fail_in_region();
}

SCENARIO secrets(void) {
  secret = strdup("hunter2 on the heap");
  fail_in_region();
}

static void crash_too(int number) { work = *nowhere + number; }

SCENARIO handler_elsewhere(void) {
  sigaltstack(&(stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = crash_too, .sa_flags = SA_ONSTACK}, NULL);
  nowhere[4] = 1;
}

int main(int argc, char **argv) {
  count = argc > 2 ? atol(argv[2]) : 0;
  RUN(mappings);
  RUN(heap);
  RUN(threads);
  RUN(no_headers);
  RUN(secrets);
  RUN(handler_elsewhere);
}
