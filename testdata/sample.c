// The README's example: a blocked matrix update, with one block that was never allocated.
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCKS = 4, ROWS = 3 };

static double *blocks[BLOCKS];
static omp_lock_t log_lock;

__attribute__((noinline)) static void scale_row(double *block, int row) {
  usleep(300000);
  block[row] *= 2;
}

__attribute__((noinline)) static void update_block(int index) {
#pragma omp parallel for num_threads(ROWS)
  for (int row = 0; row < ROWS; row++) {
    if (row == 1) scale_row(blocks[index], row);
  }
}

int main(void) {
  omp_set_max_active_levels(2);
  omp_init_lock(&log_lock);

  for (int index = 0; index < BLOCKS; index++) {
    if (index != 2) blocks[index] = calloc(ROWS, sizeof(double));
  }
#pragma omp parallel num_threads(8)
  {
    const int me = omp_get_thread_num();
    if (me == 5) usleep(150000);
    if (me == 2 || me == 5) {
      omp_set_lock(&log_lock);
      update_block(me);
      omp_unset_lock(&log_lock);
    }
  }
  return 0;
}
