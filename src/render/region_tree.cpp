#include "render/region_tree.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "render/columns.h"

namespace inspector {
namespace {

using NodeId = std::size_t;
// For each distinct child, the numbers of the threads that show it.
using Children = std::map<NodeId, std::vector<int>>;

// A row with all that is below it. Equal subtrees are one node, which is what folds them.
struct Node {
  std::string function;
  std::string place;
  std::string remark;
  Children children;
  bool faulted = false;
  std::size_t levels = 1;  // More for a region that recursion has nested in itself.

  auto operator<=>(const Node &) const = default;
};

class Tree {
 public:
  Tree(const Snapshot &snapshot, const TextOptions &options)
      : snapshot_(snapshot),
        options_(options),
        palette_{options.colour},
        faulting_(faulting_thread(snapshot)) {}

  std::string render() && {
    std::vector<Children> members(snapshot_.regions.size());
    Children idle;
    Children unplaced;
    Children foreign;
    for (const Thread &thread : snapshot_.threads) {
      by_tid_[thread.tid] = &thread;
      const auto &openmp = thread.openmp;
      if (openmp && openmp->region) {
        members[*openmp->region][add_thread(thread)].push_back(openmp->thread_num.value_or(0));
      } else {
        Children &group = !openmp ? foreign : openmp->idle() ? idle : unplaced;
        group[add_thread(thread)].push_back(static_cast<int>(thread.tid));
      }
    }
    if (snapshot_.regions.empty()) return "";

    Children roots;
    for (RegionId id = members.size(); id-- > 0;) {
      const Region &region = snapshot_.regions[id];
      const NodeId node = add_region(region, std::move(members[id]));
      if (region.parent) {
        members[*region.parent][node].push_back(region.encountering_thread_num.value_or(0));
      } else {
        roots[node].push_back(static_cast<int>(region.primary.value_or(ThreadId{})));
      }
    }
    print_roots(roots);
    print_group("Idle in the runtime's pool", idle);
    print_group("Team unknown", unplaced);
    print_group("Not OpenMP's", foreign);
    return std::move(text_);
  }

 private:
  static constexpr std::size_t line_limit = 24;
  static constexpr std::size_t rows_per_node = 8;
  static constexpr std::size_t depth_limit = 256;

  NodeId add(Node node) {
    for (auto &[child, numbers] : node.children) {
      std::ranges::sort(numbers);
      node.faulted = node.faulted || nodes_[child]->faulted;
    }
    const auto [entry, is_new] = ids_.try_emplace(std::move(node), nodes_.size());
    if (is_new) nodes_.push_back(&entry->first);
    return entry->second;
  }

  Node node_at(std::optional<FrameId> place) const {
    Node node;
    if (place) {
      node.function = function_column(snapshot_.frames[*place], options_);
      node.place = place_column(snapshot_.frames[*place]);
    }
    return node;
  }

  NodeId add_thread(const Thread &thread) {
    const std::string state = thread.openmp ? thread.openmp->state : "";
    // All that wait at the region's end are alike, even one whose stack shows who opened it.
    Node node = node_at(state == "wait_barrier_implicit_parallel" ? std::nullopt : thread.place);
    node.faulted = &thread == faulting_;
    node.remark = node.faulted && snapshot_.crash ? snapshot_.crash->signal : state_words(state);
    return add(std::move(node));
  }

  // Where an initial thread's own code starts: in main, or in the function given to a new thread.
  std::optional<FrameId> outermost_frame(ThreadId tid) const {
    const auto thread = by_tid_.find(tid);
    if (thread == by_tid_.end()) return std::nullopt;
    const Stack &stack = snapshot_.stacks[thread->second->stack];
    const auto found = std::find_if(stack.frames.rbegin(), stack.frames.rend(), [this](FrameId id) {
      return snapshot_.frames[id].in_user_source();
    });
    if (found == stack.frames.rend() || stack.end != StackEnd::complete) return std::nullopt;
    return *found;
  }

  NodeId add_region(const Region &region, Children children) {
    Node node = node_at(region.level == 0 && region.primary ? outermost_frame(*region.primary)
                                                            : std::nullopt);
    if (region.level > 0) {
      if (!region.location.function.empty())
        node.function = function_column(region.location.function, options_);
      node.place = source_line(region.location.file, region.location.line);
      node.remark = "parallel, " + counted(static_cast<std::size_t>(region.size), "thread");
      if (region.size == 1) node.remark += " (serialized)";
    }
    node.children = std::move(children);
    if (node.children.size() == 1 && region.level > 0 && region.size == 1) {
      Node inner = *nodes_[node.children.begin()->first];
      if (std::tie(inner.function, inner.place, inner.remark) ==
          std::tie(node.function, node.place, node.remark)) {
        ++inner.levels;
        return add(std::move(inner));
      }
    }
    return add(std::move(node));
  }

