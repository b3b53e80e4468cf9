// Where libgomp keeps its state. Names in comments are those of libgomp.h.
#pragma once

#include "x86/accessor.h"

namespace ompd::libgomp {

struct Layout {
  static constexpr Offset unknown = x86::AccessorSet::unknown;

  // gomp_thread, which each thread has at a fixed distance from its thread pointer.
  struct {
    Offset from_thread_pointer = unknown;
    Offset team_state = unknown;
    Offset task = unknown;
    Offset release = unknown;
    Offset pool = unknown;
  } thread;

  // gomp_team_state.
  struct {
    Offset team = 0;
    Offset thread_num = unknown;
    Offset level = unknown;
    Offset active_level = unknown;
  } team_state;

  // gomp_team.
  struct {
    Offset size = unknown;
    Offset outer_state = 8;  // The primary thread's team state from before the region.
    Offset primary_release = unknown;
    Offset member_releases = unknown;  // ordered_release: points at each member's semaphore.
    Offset barrier_total = unknown;
  } team;

  // gomp_thread_pool.
  struct {
    Offset threads = 0;
    Offset last_team = 16;
  } pool;

  // gomp_task.
  struct {
    Offset parent = 0;
    Offset function = unknown;
    Offset kind = unknown;
    Offset is_final = unknown;
    Offset size = unknown;
  } task;

  // Reads the offsets out of the exported accessors, and places the rest beside them.
  static std::optional<Layout> derive(const Target &target);
};

}  // namespace ompd::libgomp
