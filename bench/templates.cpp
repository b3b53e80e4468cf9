// Usage: templates THREADS. The threads stop deep in the standard library's templates, in 16 ways.
#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <numeric>
#include <ranges>
#include <regex>
#include <string>
#include <variant>
#include <vector>

#include "meet.h"

template <int tag>
struct Cell {
  std::map<std::string, std::vector<double>> fields;
  std::variant<int, std::string, std::regex> key;
};

template <int tag>
static int sort_cells() {
  std::vector<Cell<tag>> cells(40);
  const std::function<bool(const Cell<tag> &)> is_low = [](const Cell<tag> &cell) {
    return std::visit(
        [](const auto &) {
          meet();
          return std::regex_match("cell", std::regex("c.*"));
        },
        cell.key);
  };
  std::ranges::stable_sort(cells, [&](const auto &one, const auto &other) {
    auto low = std::views::single(std::cref(one)) | std::views::filter(is_low);
    return !low.empty() && one.fields < other.fields;
  });
  return static_cast<int>(cells.size());
}

template <int... tags>
static int choose(int way, std::integer_sequence<int, tags...> /*all*/) {
  return ((way == tags ? sort_cells<tags>() : 0) + ...);
}

int main(int, char **argv) {
  int sum = 0;
#pragma omp parallel num_threads(static_cast<int>(std::strtol(argv[1], nullptr, 10))) \
    reduction(+ : sum)
  sum += choose(omp_get_thread_num() % 16, std::make_integer_sequence<int, 16>());
  return sum;
}
