// A site in a module that has been unloaded must not be taken for one in the next module there.
#include <dlfcn.h>

#include "bindings.h"
#include "checks/checks.h"
#include "modules.h"

namespace record {
namespace {

std::size_t count_modules() {
  std::size_t count = 0;
  for_each_module([&count](const Module &) { ++count; });
  return count;
}

void forget_unloaded_sites() {
  Module known{};
  const auto check = [&known](std::span<Entry> entries) {
    for (Entry &entry : entries) {
      Address site = load(entry.site);
      if (site == 0 || known.contains(site)) continue;
      known = module_at(site);
      // Its thread may be reusing the entry.
      if (!known.contains(site))
        __atomic_compare_exchange_n(&entry.site, &site, 0, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    }
  };
  for_each_thread([&](Thread &thread) {
    check(thread.events);
    check(thread.open);
    check(thread.held);
    check(thread.task_sites);
  });
}

}  // namespace

int close_module(void *handle) {
  return reinterpret_cast<int (*)(void *)>(dlsym(RTLD_NEXT, "dlclose"))(handle);
}

}  // namespace record

RECORD_EXPORT int dlclose(void *handle) noexcept {
  using namespace record;
  if (level != Level::off) prepare_for_unloading();
  const std::size_t before = count_modules();
  const int result = close_module(handle);
  forget_modules();
  if (count_modules() != before) forget_unloaded_sites();
  return result;
}
