// Crashes under one of each kind of C++ name, in a task in a region.
#include <string>
#include <vector>

static volatile int *volatile nowhere;
static volatile int sink;

namespace mesh {
namespace {
[[gnu::always_inline]] inline void store(int value) { *nowhere = value; }
}  // namespace

template <class Cell>
struct Grid {
  [[gnu::noinline]] std::string label(Cell cell) const {
    store(static_cast<int>(cell));
    return std::to_string(sink);
  }
  [[gnu::noinline]] void operator+=(Cell cell) { sink = static_cast<int>(label(cell).size()); }
};

[[gnu::noinline]] static void refine(Grid<double> &grid) {
#pragma omp task shared(grid)
  {
    grid += sink;
    sink = 1;
  }
#pragma omp taskwait
  sink = 2;
}

struct Solver {
  [[gnu::noinline]] void run(int steps);
};

void Solver::run(int steps) {
  Grid<double> grid;
#pragma omp parallel num_threads(2)
  {
#pragma omp master
    {
      while (sink != 3) continue;  // Until the other thread has started.
      refine(grid);
    }
    while (sink + steps > 0) sink = 3;
  }
  sink = 4;
}
}  // namespace mesh

int main(int argc, char **) {
  mesh::Solver().run(argc);
  return sink;
}
