// All threads of a team must meet the same barriers and worksharing constructs, in the same order.
// Both tables here forget on a collision, which can miss a difference but cannot invent one.
#include <strings.h>

#include <cstdlib>
#include <optional>

#include "checks/checks.h"

namespace record {
namespace {

struct alignas(64) Team {
  Mutex mutex;
  Address key;
  std::uint64_t serial;
  // Once its members are out of step, all that follows differs too.
  std::uint64_t broken_serial;
};

// What the first member to get there met.
struct alignas(64) Step {
  Mutex mutex;
  std::uint64_t team;
  std::uint64_t number;
  Entry construct;
  bool has_differed;
};

struct Tables {
  std::uint64_t last_serial;
  std::array<Team, 1024> teams;
  std::array<Step, 4096> steps;
};

Tables *tables;
bool may_cancel;

Team &team_for(Address key) { return tables->teams[hash(key) % tables->teams.size()]; }

// What another member met instead, the first time that the step differs.
std::optional<Entry> compare(const Membership &membership, const Entry &construct) {
  Step &step = tables->steps[(hash(membership.key) + membership.step) % tables->steps.size()];
  const Guard guard(step.mutex);
  if (step.team != membership.team || step.number < membership.step) {
    step.team = membership.team;
    step.number = membership.step;
    step.construct = construct;
    step.has_differed = false;
  }
  const Entry &first = step.construct;
  if (step.number != membership.step) return std::nullopt;
  if (first.kind != construct.kind)
    return __atomic_exchange_n(&team_for(membership.key).broken_serial, membership.team,
                               __ATOMIC_ACQ_REL) != membership.team
               ? std::optional(first)
               : std::nullopt;
  if (first.site == construct.site || first.site == 0 || construct.site == 0 ||
      construct.kind == Kind::region_end || step.has_differed)
    return std::nullopt;
  step.has_differed = true;
  return first;
}

}  // namespace

bool start_team_order() {
  const char *cancellation = std::getenv("OMP_CANCELLATION");
  may_cancel = cancellation != nullptr && strcasecmp(cancellation, "false") != 0;
  // After a fork, the forking thread may still have a serial number.
  const std::uint64_t last_serial = tables != nullptr ? tables->last_serial : 0;
  if (tables != nullptr) munmap(tables, sizeof *tables);
  tables = map_new<Tables>();
  if (tables != nullptr) tables->last_serial = last_serial;
  return tables != nullptr;
}

// The threads of a cancelled region rightly skip constructs.
std::uint64_t join_team(Address key) {
  if (may_cancel) return 0;
  Team &team = team_for(key);
  const Guard guard(team.mutex);
  if (team.key != key) {
    team.key = key;
    team.serial = __atomic_add_fetch(&tables->last_serial, 1, __ATOMIC_RELAXED);
  }
  return team.serial;
}

void dissolve_team(Address key) {
  Team &team = team_for(key);
  const Guard guard(team.mutex);
  if (team.key == key) team.key = 0;
}

void check_team_step(Membership &membership, const Entry &construct) {
  ++membership.step;
  if (load(team_for(membership.key).broken_serial) == membership.team) return;
  const std::optional<Entry> other = compare(membership, construct);
  // A compiler may make two calls of one construct, which only its source lines can show.
  if (other)
    add_issue({Problem::different_constructs,
               2,
               1,
               other->kind == construct.kind ? 1U : 0U,
               0,
               {*other, construct}});
}

}  // namespace record
