// Crashes on thread 1 with variables of many types in scope.
#include <omp.h>

#include <cstdlib>
#include <string>
#include <vector>

enum class Phase { setup, solve = 7 };

struct Flags {
  unsigned level : 3;
  int offset : 5;
};

struct Cell {
  int id;
  double centre[2];
  Flags flags;
  Cell *next;
};

// Keeps a value where debug information can find it.
template <class T>
void keep(const T &value) {
  asm volatile("" : : "r"(&value) : "memory");
}

[[gnu::noinline]] int refine(Cell *cell, const char *label, int lost) {
  const Phase phase = Phase::solve;
  const std::string title = "a title that is too long to be inline";
  const std::vector<int> counts(20, 4);
  char code[8] = "ab\033c";
  long steps[20] = {1, -2, 3};
  const float ratio = 0.25F;
  const bool is_done = false;
  keep(phase), keep(title), keep(counts), keep(code), keep(steps), keep(ratio), keep(is_done);
  return cell->next->id;
}

int main(int argc, char **) {
  Cell root{42, {1.5, -2}, {5, -3}, nullptr};
  int total = 11;
#pragma omp parallel num_threads(2)
  {
    int mine = 100 + omp_get_thread_num();
    keep(mine), keep(total);
    if (mine == 101) total = refine(&root, "hunter2", std::rand());
    keep(mine);
  }
  return total;
}
