#include "stacks/open_constructs.h"

#include <ranges>

#include "support/table.h"

namespace ompd {
namespace {

// A lock is known by its variable, and anything else by the frame that is in it.
bool is_same(const ompdx_construct_t &one, const ompdx_construct_t &other) {
  const bool share_their_end =
      one.kind >= ompdx_construct_sections && other.kind >= ompdx_construct_sections;
  if ((one.kind != other.kind && !share_their_end) || one.is_pending != other.is_pending)
    return false;
  if (one.is_pending != 0) return true;
  if (one.kind > ompdx_construct_pthread_mutex) return one.frame == other.frame;
  return one.variable == other.variable && (one.variable != 0 || one.site == other.site);
}

}  // namespace

bool is_same_lock(const ompdx_construct_t &one, const ompdx_construct_t &other) {
  return one.kind <= ompdx_construct_pthread_mutex && one.variable != 0 && one.is_pending == 0 &&
         is_same(one, other);
}

bool is_same_origin(const ompdx_construct_t &one, const ompdx_construct_t &other) {
  return is_same_lock(one, other) && one.call == other.call && one.site == other.site;
}

void LoopCalls::complete_with(const LoopCalls &other) {
  const std::int64_t known_first = first != OMPDX_UNKNOWN ? first : other.first;
  if (lower == 0) *this = other;
  first = known_first;
}

OpenConstruct *OpenConstructs::find(const ompdx_construct_t &construct) {
  const auto found = std::ranges::find_if(
      all(), [&](const OpenConstruct &item) { return is_same(item.facts, construct); });
  return found == all().end() ? nullptr : &*found;
}

void OpenConstructs::open(const OpenConstruct &construct) {
  if (OpenConstruct *known = find(construct.facts)) {
    known->facts.is_certain |= construct.facts.is_certain;
    known->loop.complete_with(construct.loop);
  } else if (count_ < items_.size()) {
    items_[count_++] = construct;
  } else {
    has_overflowed_ = true;
  }
}

void OpenConstructs::close(const ompdx_construct_t &construct) {
  OpenConstruct *closed = find(construct);
  const bool is_mutex = construct.kind <= ompdx_construct_pthread_mutex;
  for (std::size_t index = count_; closed == nullptr && is_mutex && index-- > 0;) {
    const ompdx_construct_t &item = items_[index].facts;
    if (item.kind == construct.kind && (item.variable == 0 || construct.variable == 0))
      closed = &items_[index];
  }
  if (closed != nullptr) {
    std::copy(closed + 1, items_.data() + count_, closed);
    --count_;
    return;
  }
  // One of the addresses may have been worked out wrongly.
  for (OpenConstruct &item : all()) {
    if (is_mutex && item.facts.kind == construct.kind) item.facts.is_certain = 0;
  }
}

void OpenConstructs::forget(std::size_t frame, const Sources &overwritten) {
  for (OpenConstruct &item : all()) {
    if (item.facts.frame == frame && item.assumes.overlaps(overwritten)) item.facts.variable = 0;
  }
}

void OpenConstructs::merge(const OpenConstructs &other) {
  OpenConstructs theirs = other;
  for (OpenConstruct &own : all()) {
    const OpenConstruct *same = theirs.find(own.facts);
    if (same == nullptr || same->facts.is_certain == 0) own.facts.is_certain = 0;
    if (same == nullptr) continue;
    own.loop.complete_with(same->loop);
    if (own.facts.variable != same->facts.variable) own.facts.variable = 0;
  }
  for (OpenConstruct &item : theirs.all()) {
    item.facts.is_certain = 0;
    if (find(item.facts) == nullptr) open(item);
  }
  has_overflowed_ = has_overflowed_ || other.has_overflowed_;
}

void OpenConstructs::presume(const OpenConstructs &likely) {
  for (OpenConstruct &own : all()) {
    for (const OpenConstruct &held : likely.items()) {
      if (held.facts.is_certain != 0 && is_same_lock(own.facts, held.facts)) own = held;
    }
  }
}

void OpenConstructs::add_origin(const ompdx_construct_t &listed, const ompdx_construct_t &other) {
  OpenConstruct *first = find(listed);
  if (first == nullptr || !is_same_origin(first->facts, listed) || count_ == items_.size()) return;
  std::copy_backward(first, items_.data() + count_, items_.data() + count_ + 1);
  ++count_;
  first[1].facts.call = other.call;
  first[1].facts.site = other.site;
}

void OpenConstructs::doubt_all() {
  for (OpenConstruct &item : all()) item.facts.is_certain = 0;
}

std::uint64_t OpenConstructs::hash() const {
  std::uint64_t hash = 0;
  for (const auto &[facts, assumes, loop] : items())
    hash += mix(mix(mix(facts.site, facts.kind), facts.variable + loop.lower),
                static_cast<std::uint64_t>(facts.is_certain));
  return hash;
}

}  // namespace ompd
