#include "corefile/loader_list.h"

#include <elf.h>

#include <climits>
#include <unordered_set>

namespace corefile {
namespace {

constexpr std::size_t object_limit = 65536;

// The public parts of r_debug and link_map in <link.h>.
struct Rendezvous {
  std::int32_t version;
  Address first;
};
struct Link {
  std::uint64_t bias;
  Address path;
  Address dynamic_section;
  Address next;
};

std::optional<Rendezvous> find_rendezvous(const Memory &memory, Range<Address> dynamic_section) {
  for (Address at = dynamic_section.start; dynamic_section.contains(at);
       at = at + sizeof(Elf64_Dyn)) {
    const auto entry = memory.value<Elf64_Dyn>(at);
    if (!entry || entry->d_tag == DT_NULL) break;
    if (entry->d_tag == DT_DEBUG) return memory.value<Rendezvous>({entry->d_un.d_ptr});
  }
  return std::nullopt;
}

}  // namespace

std::vector<LoadedObject> read_loader_list(const Memory &memory, Range<Address> dynamic_section) {
  std::vector<LoadedObject> objects;
  const auto rendezvous = find_rendezvous(memory, dynamic_section);
  std::unordered_set<Address> seen;
  for (Address at = rendezvous ? rendezvous->first : Address{};
       at && objects.size() < object_limit && seen.insert(at).second;) {
    const auto link = memory.value<Link>(at);
    if (!link) break;
    objects.push_back(
        {memory.string(link->path, PATH_MAX).value_or(""), link->bias, link->dynamic_section});
    at = link->next;
  }
  return objects;
}

}  // namespace corefile
