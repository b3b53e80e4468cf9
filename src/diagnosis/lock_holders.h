// Who holds each lock that is waited for.
#pragma once

#include "model/snapshot.h"

namespace inspector {

struct Holder {
  const Thread *thread = nullptr;
  const OpenConstruct *construct = nullptr;  // Null if only the lock itself says so.
};

struct Holding {
  // Those with the best evidence: one, none if the holder has gone, or several that are alike.
  std::vector<Holder> likeliest;
  bool is_recorded = false;
  // The code of the likeliest leaves no doubt that it holds this very lock.
  bool is_clear = false;
  // Every thread whose code may hold this very lock, or which may just have been given it.
  std::vector<const Thread *> possible;

  const Thread *holder() const {
    return likeliest.size() == 1 ? likeliest.front().thread : nullptr;
  }
};

class LockHolders {
 public:
  explicit LockHolders(const Snapshot &snapshot);

  const std::vector<Holding> &all() const { return holdings_; }
  // Those that hold some lock whose address is lost, or whose code could not be followed.
  const std::vector<const Thread *> &unclear() const { return unclear_; }

 private:
  std::vector<Holding> holdings_;
  std::vector<const Thread *> unclear_;
};

}  // namespace inspector
