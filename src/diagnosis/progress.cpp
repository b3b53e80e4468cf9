#include "diagnosis/progress.h"

#include <algorithm>
#include <sstream>

#include "diagnosis/narrator.h"

namespace inspector {

// The place of a busy thread is left out, since it moves even in an endless loop.
void ProgressWatch::add(const Snapshot &snapshot) {
  std::ostringstream stage;
  stage << snapshot.tasks.size();
  for (const Region &region : snapshot.regions) stage << " region " << region.site.module_address;
  for (const Loop &loop : snapshot.loops) stage << " loop " << loop.unassigned.value_or(-1);
  for (const Thread &thread : snapshot.threads) {
    stage << " thread " << static_cast<int>(thread.tid)
          << (thread.openmp ? thread.openmp->state : "");
    if (thread.wait && thread.place) stage << " at " << snapshot.frames[*thread.place].pc.value;
    if (thread.loop && thread.loop->chunk) stage << " chunk " << thread.loop->chunk->first;
    if (thread.loop && thread.loop->value) stage << " value " << *thread.loop->value;
  }
  stages_.push_back(std::move(stage).str());
}

void ProgressWatch::conclude(const Snapshot &last, double seconds, Findings &findings) const {
  if (stages_.size() < 2) return;
  std::ostringstream words;
  words << stages_.size() << " samples over " << seconds << " s";
  const std::string samples = std::move(words).str();
  const bool has_moved = std::ranges::adjacent_find(stages_, std::not_equal_to()) != stages_.end();
  if (!findings.empty() && findings.front().severity == Finding::Severity::error) {
    if (!has_moved) findings.front().details.push_back("Nothing changed in " + samples + '.');
    return;
  }
  if (has_moved)
    std::erase_if(findings, [](const Finding &finding) { return finding.kind == "straggler"; });
  Finding finding(has_moved ? "progress" : "no_progress",
                  has_moved ? Finding::Severity::note : Finding::Severity::warning, has_moved);
  finding.title =
      has_moved ? "It is making progress: its regions, loops, tasks or waits changed in " + samples
                : "No progress in " + samples;
  if (!has_moved) {
    const Narrator narrator(last);
    Threads busy;
    for (const Thread &thread : last.threads) {
      if (!thread.wait && thread.openmp && thread.openmp->state.starts_with("work_"))
        busy.push_back(&thread);
    }
    finding.details.emplace_back(
        "Every thread stayed in the same region, loop iteration and wait.");
    for (const Threads &alike : group_by_place(busy))
      finding.details.push_back(capitalised(narrator.name(alike)) + verb(alike, "are") + " now" +
                                narrator.in(alike.front()->place) + '.');
    narrator.involve(finding, busy);
    finding.advice =
        "If one step of the program cannot take that long, look there for an endless loop or wait.";
  }
  findings.insert(std::ranges::lower_bound(findings, finding.severity, {}, &Finding::severity),
                  std::move(finding));
}

}  // namespace inspector
