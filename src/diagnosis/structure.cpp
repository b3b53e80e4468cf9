// Remarks on how regions nest and how many threads they take.
#include <algorithm>

#include "diagnosis/rules.h"

namespace inspector {
namespace {

void add_primary(const Case &input, const Region &region, Finding &finding) {
  if (region.primary) finding.tids.push_back(*region.primary);
  input.narrator.add_place(finding, region.site);
}

}  // namespace

void find_parallel_in_constructs(const Case &input, Findings &findings) {
  for (RegionId id = 0; id < input.snapshot.regions.size(); ++id) {
    const Region &region = input.snapshot.regions[id];
    if (region.opened_within.empty()) continue;
    const OpenConstruct &around = region.opened_within.back();
    Finding finding("parallel_in_construct", Severity::warning, false);
    finding.title = capitalised(input.narrator.region(id)) + " was opened inside the " +
                    construct_name(around.kind) + " construct" + input.narrator.at(around.since());
    finding.details = {region.size == 1
                           ? "It got a team of one, and not the threads of the team around it."
                           : "It got a team of " + std::to_string(region.size) +
                                 " of its own, beside the threads of the team around it."};
    add_primary(input, region, finding);
    input.narrator.add_place(finding, around.since());
    finding.advice =
        "Open it outside the outer region, or make its work tasks that the outer team can share.";
    findings.push_back(std::move(finding));
  }
}

void find_nested_parallelism(const Case &input, Findings &findings) {
  const std::vector<Region> &regions = input.snapshot.regions;
  for (RegionId id = 0; id < regions.size(); ++id) {
    const Region &region = regions[id];
    if (region.level < 2 || !region.parent || regions[*region.parent].active_level == 0) continue;
    Finding finding("nested_parallelism", Severity::note, true);
    finding.title =
        capitalised(input.narrator.region(id)) + " is nested in " +
        input.narrator.region(*region.parent) +
        (region.size == 1 ? ", and runs on one thread"
                          : ", with " + counted(static_cast<std::size_t>(region.size), "thread") +
                                " of its own");
    add_primary(input, region, finding);
    input.narrator.add_place(finding, regions[*region.parent].site, false);
    finding.advice = region.size == 1
                         ? "Code in it must not count on the threads that it asked for. "
                           "OMP_MAX_ACTIVE_LEVELS allows more."
                         : "Team sizes multiply. OMP_MAX_ACTIVE_LEVELS=1 turns nesting off.";
    findings.push_back(std::move(finding));
  }
}

void find_oversubscription(const Case &input, Findings &findings) {
  const Snapshot &snapshot = input.snapshot;
  std::int64_t processors = 0;
  for (const Runtime &runtime : snapshot.runtimes) {
    const auto icv = std::ranges::find(runtime.icvs, "num-procs-var", &Icvs::value_type::first);
    if (const auto *count =
            icv != runtime.icvs.end() ? std::get_if<std::int64_t>(&icv->second) : nullptr)
      processors = std::max(processors, *count);
  }
  Finding finding("oversubscription", Severity::note, true);
  for (const Thread &thread : snapshot.threads) {
    if (thread.openmp && thread.openmp->region &&
        snapshot.regions[*thread.openmp->region].level > 0)
      finding.tids.push_back(thread.tid);
  }
  if (processors <= 0 || std::ssize(finding.tids) <= processors) return;
  finding.title = counted(finding.tids.size(), "thread") + " in teams share " +
                  counted(static_cast<std::size_t>(processors), "processor");
  for (const Region &region : snapshot.regions) {
    if (region.size > 1) input.narrator.add_place(finding, region.site, false);
  }
  finding.advice = "Lower OMP_NUM_THREADS, or let the launcher give the process more processors.";
  findings.push_back(std::move(finding));
}

}  // namespace inspector
