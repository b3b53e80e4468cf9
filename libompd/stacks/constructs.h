// The locks that a thread holds and the constructs that it is in. Neither runtime records these,
// so each frame's function is replayed along every path from its entry to where it now is.
#pragma once

#include "stacks/open_constructs.h"
#include "stacks/routes.h"

namespace ompd {

struct ConstructQuery {
  ompd_thread_context_t *thread = nullptr;
  std::uint32_t kinds = 0;
  std::size_t end_frame = no_frame;  // Those from here outwards are left out.
  std::optional<int> thread_num;     // In the frames before `own_frames`.
  int team_size = 0;                 // Likewise.
  std::size_t own_frames = 0;
  Address body = 0;  // What the frame after those has called, if it has not kept that itself.
  ompt_state_t state = ompt_state_undefined;
  Address finished_body = 0;  // That of the region whose end the thread has reached.
};

class ConstructReader {
 public:
  ConstructReader(CodeMap &code, Routes &routes) : code_(code), routes_(routes) {}

  // False if some code could not be followed.
  bool read(const ConstructQuery &query, OpenConstructs &found);

 private:
  class Replay;

  // The kinds that a function opens or closes, with those of the locks of its callees.
  std::uint32_t kinds_in(Address function, unsigned depth);

  CodeMap &code_;
  Routes &routes_;
  Table<std::uint32_t> kinds_;
  std::size_t functions_left_ = 0;
};

}  // namespace ompd
