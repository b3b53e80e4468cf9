// Values in every synthetic dump, which a test replaces with those of a real process.
#pragma once

#include <cstdint>

namespace synthetic {

constexpr std::uint32_t host_thread = 0x3a5e71;
constexpr std::uint64_t fault_address = 0x7e5a12345678;

}  // namespace synthetic
