// Where libomp keeps its state. Names in comments are those of kmp.h.
#pragma once

#include "x86/accessor.h"

namespace ompd::libomp {

struct Layout {
  static constexpr Offset unknown = x86::AccessorSet::unknown;

  Address thread_table = 0;  // &__kmp_threads

  // kmp_info_t.
  struct {
    Offset pthread = unknown;
    Offset thread_num = unknown;
    Offset global_id = unknown;
    Offset team = unknown;
    Offset last_source = unknown;  // th_ident
    Offset current_task = unknown;
    Offset join_arrivals = unknown;  // th_bar[bs_forkjoin_barrier].b_arrived
  } thread;

  // kmp_team_t.
  struct {
    Offset join_arrivals = 128;                // t_bar[bs_forkjoin_barrier].b_arrived
    Offset encountering_thread_num = unknown;  // t_master_tid
    Offset source = unknown;
    Offset parent = unknown;
    Offset arguments = unknown;
    Offset size = unknown;
    Offset function = unknown;
    Offset threads = unknown;
    Offset implicit_tasks = unknown;
    Offset level = unknown;
    Offset serialized = unknown;  // How many regions share the record.
    Offset active_level = unknown;
  } team;

  // kmp_taskdata_t.
  struct {
    Offset flags = unknown;
    Offset team = unknown;
    Offset parent = unknown;
  } task;

  // Reads the offsets out of the exported accessors, and places the rest beside them.
  static std::optional<Layout> derive(const Target &target);
};

}  // namespace ompd::libomp
