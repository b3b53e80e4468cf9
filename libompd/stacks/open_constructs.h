// The locks and constructs that are open at one point of one path through the program.
#pragma once

#include "code/machine.h"
#include "ompd_extension.h"

namespace ompd {

// What the calls of a loop say about it. Each is 0, or OMPDX_UNKNOWN, if they do not.
struct LoopCalls {
  // Where the runtime stores the thread's chunk and, for a static loop, the stride.
  Address lower = 0;
  Address upper = 0;
  Address stride = 0;
  std::int64_t first = OMPDX_UNKNOWN;
  std::int32_t chunk_size = 0;
  std::uint8_t static_schedule = 0;  // libomp's number for it.
  std::uint8_t width = 0;            // Of a number in the chunk.
  bool is_gcc = false;               // The chunk does not include its upper end.

  void complete_with(const LoopCalls &other);
};

struct OpenConstruct {
  ompdx_construct_t facts{};
  Sources assumes;  // For its variable.
  LoopCalls loop;
};

// Whether both are one lock, which has been taken.
bool is_same_lock(const ompdx_construct_t &one, const ompdx_construct_t &other);
bool is_same_origin(const ompdx_construct_t &one, const ompdx_construct_t &other);

class OpenConstructs {
 public:
  std::span<const OpenConstruct> items() const { return std::span(items_).first(count_); }
  bool has_overflowed() const { return has_overflowed_; }

  void open(const OpenConstruct &construct);
  void close(const ompdx_construct_t &construct);
  // Forgets the variables that were worked out from something that has now changed.
  void forget(std::size_t frame, const Sources &overwritten);
  // Joins another path: what is not open on both is no longer certain.
  void merge(const OpenConstructs &other);
  // Takes as held the locks that are so on all of the likelier paths.
  void presume(const OpenConstructs &likely);
  // Lists a lock once more, with another call that may have taken it.
  void add_origin(const ompdx_construct_t &listed, const ompdx_construct_t &other);
  void doubt_all();
  std::uint64_t hash() const;

 private:
  OpenConstruct *find(const ompdx_construct_t &construct);
  std::span<OpenConstruct> all() { return std::span(items_).first(count_); }

  std::array<OpenConstruct, 12> items_{};
  std::size_t count_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace ompd
