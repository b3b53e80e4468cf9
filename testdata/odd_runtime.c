// Exports libgomp's functions but keeps its state in another way.
static struct {
  int level;
  int thread_num;
} state;

void GOMP_parallel_end(void) { state.level--; }

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
  state.level += (int)(threads + flags + 1);
  body(data);
  GOMP_parallel_end();
}

int omp_get_level(void) { return state.level; }
int omp_get_active_level(void) { return state.level / 2; }
int omp_get_thread_num(void) { return state.thread_num; }
int omp_get_num_threads(void) { return 1; }
int omp_in_final(void) { return 0; }
