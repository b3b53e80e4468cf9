// The memory of a process. Bytes that are not there are an absence, never zeros.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "corefile/address.h"

namespace corefile {

class Memory {
 public:
  Memory() = default;
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;
  virtual ~Memory() = default;

  // Fills all of `out`, or returns false.
  virtual bool read(Address address, std::span<std::byte> out) const = 0;

  template <class T>
  std::optional<T> value(Address address) const {
    T result{};
    if (!read(address, std::as_writable_bytes(std::span(&result, 1)))) return std::nullopt;
    return result;
  }

  std::optional<Address> pointer(Address address) const { return value<Address>(address); }

  // A NUL-terminated string, cut after `limit` bytes.
  std::optional<std::string> string(Address address, std::size_t limit) const;
};

}  // namespace corefile
