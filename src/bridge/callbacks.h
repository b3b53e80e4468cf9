// The callbacks through which libompd sees a Debuggee.
#pragma once

#include "ompd_extension.h"

namespace inspector {

constexpr ompd_word_t ompd_api_version = 201811;

extern const ompd_callbacks_t standard_callbacks;
extern const ompdx_callbacks_t extension_callbacks;

}  // namespace inspector
