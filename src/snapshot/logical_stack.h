// A thread's stack as the program's author thinks of it: without the runtime, and going on through
// the code that opened its region or created its task, on whichever thread that is.
#pragma once

#include "snapshot/stack_table.h"
#include "snapshot/task_reader.h"

namespace inspector {

struct LogicalStack {
  std::vector<FrameId> frames;
  StackEnd end = StackEnd::complete;
  std::optional<FrameId> place;  // See Thread::place.
};

LogicalStack build_logical_stack(const Snapshot &snapshot, const TaskReader &tasks,
                                 StackTable &table, const corefile::CallStack &stack,
                                 std::optional<TaskId> current);

}  // namespace inspector
