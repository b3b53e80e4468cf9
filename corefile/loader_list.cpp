#include "corefile/loader_list.h"

#include <elf.h>

#include <climits>
#include <unordered_set>

namespace corefile {
namespace {

constexpr std::size_t object_limit = 65536;

// The words of link_map in <link.h>.
enum Field : std::uint64_t { bias, path, dynamic, next };

Address first_object(const Memory &memory, Range<Address> dynamic_section) {
  const std::uint64_t word = memory.encoding().word_size;
  for (Address at = dynamic_section.start; dynamic_section.contains(at); at = at + 2 * word) {
    const std::uint64_t tag = memory.word(at).value_or(DT_NULL);
    if (tag == DT_NULL) break;
    // r_debug has its version before the list.
    if (tag == DT_DEBUG)
      return memory.pointer(memory.pointer(at + word).value_or(Address{}) + word)
          .value_or(Address{});
  }
  return {};
}

}  // namespace

std::vector<LoadedObject> read_loader_list(const Memory &memory, Range<Address> dynamic_section) {
  std::vector<LoadedObject> objects;
  std::unordered_set<Address> seen;
  for (Address at = first_object(memory, dynamic_section);
       at && objects.size() < object_limit && seen.insert(at).second;) {
    const auto field = [&](Field index) {
      return memory.pointer(at + index * memory.encoding().word_size);
    };
    if (!field(bias) || !field(path) || !field(dynamic) || !field(next)) break;
    objects.push_back(
        {memory.string(*field(path), PATH_MAX).value_or(""), field(bias)->value, *field(dynamic)});
    at = *field(next);
  }
  return objects;
}

}  // namespace corefile
