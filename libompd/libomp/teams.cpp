// Threads and teams of libomp.
#include "libomp/libomp.h"
#include "libomp/source.h"

namespace ompd::libomp {
namespace {

Region initial_region(const Thread &thread) { return {.team = thread.pthread, .primary = thread}; }

}  // namespace

Result<Runtime *> Libomp::open(const Target &target, Address anchor) {
  const auto layout = Layout::derive(target);
  if (!layout) return ompd_rc_incompatible;
  Runtime *runtime = create<Libomp>(target, anchor, *layout);
  if (runtime == nullptr) return ompd_rc_nomem;
  return runtime;
}

Result<Thread> Libomp::find_thread(Address pthread) {
  const auto record = threads_.find(target(), records_, pthread);
  if (record) return Thread{*record, pthread};
  if (record.code() == ompd_rc_unavailable && is_initial_thread(pthread)) return Thread{0, pthread};
  return record.code();
}

Result<Thread> Libomp::member_of(const TeamRecord &team, int thread_num) const {
  const auto address = records_.member(team, thread_num);
  if (address == Address{0}) return ompd_rc_unavailable;
  const auto record = address ? records_.thread(*address) : std::nullopt;
  if (!address || !record) return ompd_rc_error;
  return Thread{*address, record->pthread};
}

// The region at `level`, which is one of those that the record stands for.
Result<Region> Libomp::region_of(TeamRecord team, int level) const {
  const auto primary = member_of(team, 0);
  if (!primary) return ompd_rc_error;
  if (level == 0) return initial_region(*primary);
  const auto parent = records_.parent(team);
  if (!parent) return ompd_rc_error;

  Region region{team.address, level, team.active_level, team.size, 0, *primary};
  if (level > parent->level + 1) return team.size == 1 ? Result(region) : ompd_rc_error;
  // Each team of a league is a contention group with an initial thread of its own.
  if (level > 1) region.encountering_thread_num = team.encountering_thread_num;
  return region;
}

// A worker of a team that is kept for reuse still points at it. It is a member only while the
// primary thread is in that team too.
Result<bool> Libomp::has_left(const Thread &worker, const ThreadRecord &record,
                              const TeamRecord &team) {
  if (team.level == 0 || record.thread_num >= team.size ||
      records_.member(team, record.thread_num) != worker.record) {
    return true;
  }
  const auto primary = records_.thread(records_.member(team, 0).value_or(0));
  if (!primary) return ompd_rc_error;
  if (primary->team == 0) return true;
  const auto within = records_.is_within(primary->team, team);
  if (!within) return ompd_rc_error;
  return !*within;
}

// The runtime keeps its hidden helper threads in a region of its own, which has no source.
bool Libomp::is_parked_helper(const Thread &thread, const TeamRecord &team) {
  if (team.level != 1 || team.size == 1 ||
      target().pointer(team.address + layout().team.source) != Address{0})
    return false;
  const auto primary = records_.thread(records_.member(team, 0).value_or(0));
  return primary && primary->global_id == 1 &&
         activity(thread, false).kind != Activity::Kind::working;
}

Result<Membership> Libomp::membership(const Thread &thread) {
  if (thread.record == 0) return Membership{initial_region(thread), 0};
  const auto record = records_.thread(thread.record);
  if (!record) return ompd_rc_error;
  if (record->team == 0) return ompd_rc_unavailable;
  const auto team = records_.team(record->team);
  if (!team) return ompd_rc_error;
  if (records_.member(*team, 0) != thread.record) {
    const auto left = has_left(thread, *record, *team);
    if (!left) return left.code();
    if (*left) return ompd_rc_unavailable;
  }
  if (is_parked_helper(thread, *team)) return ompd_rc_unavailable;

  const auto region = region_of(*team, team->level);
  if (!region) return region.code();
  return Membership{*region, region->primary.record == thread.record ? 0 : record->thread_num};
}

Result<Region> Libomp::enclosing(const Region &region) {
  if (region.level == 0) return ompd_rc_unavailable;
  if (region.level == 1) return initial_region(region.primary);
  const auto team = records_.team(region.team);
  auto outer = team ? records_.parent(*team) : std::nullopt;
  if (!team || !outer) return ompd_rc_error;
  if (outer->level < region.level - 1) outer = team;
  return region_of(*outer, region.level - 1);
}

Result<Thread> Libomp::member(const Region &region, int thread_num) {
  if (thread_num == 0) return region.primary;
  const auto team = records_.team(region.team);
  if (!team) return ompd_rc_error;
  return member_of(*team, thread_num);
}

Result<Opening> Libomp::opening(const Region &region) {
  if (region.level == 0) return ompd_rc_unavailable;
  // Each serialized region that nests in a record overwrites its function and source for good.
  if (region.size == 1) return opening_on_stack(region.primary, region.level);

  Record record(target(), region.team);
  Opening opening{record.pointer(layout().team.function), record.pointer(layout().team.source)};
  const Address arguments = record.pointer(layout().team.arguments);
  if (!record.complete()) return ompd_rc_error;
  // A program built by GCC runs through a wrapper that takes the body as its first argument.
  if (code().at(opening.body).in_runtime()) opening.body = target().pointer(arguments).value_or(0);
  return opening;
}

// A worker waits in the same place whether it has finished its part or not begun it. It has
// finished if it has arrived at the join barrier more often than the team has passed it.
ompt_state_t Libomp::state_between_bodies(const Thread &thread, const Membership &membership,
                                          const Activity & /*activity*/) {
  constexpr std::uint64_t one_arrival = 4;  // The bits below are flags.
  const auto arrived = target().read<std::uint64_t>(thread.record + layout().thread.join_arrivals);
  const auto passed =
      target().read<std::uint64_t>(membership.region.team + layout().team.join_arrivals);
  if (!arrived || !passed) return ompt_state_wait_barrier;
  switch (*arrived / one_arrival - *passed / one_arrival) {
  case 0: return ompt_state_overhead;
  case 1: return ompt_state_wait_barrier_implicit_parallel;
  default: return ompt_state_wait_barrier;
  }
}

ompt_state_t Libomp::barrier_state(const Thread &thread) {
  const auto source = target().pointer(thread.record + layout().thread.last_source);
  return source ? barrier_kind(target(), *source) : ompt_state_wait_barrier;
}

}  // namespace ompd::libomp
