// The part of OpenMP's tool interface that the recorder uses, so that it builds without a runtime.
#pragma once

#include <cstdint>

namespace record::ompt {

using Function = void (*)();
using Lookup = Function (*)(const char *name);

struct Data {
  std::uint64_t value;
};

struct Tool {
  int (*initialize)(Lookup lookup, int initial_device, Data *data);
  void (*finalize)(Data *data);
  Data data;
};
using StartTool = Tool *(*)(unsigned omp_version, const char *runtime_version);

enum class Event {
  parallel_begin = 3,
  task_create = 5,
  implicit_task = 7,
  target = 8,
  target_data_op = 9,
  mutex_released = 17,
  work = 20,
  masked = 21,
  sync_region = 23,
  lock_init = 24,
  lock_destroy = 25,
  mutex_acquire = 26,
  mutex_acquired = 27,
  nest_lock = 28,
  limit = 64
};

enum class Endpoint { begin = 1, end };
enum class Work {
  loop = 1,
  sections,
  single_executor,
  single_other,
  loop_static = 10,
  loop_other = 13
};
enum class Sync { implicit = 2, taskwait = 5, taskgroup, reduction, implicit_parallel = 9, teams };
enum class Exclusion { lock = 1, test_lock, nest_lock, test_nest_lock, critical, atomic, ordered };

constexpr unsigned initial_task = 0x1;
constexpr unsigned explicit_task = 0x4;
constexpr unsigned league = 0x4000'0000;

}  // namespace record::ompt
