#include "snapshot/take_snapshot.h"

#include "corefile/input_error.h"
#include "snapshot/evidence.h"
#include "snapshot/gpu_reader.h"
#include "snapshot/logical_stack.h"
#include "snapshot/openmp_reader.h"
#include "snapshot/process_facts.h"
#include "snapshot/warnings.h"

namespace inspector {

namespace {

Snapshot take_gpu_snapshot(const std::string &path, const std::optional<std::string> &other) {
  if (other)
    throw corefile::InputError(
        path + " is a GPU core too; name the host's core first, and the GPU's after --gpu-core");
  const corefile::cuda::GpuCore core(path);
  const OmpdLibrary library;
  Snapshot snapshot;
  snapshot.process.arch = "cuda";
  read_gpu_core(core, path, snapshot);
  return snapshot;
}

}  // namespace

Snapshot take_snapshot(const std::string &core_path, const std::optional<std::string> &program_path,
                       bool with_locals, const std::optional<std::string> &gpu_core_path) {
  if (corefile::cuda::is_gpu_core(core_path)) return take_gpu_snapshot(core_path, gpu_core_path);
  // A wrong path is a mistake to be told of at once; damage costs only the GPU's part.
  if (gpu_core_path) static_cast<void>(corefile::MappedFile(*gpu_core_path));
  const corefile::Process process(core_path, program_path);
  Debuggee debuggee(process);
  const OmpdLibrary library;

  Snapshot snapshot;
  snapshot.process = read_process_facts(process);
  snapshot.crash = read_crash(process);

  OpenMpReader openmp(debuggee, snapshot);
  for (const ThreadContext *context : debuggee.threads()) {
    Thread &added = snapshot.threads.emplace_back();
    added.tid = context->thread->id;
    added.openmp = openmp.read(*context);
  }
  openmp.finish();

  StackTable stacks(process, openmp, snapshot);
  auto thread = snapshot.threads.begin();
  for (const ThreadContext *context : debuggee.threads())
    (thread++)->stack = stacks.add(context->stack);
  thread = snapshot.threads.begin();
  for (const ThreadContext *context : debuggee.threads()) {
    LogicalStack logical =
        build_logical_stack(snapshot, openmp.tasks(), stacks, context->stack,
                            thread->openmp ? thread->openmp->task : std::nullopt);
    thread->place = logical.place;
    (thread++)->logical_stack = stacks.add(std::move(logical.frames), logical.end);
  }

  Sources sources{debuggee, openmp, stacks, snapshot};
  read_faults(sources);
  read_overflows(sources);
  read_aborts(sources);
  read_runtime_use(sources);
  read_waits(sources);
  read_constructs(sources);
  name_locks(sources);
  read_loops(sources);
  if (with_locals) read_locals(sources);
  warn_about_files(process, program_path, snapshot);
  read_mappings(sources);
  add_gpu_core(core_path, gpu_core_path, snapshot);
  read_kernels_in_flight(sources);
  return snapshot;
}

}  // namespace inspector
