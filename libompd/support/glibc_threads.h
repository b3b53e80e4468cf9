// glibc's own list of threads, for a tool that has only the standard callbacks. From version 2.34,
// glibc exports the offsets that this needs.
#pragma once

#include "support/target.h"

namespace ompd::glibc {

std::optional<std::int32_t> lwp_of(const Target &target, Address pthread);
std::optional<Address> pthread_of(const Target &target, std::int32_t lwp);
// Whether a thread has begun to end.
std::optional<bool> is_exiting(const Target &target, Address pthread);
std::optional<Address> initial_thread(const Target &target);

}  // namespace ompd::glibc
