// A crash that needs no C library, so that it can be built for any architecture.
static int *volatile nowhere;
static volatile int sink;

__attribute__((noinline)) static void store(void) { *nowhere = 1; }

__attribute__((noinline)) static void descend(int depth) {
  depth == 0 ? store() : descend(depth - 1);
  sink = depth;
}

void _start(void) {
  descend(sink + 2);
  sink = 0;
}
