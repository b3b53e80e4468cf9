#include "support/glibc_threads.h"

#include "model.h"

namespace ompd::glibc {
namespace {

constexpr const char *own_stacks = "_thread_db_rtld_global__dl_stack_user";
constexpr const char *allocated_stacks = "_thread_db_rtld_global__dl_stack_used";

// A descriptor for libthread_db has a field's width, its count and its offset.
std::optional<Offset> offset_of(const Target &target, const char *descriptor) {
  const auto address = target.symbol(descriptor, "libc.so.6");
  const auto offset = address ? target.read<std::uint32_t>(*address + 8) : std::nullopt;
  return offset ? std::optional<Offset>(*offset) : std::nullopt;
}

// Goes from the oldest thread of a list to the newest.
template <class Predicate>
std::optional<Address> find_in(const Target &target, const char *list, Predicate wanted) {
  const auto loader = target.symbol("_rtld_global", target.instructions().loader);
  const auto list_offset = offset_of(target, list);
  const auto link_offset = offset_of(target, "_thread_db_pthread_list");
  if (!loader || !list_offset || !link_offset) return std::nullopt;
  const Address head = *loader + *list_offset;
  LoopGuard guard;
  for (auto link = target.pointer(head + pointer_size);
       link && link != head && !guard.repeats(*link); link = target.pointer(*link + pointer_size)) {
    if (wanted(*link - *link_offset)) return *link - *link_offset;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::int32_t> lwp_of(const Target &target, Address pthread) {
  const auto offset = offset_of(target, "_thread_db_pthread_tid");
  return offset ? target.read<std::int32_t>(pthread + *offset) : std::nullopt;
}

std::optional<bool> is_exiting(const Target &target, Address pthread) {
  constexpr std::uint32_t exiting = 0x10;
  const auto offset = offset_of(target, "_thread_db_pthread_cancelhandling");
  const auto flags = offset ? target.read<std::uint32_t>(pthread + *offset) : std::nullopt;
  return flags ? std::optional((*flags & exiting) != 0) : std::nullopt;
}

std::optional<Address> pthread_of(const Target &target, std::int32_t lwp) {
  const auto has_it = [&](Address pthread) { return lwp_of(target, pthread) == lwp; };
  const auto found = find_in(target, own_stacks, has_it);
  return found ? found : find_in(target, allocated_stacks, has_it);
}

std::optional<Address> initial_thread(const Target &target) {
  return find_in(target, own_stacks, [](Address) { return true; });
}

}  // namespace ompd::glibc
