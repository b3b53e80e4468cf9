// Usage: ranks crash|deadlock. An MPI job in which rank 2 fails, and the others wait for it.
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int *volatile nowhere;
static omp_lock_t halo_lock, cell_lock;

__attribute__((noinline)) static void exchange(int rank, int deadlocks) {
#pragma omp parallel num_threads(3)
  {
    const int thread = omp_get_thread_num();
    if (rank == 2 && !deadlocks && thread == 1) *nowhere = 1;
    if (rank == 2 && deadlocks) {
      if (thread < 2) omp_set_lock(thread == 0 ? &halo_lock : &cell_lock);
#pragma omp barrier
      if (thread == 0) omp_set_lock(&cell_lock);
      if (thread == 1) omp_set_lock(&halo_lock);
    }
    usleep(1);
  }
}

int main(int argc, char **argv) {
  int provided, rank;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  omp_init_lock(&halo_lock);
  omp_init_lock(&cell_lock);
  // For whoever is to stop the job.
  printf("%d\n", getpid());
  fflush(stdout);
  MPI_Barrier(MPI_COMM_WORLD);
  exchange(rank, strcmp(argv[1], "deadlock") == 0);
  MPI_Allreduce(MPI_IN_PLACE, &provided, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
}
