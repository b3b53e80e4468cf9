// GPU cores, and programs that offload without a GPU.
#pragma once

#include "support/crash.h"

namespace tests {

Path synthetic_dump(const std::string &name);
std::string unpacked(const Path &dump);
// A new file with these bytes.
Path saved(const std::string &bytes);
// A program of build/cuda/gdb, which may be absent.
Path cuda_tool(const std::string &name);
// Each builds testdata/cuda/offload.c.
Path build_for_host_offload();
Path build_for_memory_plugin();

}  // namespace tests
