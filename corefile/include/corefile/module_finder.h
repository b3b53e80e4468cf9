// Finds a core's modules and the files that they were loaded from.
#pragma once

#include <filesystem>

#include "corefile/core_file.h"
#include "corefile/module.h"

namespace corefile {

struct ModuleSearch {
  // The program that the user named. It is used only for a module of the same build.
  std::shared_ptr<const ElfImage> given_program;
  // Searched by file name when a module's own path does not hold the right build.
  std::filesystem::path core_folder;
};

// Sorted by address.
std::vector<Module> find_modules(const CoreFile &core, const ModuleSearch &search);

}  // namespace corefile
