// What a call into either runtime, or into the C library, opens or closes.
#pragma once

#include <cstdint>
#include <string_view>

#include "ompd_extension.h"

namespace ompd {

struct Effect {
  enum class Action : std::uint8_t {
    opens,
    opens_if_true,  // And closes if false, as when a loop has no more chunks.
    opens_if_zero,
    closes,
    ends_worksharing,
    starts_loop_region,
    gives_thread_num,
    gives_team_size,
    never_returns,
  };
  static constexpr std::uint8_t none = 255;

  const char *name;  // See symbol_matches.
  Action action;
  ompdx_construct_kind_t kind = ompdx_construct_lock;
  // Positions of arguments: the lock; and for a loop, its first value and where a chunk is stored.
  std::uint8_t variable = none;
  std::uint8_t first = none;
  std::uint8_t chunk = none;

  bool is_mutex() const { return kind <= ompdx_construct_pthread_mutex; }
  bool may_open() const { return action <= Action::opens_if_zero; }
  bool is_construct() const { return action <= Action::closes; }
};

const Effect *find_effect(std::string_view symbol);

}  // namespace ompd
