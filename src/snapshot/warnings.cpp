#include "snapshot/warnings.h"

#include <cstring>
#include <unordered_set>

namespace inspector {
namespace {

using corefile::Module;
using GivenProgram = corefile::Process::GivenProgram;

// Only the name can tell when the file is not there to show its exports.
std::string runtime_by_name(std::string_view file_name) {
  if (file_name.starts_with("libgomp") && !file_name.starts_with("libgomp-plugin"))
    return "libgomp";
  for (const std::string_view prefix : {"libomp.", "libomp-", "libiomp5"}) {
    if (file_name.starts_with(prefix)) return "libomp";
  }
  return "";
}

Warning unusable_file(const Module &module, bool is_runtime) {
  const bool rebuilt = module.file_status == Module::FileStatus::other_build;
  const std::string wanted = module.build_id.empty() ? "the file that was loaded"
                                                     : "the file with build id " + module.build_id;
  return {rebuilt ? "build_id_mismatch" : "missing_module",
          module.path + (rebuilt ? " is not the build that was running. " : " is missing. ") +
              (module.is_executable ? "Name " + wanted + " after the core"
                                    : "Put " + wanted + " beside the core") +
              " to get " +
              (is_runtime ? "OpenMP teams and states." : "its functions and their callers.")};
}

// A runtime that is linked into a stripped program still has the names of its variables.
void warn_about_hidden_runtime(const Module &executable, Snapshot &snapshot) {
  if (!executable.image || !executable.image->sections(SHT_SYMTAB).empty()) return;
  for (const Elf64_Phdr &segment : executable.image->headers().segments) {
    const std::string_view data =
        segment.p_type == PT_LOAD
            ? corefile::as_text(executable.image->read_only_from({segment.p_vaddr}))
            : "";
    for (const auto &[telltale, kind] :
         {std::pair<std::string_view, const char *>("KMP_ALL_THREADPRIVATE", "libomp"),
          {"GOMP_SPINCOUNT", "libgomp"}}) {
      if (data.empty() ||
          memmem(data.data(), data.size(), telltale.data(), telltale.size()) == nullptr)
        continue;
      snapshot.runtimes.push_back({kind, executable.path, false, "", {}, {}});
      snapshot.warnings.push_back(
          {"unknown_layout", executable.path + " seems to have " + kind +
                                 " linked in, but no symbols to find its teams by. Name the "
                                 "unstripped program after the core."});
      return;
    }
  }
}

}  // namespace

void warn_about_files(const corefile::Process &process,
                      const std::optional<std::string> &program_path, Snapshot &snapshot) {
  const corefile::CoreFile &core = process.core();
  if (core.size() < core.expected_size()) {
    // It comes first, since it is the likely cause of any other.
    snapshot.warnings.insert(
        snapshot.warnings.begin(),
        {"truncated", "The core is cut short: it has " + std::to_string(core.size()) + " of " +
                          std::to_string(core.expected_size()) +
                          " bytes. Copy it again, or run the program with "
                          "'ulimit -c unlimited' and enough disk space."});
  }

  const Module *executable = process.executable();
  const bool given_is_wrong = process.given_program() == GivenProgram::other_build;
  if (executable != nullptr && program_path && given_is_wrong) {
    const std::string id =
        executable->build_id.empty() ? "" : " (build id " + executable->build_id + ")";
    snapshot.warnings.push_back(
        {"build_id_mismatch",
         *program_path + " is not the build that was running, and was not used. " +
             (executable->image
                  ? "The right one, " + executable->path + ", was found and used instead."
                  : "Name the file that was " + executable->path + id +
                        " to get the program's functions and lines.")});
  }

  if (executable != nullptr && snapshot.runtimes.empty())
    warn_about_hidden_runtime(*executable, snapshot);

  std::unordered_set<std::string_view> on_stacks;
  for (const Frame &frame : snapshot.frames) on_stacks.insert(frame.module);
  for (const Module &module : process.modules()) {
    if (module.image || (module.is_executable && given_is_wrong)) continue;
    const std::string runtime = runtime_by_name(module.file_name());
    if (!runtime.empty()) snapshot.runtimes.push_back({runtime, module.path, false, "", {}, {}});
    if (!runtime.empty() || module.is_executable || on_stacks.contains(module.path)) {
      snapshot.warnings.push_back(unusable_file(module, !runtime.empty()));
    }
  }
}

}  // namespace inspector
