#include "render/words.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "render/terminal.h"

namespace inspector {
namespace {

// "std::vector<int, …>::at" becomes "std::vector<…>::at".
std::string without_template_arguments(const std::string &name) {
  std::string shorter;
  int depth = 0;
  for (const char character : name) {
    const bool in_operator =
        depth == 0 && (shorter.ends_with("operator") || shorter.ends_with("operator<"));
    if (character == '<' && !in_operator) {
      if (depth++ == 0) shorter += "<…";
      continue;
    }
    if (character == '>' && depth > 0) --depth;
    if (depth == 0) shorter += character;
  }
  return depth == 0 ? shorter : name;
}

}  // namespace

std::string hex(std::uint64_t value) {
  std::array<char, 16> digits{};
  return "0x" +
         std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr);
}

std::string counted(std::size_t count, const std::string &noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

std::string more(std::size_t count, const std::string &noun) {
  return "… " + counted(count, "more " + noun) + " (--full shows all)\n";
}

std::string number_ranges(std::vector<int> numbers, const TextOptions &options) {
  constexpr std::size_t length_limit = 24;
  std::ranges::sort(numbers);
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] <= std::int64_t{numbers[last]} + 1)
      ++last;
    if (!text.empty()) text += ',';
    if (!options.full && text.size() > length_limit)
      return text + "… " + std::to_string(numbers.size()) + " in all";
    text += std::to_string(numbers[first]);
    if (numbers[last] != numbers[first]) text += '-' + std::to_string(numbers[last]);
  }
  return text;
}

std::string file_name(const std::string &path) {
  return printable(std::string_view(path).substr(path.rfind('/') + 1));
}

std::string source_line(const std::string &file, unsigned line) {
  return line == 0 ? "" : file_name(file) + ':' + std::to_string(line);
}

std::string function_column(const std::string &function, const TextOptions &options) {
  constexpr std::size_t length_limit = 48;
  if (function.empty()) return "??";
  const bool shorten = !options.full && function.size() > length_limit;
  return printable(shorten ? without_template_arguments(function) : function);
}

std::string function_column(const Frame &frame, const TextOptions &options) {
  return frame.signal_trampoline ? "<signal handler called>"
                                 : function_column(frame.location.function, options);
}

std::string place_column(const Frame &frame) {
  const Location &location = frame.location;
  if (location.line != 0) return source_line(location.file, location.line);
  if (frame.module.empty()) return hex(frame.pc.value);
  if (!location.file.empty()) return file_name(location.file);
  const bool name_suffices = frame.owner != Frame::Owner::program && !location.function.empty();
  return file_name(frame.module) + (name_suffices ? "" : '+' + hex(frame.module_address));
}

std::string place_column(const Site &site) {
  if (site.location.line != 0 || site.module.empty())
    return source_line(site.location.file, site.location.line);
  return file_name(site.module) + '+' + hex(site.module_address);
}

std::string state_words(const std::string &state) {
  using Entry = std::pair<std::string_view, const char *>;
  constexpr std::array words{
      Entry{"work_serial", "working"},
      Entry{"work_parallel", "working"},
      Entry{"work_reduction", "combining a reduction"},
      Entry{"wait_barrier", "waits at a barrier"},
      Entry{"wait_barrier_implicit_parallel", "waits at the region's implicit barrier"},
      Entry{"wait_barrier_implicit_workshare", "waits at a worksharing barrier"},
      Entry{"wait_barrier_implicit", "waits at an implicit barrier"},
      Entry{"wait_barrier_explicit", "waits at an explicit barrier"},
      Entry{"wait_taskwait", "waits for tasks"},
      Entry{"wait_taskgroup", "waits for a taskgroup"},
      Entry{"wait_mutex", "waits for a lock or critical section"},
      Entry{"wait_lock", "waits for a lock"},
      Entry{"wait_critical", "waits for a critical section"},
      Entry{"wait_atomic", "waits for an atomic"},
      Entry{"wait_ordered", "waits for its turn in an ordered loop"},
      Entry{"overhead", "in the runtime"},
      Entry{"undefined", "state unknown"},
  };
  const auto *found = std::ranges::find(words, state, &Entry::first);
  return found == words.end() ? state : found->second;
}

const char *kind_name(Task::Kind kind) {
  return std::array{"initial", "implicit", "explicit", "target"}.at(static_cast<std::size_t>(kind));
}

const char *status_name(Task::Status status) {
  return std::array{"running", "suspended", "queued", "blocked", "detached", "complete"}.at(
      static_cast<std::size_t>(status));
}

std::string task_words(const Snapshot &snapshot, const Thread &thread) {
  const Task *task =
      thread.openmp && thread.openmp->task ? &snapshot.tasks[*thread.openmp->task] : nullptr;
  if (task == nullptr || !task->is_explicit()) return "";
  const Location location = task->site ? snapshot.sites[*task->site].location : Location{};
  return location.line == 0 ? "a task" : "the task at " + source_line(location.file, location.line);
}

const Thread *faulting_thread(const Snapshot &snapshot) {
  if (!snapshot.crash || snapshot.crash->external) return nullptr;
  const auto found = std::ranges::find(snapshot.threads, snapshot.crash->tid, &Thread::tid);
  return found == snapshot.threads.end() ? nullptr : &*found;
}

}  // namespace inspector
