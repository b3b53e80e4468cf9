#include "support/lock_programs.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

namespace tests {
namespace {

constexpr int lock_count = 6;

constexpr const char *prelude = R"(#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))
static volatile int work, forever = 1, never, shift;
static _Atomic int arrived;
static omp_lock_t plain[6], row[12];
static omp_nest_lock_t nest[6];
static pthread_mutex_t mutex[6];
static struct node { long key; omp_lock_t lock; } *nodes;
static void meet(int count) { arrived++; while (arrived < count) usleep(100); }
NOINLINE static void take(omp_lock_t *lock) { work++; omp_set_lock(lock); work++; }
NOINLINE static void give(omp_lock_t *lock) { omp_unset_lock(lock); }
static void (*volatile take_hidden)(omp_lock_t *) = take;
)";

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  LockPrograms generate(int count) && {
    std::string cases;
    for (int index = 0; index < count; ++index)
      cases += "case " + std::to_string(index) + ": " + program() + " break;\n";
    result_.source += R"(int main(int argc, char **argv) {
nodes = calloc(12, sizeof *nodes);
for (int i = 0; i < 12; i++) omp_init_lock(&row[i]), omp_init_lock(&nodes[i].lock);
for (int i = 0; i < 6; i++) omp_init_lock(&plain[i]), omp_init_nest_lock(&nest[i]);
switch (atoi(argv[1])) {
)" + cases + "}}\n";
    return std::move(result_);
  }

 private:
  enum Form { global, element, member, nestable, critical, pthread_mutex, form_count };

  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

  // Returns a call of it.
  std::string function(const std::string &body) {
    const std::string name = 'f' + std::to_string(functions_++);
    result_.source += std::string(below(2) == 0 ? "NOINLINE " : "") + "static void " + name +
                      "(void) {\n" + body + "\n}\n";
    return name + "();\n";
  }

  std::string holding(int lock, const std::string &body, bool releases = true) {
    const std::string number = std::to_string(lock);
    const std::string release = releases ? "" : "if (forever) return;\n";
    switch (forms_.at(static_cast<std::size_t>(lock))) {
    case critical: return function("#pragma omp critical(name" + number + ")\n{\n" + body + "}");
    case nestable:
      return function("omp_set_nest_lock(&nest[" + number + "]);\n" + body + release +
                      "omp_unset_nest_lock(&nest[" + number + "]);");
    case pthread_mutex:
      return function("pthread_mutex_lock(&mutex[" + number + "]);\n" + body + release +
                      "pthread_mutex_unlock(&mutex[" + number + "]);");
    default: break;
    }
    const Form form = forms_.at(static_cast<std::size_t>(lock));
    const std::string address = form == global    ? "&plain[" + number + "]"
                                : form == element ? "&row[at]"
                                                  : "&nodes[at].lock";
    const int style = below(12);
    const std::string take = style == 0 ? "take_hidden" : style < 5 ? "take" : "omp_set_lock";
    return function("const int at = (" + number + " + shift) % 12;\n" + take + '(' + address +
                    ");\n" + body + release + (below(3) == 0 ? "give(" : "omp_unset_lock(") +
                    address + ");");
  }

  // Code that leaves nothing held.
  std::string noise() {
    switch (below(4)) {
    case 0: return holding(below(lock_count), "work++;\n");
    case 1: return "if (never) " + holding(below(lock_count), "work--;\n");
    case 2:
      return "for (int i = 0; i < 2 + shift; i++) " + holding(below(lock_count), "work += 2;\n");
    default: return "";
    }
  }

  void choose_forms(int limit) {
    for (Form &form : forms_) form = static_cast<Form>(below(limit));
  }

  // Gives the first threads their parts; the others are bystanders.
  std::vector<std::string> plot(const std::vector<int> &numbers, Outcome &outcome) {
    const int threads = static_cast<int>(numbers.size());
    const auto number = [&](int role) { return numbers.at(static_cast<std::size_t>(role)); };
    std::vector<std::string> parts;
    outcome.kind = "deadlock";
    choose_forms(form_count);
    switch (below(6)) {
    case 0:
    case 1:
      for (int role = 0, length = 2 + below(threads - 1); role < length; ++role) {
        parts.push_back(holding(role, "meet(" + std::to_string(length) + ");\n" +
                                          holding((role + 1) % length, "work++;\n")));
        outcome.holders[number(role)] = number((role + 1) % length);
      }
      return parts;
    case 2:
      if (below(2) == 0) {
        if (forms_[0] == nestable) forms_[0] = critical;
        outcome.holders[number(0)] = number(0);
        return {holding(0, "work++;\n" + holding(0, "work--;\n"))};
      }
      if (forms_[0] == critical) forms_[0] = global;
      outcome.holders[number(1)] = number(0);
      return {holding(0, "work++;\n", false) + "meet(2);\n",
              "meet(2);\n" + holding(0, "work++;\n")};
    case 3:
      outcome.kind = "barrier_mismatch";
      return {function("work++;\n#pragma omp barrier\nwork++;"), "work++;\n"};
    case 4:
      outcome.kind = "";
      outcome.holders[number(1)] = number(0);
      return {holding(0, "meet(2);\nwhile (forever) usleep(1000);\n"),
              "meet(2);\n" + holding(1, holding(0, "work++;\n"))};
    default:
      outcome.kind = "";
      for (int role = 0; role < threads; ++role) {
        const int first = below(2);
        parts.push_back("while (forever) " +
                        holding(first, holding(first + 1 + below(2), "work++;\n")));
      }
      return parts;
    }
  }

  std::string program() {
    std::vector<int> numbers(static_cast<std::size_t>(2 + below(lock_count - 1)));
    std::iota(numbers.begin(), numbers.end(), 0);
    for (std::size_t index = numbers.size(); index > 1; --index)
      std::swap(numbers[index - 1],
                numbers[static_cast<std::size_t>(below(static_cast<int>(index)))]);
    Outcome &outcome = result_.outcomes.emplace_back();
    std::vector<std::string> parts = plot(numbers, outcome);
    while (parts.size() < numbers.size())
      parts.emplace_back(below(4) == 0 ? "while (forever) usleep(1000);\n" : "work++;\n");

    std::string body = "#pragma omp parallel num_threads(" + std::to_string(numbers.size()) +
                       ")\n{\n" + noise() + "#pragma omp barrier\n";
    const bool by_switch = below(2) == 0;
    if (by_switch) body += "switch (omp_get_thread_num()) {\n";
    for (std::size_t role = 0; role < parts.size(); ++role) {
      const std::string number = std::to_string(numbers[role]);
      body.append(by_switch ? "case " : "if (omp_get_thread_num() == ")
          .append(number)
          .append(by_switch ? ": {\n" : ") {\n")
          .append(parts[role])
          .append(by_switch ? "} break;\n" : "}\n");
    }
    return function(body + (by_switch ? "}}" : "}"));
  }

  std::mt19937 random_;
  LockPrograms result_{prelude, {}};
  std::array<Form, lock_count> forms_{};
  int functions_ = 0;
};

}  // namespace

LockPrograms generate_lock_programs(unsigned seed, int count) {
  return Generator(seed).generate(count);
}

}  // namespace tests
