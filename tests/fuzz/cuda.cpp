// GPU cores, with the cubins in them.
#include "target.h"

int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
  fuzz::inspect(fuzz::in_file(std::as_bytes(std::span(data, size))).path());
  return 0;
}
