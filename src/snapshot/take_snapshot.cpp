#include "snapshot/take_snapshot.h"

#include "snapshot/openmp_reader.h"
#include "snapshot/process_facts.h"
#include "snapshot/stack_table.h"
#include "snapshot/warnings.h"

namespace inspector {

Snapshot take_snapshot(const std::string &core_path,
                       const std::optional<std::string> &program_path) {
  const corefile::Process process(core_path, program_path);
  Debuggee debuggee(process);
  const OmpdLibrary library;

  Snapshot snapshot;
  snapshot.process = read_process_facts(process);
  snapshot.crash = read_crash(process);

  OpenMpReader openmp(debuggee, snapshot);
  std::vector<OpenMpReader::ThreadView> views;
  for (const ThreadContext *context : debuggee.threads()) views.push_back(openmp.read(*context));
  openmp.finish();

  StackTable stacks(process, openmp.code(), snapshot);
  auto view = views.begin();
  for (const ThreadContext *context : debuggee.threads()) {
    const StackId stack = stacks.add(context->stack);
    snapshot.threads.push_back({context->thread->id, stack,
                                stacks.place(context->stack, view->frames_in_region),
                                std::move(view->openmp)});
    ++view;
  }

  warn_about_files(process, program_path, snapshot);
  return snapshot;
}

}  // namespace inspector
