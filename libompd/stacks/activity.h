// What a thread is doing, from its stack. An unprepared runtime keeps no state word.
#pragma once

#include "stacks/code_map.h"

namespace ompd {

struct Activity {
  enum class Kind {
    unknown,
    working,
    in_runtime,
    // In the function that a worker runs between the bodies of regions.
    between_bodies,
  };
  Kind kind = Kind::unknown;
  ompt_state_t state = ompt_state_undefined;  // For in_runtime.
  std::size_t frame = 0;                      // For between_bodies: that function's.
  std::size_t innermost = 0;                  // Unless working: the innermost frame in the runtime.
};

class ActivityReader {
 public:
  explicit ActivityReader(CodeMap &code) : code_(code) {}

  Activity read(ompd_thread_context_t *thread, bool is_worker);

 private:
  using State = std::optional<ompt_state_t>;

  Activity read_runtime_frames(ompd_thread_context_t *thread, const Stack &stack,
                               std::size_t innermost, bool is_worker);
  State state_behind_call(ompd_thread_context_t *thread, const Stack &stack, std::size_t caller);
  State state_through(Address site, Address callee, Address function, unsigned depth);
  State state_of_any_entry(Address function);
  bool reaches(Address start, Address function, unsigned depth, bool trust_indirect);
  ompt_state_t gcc_barrier_state(Address site);

  CodeMap &code_;
  Cache<State, 6> states_;
};

// The index of the frame of the runtime's function that a worker starts in, or no_frame.
std::size_t worker_start_frame(CodeMap &code, const Stack &stack);

}  // namespace ompd
