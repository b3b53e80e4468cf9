#include "snapshot/snapshot.h"

#include <algorithm>

#include "ompd.h"

namespace inspector {

bool Task::is_undeferred() const { return (flags & ompt_task_undeferred) != 0; }

std::vector<const char *> flag_names(std::uint32_t flags) {
  std::vector<const char *> names;
  for (const auto &[bit, name] :
       {std::pair<std::uint32_t, const char *>(ompt_task_undeferred, "undeferred"),
        {ompt_task_untied, "untied"},
        {ompt_task_final, "final"},
        {ompt_task_mergeable, "mergeable"},
        {ompt_task_merged, "merged"}}) {
    if ((flags & bit) != 0) names.push_back(name);
  }
  return names;
}

std::span<const Dependence> Snapshot::blockers_of(TaskId task) const {
  if (tasks[task].status != Task::Status::blocked) return {};
  const auto found = std::ranges::equal_range(dependences, task, {}, &Dependence::task);
  return {found.begin(), found.end()};
}

Icvs Snapshot::icvs_of(const Thread &thread) const {
  if (!thread.openmp) return {};
  const auto set = thread.openmp->task ? tasks[*thread.openmp->task].icvs : std::nullopt;
  Icvs icvs = set ? icv_sets[*set] : Icvs{};
  icvs.insert(icvs.end(), thread.openmp->icvs.begin(), thread.openmp->icvs.end());
  return icvs;
}

}  // namespace inspector
