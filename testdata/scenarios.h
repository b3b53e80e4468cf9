// A program whose first argument picks one of its functions. A comment with a scenario's name
// marks each line that its diagnosis must give.
#pragma once

#include <string.h>

#define SCENARIO __attribute__((noinline)) static void
#define RUN(name) \
  if (argc > 1 && strcmp(argv[1], #name) == 0) name()
