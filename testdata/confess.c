// Preloaded, this makes each thread that gets SIGRTMAX write what the OpenMP API tells it to the
// file CONFESSIONS, and stay there. As a program, `confess PID TID...` sends that signal.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef SENDER
int main(int argc, char **argv) {
  for (int index = 2; index < argc; ++index) tgkill(atoi(argv[1]), atoi(argv[index]), SIGRTMAX);
}
#else
static int (*questions[4])(void);
static int file;

static void confess(int signal) {
  char line[100];
  const int size = snprintf(line, sizeof line, "%d %d %d %d %d\n", gettid(), questions[0](),
                            questions[1](), questions[2](), questions[3]());
  if (write(file, line, (size_t)size) != size) _exit(signal);
  for (;;) pause();
}

__attribute__((constructor)) static void arm(void) {
  const char *names[] = {"omp_get_thread_num", "omp_get_num_threads", "omp_get_level",
                         "omp_get_active_level"};
  void *runtime = dlopen("libgomp.so.1", RTLD_NOW);
  for (int index = 0; index < 4; ++index) questions[index] = dlsym(runtime, names[index]);
  file = open(getenv("CONFESSIONS"), O_WRONLY | O_APPEND | O_CLOEXEC);
  signal(SIGRTMAX, confess);
}
#endif
