// Usage: plain SCENARIO. Ways to crash that need no OpenMP.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile int sink;
__thread int own_counter = 1;
const char constant_text[] = "only in the file";

NOINLINE static void fault(void) { *nowhere = 1; }

NOINLINE static void on_signal(int number) {
  sink = number;
  abort();
}

NOINLINE static void fault_under_handler(void) {
  static char stack[1 << 16];
  const stack_t alternate = {.ss_sp = stack, .ss_size = sizeof stack};
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
  sigaltstack(&alternate, NULL);
  sigaction(SIGILL, &action, NULL);
  __builtin_trap();
}

NOINLINE static void fault_in_vdso(void) {
  clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec *)(nowhere + 2));
  sink = 1;
}

NOINLINE static void call_null(void) {
  no_function();
  sink = 1;
}

NOINLINE static void pong(int depth);
NOINLINE static void ping(int depth) {
  if (depth == 0) fault();
  pong(depth - 1);
  sink = 1;
}
NOINLINE static void pong(int depth) {
  ping(depth);
  sink = 2;
}

NOINLINE static void smash_stack(void) {
  void *volatile *frame = __builtin_frame_address(0);
  frame[1] = (void *)0x4141414141414141;
  *nowhere = 1;
}

// As a backtrace library does when it looks for debug information.
static void map_own_file(void) {
  struct stat status;
  const int descriptor = open("/proc/self/exe", O_RDONLY);
  fstat(descriptor, &status);
  sink = *(char *)mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
}

static void *print_thread_locals(void *plugin) {
  static pthread_mutex_t never = PTHREAD_MUTEX_INITIALIZER;
  printf("%d own_counter %p\n", gettid(), (void *)&own_counter);
  printf("%d errno %p\n", gettid(), dlsym(RTLD_DEFAULT, "errno"));
  printf("%d plugin_counter %p\n", gettid(), dlsym(plugin, "plugin_counter"));
  fflush(stdout);
  if (pthread_mutex_trylock(&never) == 0) pause();
  fault();
  return NULL;
}

int main(int argc, char **argv) {
  const char *scenario = argv[1];
  if (strcmp(scenario, "handler") == 0) fault_under_handler();
  if (strcmp(scenario, "vdso") == 0) fault_in_vdso();
  if (strcmp(scenario, "null_call") == 0) call_null();
  if (strcmp(scenario, "recursion") == 0) ping(atoi(argv[2]));
  if (strcmp(scenario, "smashed") == 0) smash_stack();
  if (strcmp(scenario, "mapped_twice") == 0) map_own_file();
  if (strcmp(scenario, "killed") == 0 && fork() == 0) _exit(kill(getppid(), SIGXCPU));
  if (strcmp(scenario, "killed") == 0) pause();
  if (strcmp(scenario, "thread_locals") == 0) {
    pthread_t thread;
    void *plugin = dlopen(argv[argc - 1], RTLD_NOW);
    pthread_create(&thread, NULL, print_thread_locals, plugin);
    print_thread_locals(plugin);
  }
  fault();
  return sink;
}
