// Locks that are taken in opposite orders: a cycle in the graph of "held while asking for".
#include <algorithm>
#include <optional>

#include "checks/checks.h"

namespace record {
namespace {

using Index = std::uint32_t;  // 0 is none.

constexpr std::size_t edge_limit = 1U << 14U;
constexpr std::size_t search_limit = 256;

struct Node {
  Address lock;
  Index first_edge;
  std::uint32_t life;  // Counts the locks that have had this address.
  std::uint64_t seen_in;
};

struct Edge {
  Index from;
  Index to;
  std::uint32_t from_life;
  std::uint32_t to_life;
  Index next;  // From the same node.
  bool closes_cycle;
  // A third lock that has been held each time. Those who share one cannot meet.
  Address gate;
  Entry held;
  Entry request;
};

class Graph {
 public:
  std::optional<Issue> add(const Entry &held, const Entry &request, Address gate) {
    if (edge_count_ + 1 == edge_limit) clear();
    const Index from = node_for(held.object, true);
    const Index to = node_for(request.object, true);
    Index &id = edge_between(from, to);
    if (id == 0) {
      id = ++edge_count_;
      edges_[id] = {.from = from, .to = to, .from_life = nodes_[from].life - 1};
    }
    Edge &edge = edges_[id];
    if (edge.from_life != nodes_[from].life) {
      edge.next = nodes_[from].first_edge;
      nodes_[from].first_edge = id;
    }
    if (!is_live(edge)) {
      edge = {from, to, nodes_[from].life, nodes_[to].life, edge.next, false, gate, held, request};
    } else if (edge.gate != 0 && edge.gate != gate) {
      edge = {from, to, edge.from_life, edge.to_life, edge.next, false, 0, held, request};
    } else if (!edge.closes_cycle) {
      return std::nullopt;
    }
    const std::optional<Issue> cycle = find_cycle(id);
    edge.closes_cycle = cycle.has_value();
    return cycle;
  }

  void forget(Address lock) {
    Node &node = nodes_[node_for(lock, false)];
    ++node.life;
    node.first_edge = 0;
  }

  bool is_empty() const { return load(edge_count_) == 0; }

 private:
  struct Visit {
    Index edge;
    std::size_t previous;
  };

  // Starting again keeps memory bounded, and loses only orders that are never seen again.
  void clear() {
    nodes_.fill({});
    edge_slots_.fill(0);
    edge_count_ = 0;
  }

  Index node_for(Address lock, bool adds) {
    for (std::uint64_t probe = hash(lock);; ++probe) {
      const auto index = static_cast<Index>(1 + probe % (nodes_.size() - 1));
      if (nodes_[index].lock == 0 && !adds) return 0;
      if (nodes_[index].lock == 0) nodes_[index].lock = lock;
      if (nodes_[index].lock == lock) return index;
    }
  }

  Index &edge_between(Index from, Index to) {
    for (std::uint64_t probe = hash(from, to);; ++probe) {
      Index &id = edge_slots_[probe % edge_slots_.size()];
      if (id == 0 || (edges_[id].from == from && edges_[id].to == to)) return id;
    }
  }

  bool is_live(const Edge &edge) const {
    return edge.from_life == nodes_[edge.from].life && edge.to_life == nodes_[edge.to].life;
  }

  // Breadth first, for the shortest.
  std::optional<Issue> find_cycle(Index closing) {
    const Edge &first = edges_[closing];
    std::size_t count = 0;
    std::size_t looks = 0;
    visits_[count++] = {closing, 0};
    nodes_[first.to].seen_in = ++searches_;
    for (std::size_t at = 0; at < count; ++at) {
      for (Index id = nodes_[edges_[visits_[at].edge].to].first_edge;
           id != 0 && ++looks < search_limit; id = edges_[id].next) {
        const Edge &edge = edges_[id];
        if (!is_live(edge) || nodes_[edge.to].seen_in == searches_ ||
            (edge.gate != 0 && edge.gate == first.gate))
          continue;
        nodes_[edge.to].seen_in = searches_;
        visits_[count++] = {id, at};
        if (edge.to == first.from) return describe(count - 1);
      }
    }
    return std::nullopt;
  }

  Issue describe(std::size_t last) const {
    Issue issue{Problem::lock_order, 0, 1, 0, 1, {}};
    for (std::size_t at = last; at != 0; at = visits_[at].previous) ++issue.cycle_length;
    issue.size = std::min<std::uint32_t>(2 * issue.cycle_length, issue.entries.size());
    for (std::size_t at = last, step = issue.cycle_length; step-- > 0; at = visits_[at].previous) {
      if (2 * step >= issue.size) continue;
      issue.entries[2 * step] = edges_[visits_[at].edge].held;
      issue.entries[2 * step + 1] = edges_[visits_[at].edge].request;
    }
    return issue;
  }

  std::array<Node, 4 * edge_limit> nodes_;
  std::array<Edge, edge_limit> edges_;
  std::array<Index, 2 * edge_limit> edge_slots_;
  std::array<Visit, search_limit> visits_;
  Index edge_count_;
  std::uint64_t searches_;
};

struct Shared {
  Mutex mutex;
  Graph graph;
};

Shared *shared;

std::optional<Issue> add_order(const Entry &held, const Entry &request, Address gate) {
  const Guard guard(shared->mutex);
  return shared->graph.add(held, request, gate);
}

}  // namespace

bool start_lock_order() {
  if (shared != nullptr) munmap(shared, sizeof *shared);
  shared = map_new<Shared>();
  return shared != nullptr;
}

void check_lock_order(const Self &self, const Entry &request) {
  const Thread &record = self.record;
  const auto *const end = record.held.begin() + record.held_end;
  if (std::any_of(record.held.begin(), end,
                  [&](const Entry &held) { return load(held.object) == request.object; }))
    return;
  Address gate = 0;
  for (const Entry *slot = record.held.begin(); slot != end; ++slot) {
    const Entry held = *slot;
    if (held.object == 0) continue;
    if (const auto cycle = add_order(held, request, gate)) return add_issue(*cycle);
    if (gate == 0) gate = held.object;
  }
}

void forget_lock_order(Address lock) {
  if (shared->graph.is_empty()) return;
  const Guard guard(shared->mutex);
  shared->graph.forget(lock);
}

}  // namespace record
