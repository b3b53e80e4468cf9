// Usage: load_plugin LIBRARY SCENARIO. Runs a library's main, as Python loads a wheel's extension.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (!library) return fprintf(stderr, "%s\n", dlerror());
  int (*entry)(int, char **) = (int (*)(int, char **))dlsym(library, "main");
  return entry(argc - 1, argv + 1) + 1;
}
