#include "diagnosis/lock_holders.h"

#include <algorithm>

namespace inspector {
namespace {

// Enough to say that there are several, and to keep the work linear.
constexpr std::size_t candidate_limit = 8;

bool waits_for(const Thread &thread, LockId lock) {
  return thread.wait && thread.wait->kind == Wait::Kind::lock && thread.wait->lock == lock;
}

// A thread that waits for a lock is the last to be suspected of holding it.
std::vector<Holder> choose(const std::vector<Holder> &candidates, LockId lock, bool on_every_path) {
  std::array<std::vector<Holder>, 2> found;
  for (const Holder &candidate : candidates) {
    std::vector<Holder> &list = found[waits_for(*candidate.thread, lock) ? 1 : 0];
    const bool is_new = list.empty() || list.back().thread != candidate.thread;
    if (candidate.construct->on_every_path == on_every_path && is_new &&
        list.size() < candidate_limit)
      list.push_back(candidate);
    if (found[0].size() == candidate_limit) break;
  }
  return found[found[0].empty() ? 1 : 0];
}

// The locks that threads may hold.
struct Evidence {
  std::map<Address, std::vector<Holder>> by_address;
  std::map<ConstructKind, std::vector<Holder>> by_kind;
  std::map<ConstructKind, std::vector<Holder>> without_address;

  // Returns whether the thread holds a lock whose address is lost.
  bool add(const Thread &thread) {
    bool is_unclear = false;
    for (const OpenConstruct &construct : thread.constructs) {
      if (construct.kind > ConstructKind::mutex) continue;
      (construct.variable ? by_address[*construct.variable] : without_address[construct.kind])
          .push_back({&thread, &construct});
      by_kind[construct.kind].push_back({&thread, &construct});
      is_unclear = is_unclear || (!construct.variable && construct.kind != ConstructKind::mutex);
    }
    return is_unclear;
  }

  void judge(const Snapshot &snapshot, LockId id, Holding &holding) {
    const Lock &lock = snapshot.locks[id];
    const std::vector<Holder> &exact = by_address[lock.address.value_or(Address{})];
    if (lock.recorded_holder) {
      holding.is_recorded = holding.is_clear = true;
      const Thread *thread = snapshot.find_thread(*lock.recorded_holder);
      const auto seen = std::ranges::find(exact, thread, &Holder::thread);
      if (thread != nullptr)
        holding.likeliest = {seen != exact.end() ? *seen : Holder{thread, nullptr}};
      return;
    }
    for (const Holder &holder : exact) holding.possible.push_back(holder.thread);
    holding.likeliest = choose(exact, id, true);
    holding.is_clear = !holding.likeliest.empty();
    const std::vector<Holder> &vague =
        lock.address ? without_address[lock.kind] : by_kind[lock.kind];
    if (holding.likeliest.empty()) holding.likeliest = choose(vague, id, true);
    if (holding.likeliest.empty()) holding.likeliest = choose(exact, id, false);
    if (holding.likeliest.empty()) holding.likeliest = choose(vague, id, false);
  }
};

}  // namespace

LockHolders::LockHolders(const Snapshot &snapshot) : holdings_(snapshot.locks.size()) {
  if (snapshot.locks.empty()) return;
  Evidence evidence;
  for (const Thread &thread : snapshot.threads) {
    const bool is_idle = thread.openmp && thread.openmp->idle();
    bool is_unclear = evidence.add(thread) || (!thread.constructs_complete && !is_idle);
    if (thread.wait && thread.wait->kind == Wait::Kind::lock && !thread.wait->is_blocked) {
      holdings_[thread.wait->lock].possible.push_back(&thread);
      is_unclear = is_unclear || !snapshot.locks[thread.wait->lock].address;
    }
    if (is_unclear) unclear_.push_back(&thread);
  }
  for (LockId id = 0; id < holdings_.size(); ++id) evidence.judge(snapshot, id, holdings_[id]);
}

}  // namespace inspector
