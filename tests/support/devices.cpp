#include "support/devices.h"

namespace tests {

Path synthetic_dump(const std::string &name) {
  return source_file("testdata/cuda/synthetic-" + name + ".nvcudmp.gz");
}

std::string unpacked(const Path &dump) { return output_of("gzip -dc " + quoted(dump)); }

Path saved(const std::string &bytes) {
  Path path = fresh_folder() / "dump";
  write_file(path, bytes);
  return path;
}

Path cuda_tool(const std::string &name) { return source_file("build/cuda/gdb/bin/" + name); }

Path build_for_host_offload() {
  return build(
      "LIBRARY_PATH=/usr/lib/llvm-19/lib clang-19 -g -O2 -fopenmp "
      "-fopenmp-targets=x86_64-pc-linux-gnu",
      "cuda/offload.c", "-Wl,-rpath,/usr/lib/llvm-19/lib");
}

Path build_for_memory_plugin() {
  const Path plugin = build("gcc -shared -fPIC", "cuda/memory_plugin.c");
  std::filesystem::copy_file(plugin, plugin.parent_path() / "libgomp-plugin-nvptx.so.1",
                             std::filesystem::copy_options::skip_existing);
  return build("gcc -g -O2 -fopenmp", "cuda/offload.c",
               "-Wl,--disable-new-dtags,-rpath," + quoted(plugin.parent_path()));
}

}  // namespace tests
