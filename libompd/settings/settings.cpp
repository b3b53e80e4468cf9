#include "settings/settings.h"

#include "settings/values.h"

namespace ompd {

Settings::Settings(const Target &target) {
  constexpr Offset variable_limit = 65536;
  const auto symbol = target.symbol("__environ", "libc.so.6");
  const auto list = symbol ? target.pointer(*symbol) : std::nullopt;
  List<char> buffer;
  if (!buffer.resize(1U << 17U)) return;  // The kernel's own limit for one variable.
  for (Offset index = 0; list && index < variable_limit; ++index) {
    const auto address = target.pointer(*list + index * pointer_size);
    has_environment_ = address == Address{0};
    if (!address || *address == 0) break;

    // Nothing but the first letters of another variable is read.
    std::array<char, 4> start{};
    if (!target.read_array(*address, std::span<char>(start))) continue;
    const std::string_view prefix(start.data(), start.size());
    if (prefix != "OMP_" && prefix != "KMP_" && prefix != "GOMP") continue;
    std::string_view text = keep(target.string(*address, buffer.items()).value_or(""));
    const std::string_view name = take_until(text, '=');
    if (!environment_.push_back({name, trimmed(text), true})) return;
  }
}

Settings::~Settings() {
  for (const char *text : strings_.items()) deallocate(text);
}

std::string_view Settings::keep(std::string_view text) {
  const char *copy = copy_string(text);
  if (copy != nullptr && strings_.push_back(copy)) return {copy, text.size()};
  deallocate(copy);
  return "";
}

std::optional<std::string_view> Settings::given(std::string_view name) const {
  const auto found = std::ranges::find(environment(), name, &Entry::name);
  return found == environment().end() ? std::nullopt : std::optional(found->value);
}

const Settings::Entry *Settings::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(entries(), name, {}, &Entry::name);
  return found != entries().end() && found->name == name ? &*found : nullptr;
}

void Settings::put(std::string_view name, std::string_view value, bool is_set) {
  const auto place =
      std::ranges::lower_bound(entries(), name, {}, &Entry::name) - entries().begin();
  if (const Entry *old = find(name)) {
    entries_.items().begin()[place] = {old->name, keep(value), is_set};
  } else if (entries_.push_back({keep(name), keep(value), is_set})) {
    std::rotate(entries_.items().begin() + place, entries_.items().end() - 1,
                entries_.items().end());
  }
}

void Settings::put(std::string_view name, const Text &value) {
  put(name, value.view(), given(name).has_value());
}

}  // namespace ompd