  // The fault first, then the few before the many.
  std::vector<const Children::value_type *> ordered(const Children &children) const {
    std::vector<const Children::value_type *> entries;
    for (const auto &entry : children) entries.push_back(&entry);
    std::ranges::sort(entries, {}, [this](const Children::value_type *entry) {
      return std::tuple(!nodes_[entry->first]->faulted, entry->second.size(),
                        std::ranges::min(entry->second), entry->first);
    });
    return entries;
  }

  Row row_of(const Node &node, std::string label) const {
    Row row{std::move(label), node.function, node.place, node.remark,
            node.faulted && node.children.empty()};
    if (node.levels > 1) row.remark += ", nested " + std::to_string(node.levels) + " deep";
    return row;
  }

  std::string tids(const std::vector<int> &numbers) const {
    return "tid " + number_ranges(numbers, options_);
  }

  bool has_room(std::size_t rows_so_far) const {
    return options_.full || rows_so_far == 0 ||
           (rows_so_far < rows_per_node && lines_ < line_limit);
  }

  void print(const std::string &line) {
    text_ += line;
    ++lines_;
  }

  void print_roots(const Children &roots) {
    std::size_t shown = 0;
    for (const auto *entry : ordered(roots)) {
      if (!has_room(shown)) return print(more(roots.size() - shown));
      ++shown;
      const auto &[id, numbers] = *entry;
      Row row = row_of(*nodes_[id], "");
      if (row.remark.empty())
        row.remark =
            numbers.size() == 1 ? "initial thread" : counted(numbers.size(), "initial thread");
      if (numbers.front() != 0) row.remark += ", " + tids(numbers);
      print(Columns({&row, 1}).format(row, palette_));
      print_children(nodes_[id]->children, "", 0, false);
    }
  }

  void print_group(const std::string &title, const Children &threads) {
    if (threads.empty()) return;
    if (const auto &[id, numbers] = *threads.begin();
        threads.size() == 1 && nodes_[id]->place.empty() && !nodes_[id]->faulted) {
      return print(title + ": " + counted(numbers.size(), "thread") + ", " + tids(numbers) + '\n');
    }
    print(title + '\n');
    print_children(threads, "", 0, true);
  }

  void print_children(const Children &children, const std::string &indent, std::size_t depth,
                      bool by_tid) {
    if (children.empty()) return;
    if (depth == depth_limit || (!options_.full && lines_ >= 2 * line_limit)) {
      return print(indent + "└─ … deeper levels are in --json\n");
    }
    const auto entries = ordered(children);
    std::vector<Row> rows;
    for (const auto *entry : entries) {
      if (!options_.full && rows.size() == rows_per_node) break;
      const bool only_thread = !by_tid && entries.size() == 1 && entry->second == std::vector{0};
      const std::string label =
          by_tid ? tids(entry->second) : '[' + number_ranges(entry->second, options_) + ']';
      rows.push_back(row_of(*nodes_[entry->first], only_thread && depth == 0 ? "" : label));
    }
    const Columns columns(rows);
    for (std::size_t index = 0; index < entries.size(); ++index) {
      if (!has_room(index)) return print(indent + "└─ " + more(entries.size() - index));
      const bool last = index + 1 == entries.size();
      print(indent + (last ? "└─ " : "├─ ") + columns.format(rows[index], palette_));
      print_children(nodes_[entries[index]->first]->children, indent + (last ? "   " : "│  "),
                     depth + 1, false);
    }
  }

  static std::string more(std::size_t rows) {
    return "… " + counted(rows, "more row") + " (--full shows all)\n";
  }

  const Snapshot &snapshot_;
  const TextOptions &options_;
  Palette palette_;
  const Thread *faulting_;
  std::unordered_map<ThreadId, const Thread *> by_tid_;
  std::map<Node, NodeId> ids_;
  std::vector<const Node *> nodes_;
  std::string text_;
  std::size_t lines_ = 0;
};

}  // namespace

std::string render_region_tree(const Snapshot &snapshot, const TextOptions &options) {
  return Tree(snapshot, options).render();
}

}  // namespace inspector
