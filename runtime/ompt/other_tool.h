// A runtime has room for one tool. The recorder takes it, and serves the one that would have had
// it.
#pragma once

#include <array>

#include "ompt/interface.h"

namespace record::ompt {

Tool *start_recorder(unsigned omp_version, const char *runtime_version);

// The other tool's, for the events that the recorder wants too.
extern constinit std::array<Function, static_cast<std::size_t>(Event::limit)> other_callbacks;

void start_other_tool(unsigned omp_version, const char *runtime_version);
// If so, the runtime's ompt_data_t are that tool's.
bool has_other_tool();
void set_callback(Lookup lookup, Event event, Function callback);
// After the recorder has set its own callbacks.
void initialize_other_tool(Lookup lookup, int initial_device);
void finalize_other_tool();

template <Event event, auto own>
struct Shared;

template <Event event, class... Arguments, void (*own)(Arguments...)>
struct Shared<event, own> {
  static void callback(Arguments... arguments) {
    own(arguments...);
    if (const Function other = other_callbacks[static_cast<std::size_t>(event)])
      reinterpret_cast<void (*)(Arguments...)>(other)(arguments...);
  }
  static void set(Lookup lookup) {
    set_callback(lookup, event, reinterpret_cast<Function>(callback));
  }
};

}  // namespace record::ompt
