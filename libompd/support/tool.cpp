#include "support/tool.h"

namespace ompd {

void *allocate(std::size_t bytes) {
  void *block = nullptr;
  const bool granted =
      tool().initialized() && tool().standard.alloc_memory(bytes, &block) == ompd_rc_ok;
  if (!granted) ++tool().failed_allocations;
  return granted ? block : nullptr;
}

void deallocate(const void *block) {
  if (block != nullptr && tool().initialized())
    tool().standard.free_memory(const_cast<void *>(block));
}

const char *copy_string(std::string_view text) {
  char *copy = static_cast<char *>(allocate(text.size() + 1));
  if (copy != nullptr) *std::ranges::copy(text, copy).out = '\0';
  return copy;
}

}  // namespace ompd
