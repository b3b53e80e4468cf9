// The control variables of a runtime: each with the value that took effect when it started.
#pragma once

#include "support/target.h"
#include "support/text.h"

namespace ompd {

// If memory runs out, entries are missing; see Tool::failed_allocations.
class Settings {
 public:
  struct Entry {
    std::string_view name;
    std::string_view value;
    bool is_set = false;  // By the environment, as opposed to by default.
  };

  // Reads those variables of the process's environment that are OpenMP's, and no others.
  explicit Settings(const Target &target);
  Settings(const Settings &) = delete;
  Settings &operator=(const Settings &) = delete;
  ~Settings();

  // Without the environment, no default is known to hold.
  bool has_environment() const { return has_environment_; }
  std::span<const Entry> environment() const { return environment_.items(); }
  // Without blanks around it.
  std::optional<std::string_view> given(std::string_view name) const;

  // Replaces any earlier value.
  void put(std::string_view name, std::string_view value, bool is_set);
  // For a value that the runtime holds: it counts as set if the environment has the name.
  void put(std::string_view name, const Text &value);
  const Entry *find(std::string_view name) const;
  // Sorted by name.
  std::span<const Entry> entries() const { return entries_.items(); }

 private:
  std::string_view keep(std::string_view text);

  List<const char *> strings_;
  List<Entry> environment_;
  List<Entry> entries_;
  bool has_environment_ = false;
};

}  // namespace ompd
