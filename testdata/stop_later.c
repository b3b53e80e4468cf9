// Linked into a program, sends it SIGQUIT after STOP_AFTER microseconds. After a fork it is the
// child that is stopped.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static timer_t timer;

static void start_timer(void) {
  const long delay = atol(getenv("STOP_AFTER"));
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGQUIT};
  const struct itimerspec when = {.it_value = {delay / 1000000, delay % 1000000 * 1000 + 1}};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &when, NULL);
}

static void stand_by(void) {
  timer_delete(timer);
  wait(NULL);
  _exit(128 + SIGQUIT);
}

__attribute__((constructor)) static void arm(void) {
  if (!getenv("STOP_AFTER")) return;
  // A shell starts its background jobs with SIGQUIT ignored.
  signal(SIGQUIT, SIG_DFL);
  pthread_atfork(NULL, stand_by, start_timer);
  start_timer();
}
