#include "shrink/shrink.h"

#include <filesystem>
#include <set>

#include "corefile/core_writer.h"
#include "corefile/cuda/gpu_core.h"
#include "corefile/input_error.h"
#include "output/output_file.h"
#include "shrink/kept_memory.h"

namespace inspector {
namespace {

namespace fs = std::filesystem;

// A module's file first, and then its debug files.
std::vector<std::string> files_of(const corefile::Module &module) {
  if (!module.image || module.image->path().empty()) return {};
  std::vector files{module.image->path()};
  std::ranges::copy(module.binary->debug_files().used(), std::back_inserter(files));
  return files;
}

// The system's libraries also hold the variables that lead to the environment and the threads.
void copy_binaries(const corefile::Process &process, const Snapshot &snapshot,
                   const fs::path &folder) {
  std::set<std::string> needed;
  for (const Frame &frame : snapshot.frames) needed.insert(frame.module);
  for (const Site &site : snapshot.sites) needed.insert(site.module);
  for (const Region &region : snapshot.regions) needed.insert(region.site.module);
  for (const Runtime &runtime : snapshot.runtimes) {
    needed.insert(runtime.path);
    needed.insert(runtime.users.begin(), runtime.users.end());
  }
  for (const corefile::Module &module : process.modules()) {
    const bool is_basic = module.is_executable || module.exported_symbol("__environ") ||
                          module.exported_symbol("_rtld_global") ||
                          module.exported_symbol("__cxa_get_globals") ||
                          module.exported_symbol("__tgt_register_lib");
    if (!is_basic && !needed.contains(module.path)) continue;
    for (const std::string &file : files_of(module)) {
      const fs::path name =
          file == module.image->path() ? module.file_name() : fs::path(file).filename();
      fs::path copy = folder / name;
      for (int clash = 1; fs::exists(copy); ++clash)
        copy = folder / ("." + std::to_string(clash)) / name;
      fs::create_directories(copy.parent_path());
      fs::copy_file(file, copy);
      fs::last_write_time(copy, fs::last_write_time(file));
    }
  }
}

}  // namespace

void write_reduced(const Debuggee &debuggee, const std::string &path, bool is_bundled) {
  OutputFile file(path);
  corefile::write_reduced_core(debuggee.process().core(), kept_memory(debuggee), is_bundled,
                               [&file](std::string_view part) { file.write(part); });
  file.commit();
}

void shrink(const std::string &core_path, const SnapshotOptions &options, const std::string &output,
            bool bundles) {
  refuse_to_replace(output, std::array{core_path, options.program.value_or("")});
  corefile::Input input = corefile::Input::open(core_path, options.progress);
  if (corefile::cuda::is_gpu_core(input.file.bytes()))
    throw corefile::InputError(input.name +
                               " is a GPU core, which cannot be reduced; compress it instead");
  input.keeps_reads = true;
  const corefile::Process process(std::move(input), options.program, options.binaries);
  Debuggee debuggee(process);
  const Snapshot snapshot = take_snapshot(debuggee, options);
  for (const corefile::Module &module : process.modules())
    refuse_to_replace(output, files_of(module));
  if (!bundles) return write_reduced(debuggee, output, false);

  OutputFolder folder(output);
  write_reduced(debuggee, folder.path() + "/core", true);
  copy_binaries(process, snapshot, folder.path());
  folder.commit();
}

}  // namespace inspector
