#include "render/text.h"

#include "render/region_tree.h"
#include "render/stack_list.h"
#include "render/tables.h"
#include "render/task_tree.h"
#include "render/terminal.h"

namespace inspector {
namespace {

std::string headline(const Snapshot &snapshot, const Palette &palette) {
  const ProcessFacts &process = snapshot.process;
  std::string line =
      palette.bold(process.executable.empty() ? "unknown program" : file_name(process.executable));
  const auto add = [&line](const std::string &part) { line += " · " + part; };
  if (process.pid) add("pid " + std::to_string(*process.pid));
  if (process.rank) add("rank " + std::to_string(*process.rank));
  for (const Runtime &runtime : snapshot.runtimes) add(runtime.kind);
  if (snapshot.runtimes.empty()) add("no OpenMP runtime found");
  add(counted(snapshot.threads.size(), "thread"));
  add(snapshot.crash ? "stopped by " + snapshot.crash->signal : "no signal");
  return line + '\n';
}

std::string who(const Snapshot &snapshot, const Thread &thread) {
  const std::string tid = " (tid " + std::to_string(static_cast<int>(thread.tid)) + ')';
  if (!thread.openmp)
    return (snapshot.regions.empty() ? "a thread" : "a thread that is not OpenMP's") + tid;
  if (thread.openmp->idle()) return "an idle pool thread" + tid;
  if (!thread.openmp->region || !thread.openmp->thread_num)
    return "a thread whose team is unknown" + tid;
  const Region &region = snapshot.regions[*thread.openmp->region];
  if (region.level == 0) return "an initial thread" + tid + ", outside any parallel region";
  const std::string line = source_line(region.site.location.file, region.site.location.line);
  return "thread " + std::to_string(*thread.openmp->thread_num) + tid + " of " +
         (line.empty() ? "a parallel region" : "the region at " + line);
}

std::string crash_summary(const Snapshot &snapshot, const TextOptions &options) {
  if (!snapshot.crash) return "";
  const Crash &crash = *snapshot.crash;
  const Palette palette{options.colour};
  const Thread *thread = faulting_thread(snapshot);
  if (thread == nullptr) {
    const std::string sender =
        crash.sender_pid ? "pid " + std::to_string(*crash.sender_pid) : "outside";
    return palette.bold(crash.signal + " came from " + sender) + "; no thread had faulted.\n";
  }
  std::string title = crash.description;
  if (thread->place) {
    const Frame &frame = snapshot.frames[*thread->place];
    if (!frame.location.function.empty()) title += " in " + function_column(frame, options);
    title += " at " + place_column(frame);
  }
  const std::string task = task_words(snapshot, *thread);
  std::string text = palette.alarm(title) + "\n  In " + who(snapshot, *thread) +
                     (task.empty() ? "" : ", in " + task) + ".\n";
  if (crash.address) {
    text += "  Address " + hex(crash.address->value) +
            (crash.cause.empty() ? "" : ": " + crash.cause) + ".\n";
  } else if (!crash.cause.empty()) {
    text += "  The kernel gave no address: " + crash.cause + ".\n";
  }
  return text;
}

std::string warnings(const Snapshot &snapshot, const TextOptions &options) {
  constexpr std::size_t shown_limit = 6;
  std::string text;
  std::size_t shown = 0;
  for (const Warning &warning : snapshot.warnings) {
    if (!options.full && shown++ == shown_limit) {
      return text + more(snapshot.warnings.size() - shown_limit, "warning");
    }
    text += Palette{options.colour}.caution("Warning:") + ' ' + printable(warning.message) + '\n';
  }
  return text;
}

}  // namespace

std::string render_text(const Snapshot &snapshot, const View &view, const TextOptions &options) {
  std::string text = headline(snapshot, Palette{options.colour});
  const auto add = [&text](const std::string &section) {
    if (!section.empty()) text += '\n' + section;
  };
  if (view.is_usual()) add(crash_summary(snapshot, options));
  if (view.is_usual())
    add(render_region_tree(snapshot, options) + render_set_control_vars(snapshot));
  if (view.threads) add(render_threads(snapshot, options));
  if (view.regions) add(render_region_tree(snapshot, options));
  if (view.tasks) add(render_task_tree(snapshot, options));
  if (view.icvs) add(render_icvs(snapshot, options));
  if (view.control_vars) add(render_control_vars(snapshot, options));
  for (const Thread &thread : snapshot.threads) {
    if (thread.tid == view.thread) add(render_thread(snapshot, thread, options));
  }
  add(warnings(snapshot, options));
  if (view.is_usual()) add(render_stack_list(snapshot, options));
  return text;
}

}  // namespace inspector
