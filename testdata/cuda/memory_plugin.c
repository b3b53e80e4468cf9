// Stands in for libgomp's nvptx plugin. Its two devices have memory, in the heap, and run nothing.
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { INTERFACE_OF_GCC_12 = 1, OPENMP_400 = 1 << 2, NVIDIA_PTX = 5 };

unsigned GOMP_OFFLOAD_version(void) { return INTERFACE_OF_GCC_12; }
const char *GOMP_OFFLOAD_get_name(void) { return "nvptx"; }
unsigned GOMP_OFFLOAD_get_caps(void) { return OPENMP_400; }
int GOMP_OFFLOAD_get_type(void) { return NVIDIA_PTX; }
int GOMP_OFFLOAD_get_num_devices(void) { return 2; }
bool GOMP_OFFLOAD_init_device(int device) { return true; }
bool GOMP_OFFLOAD_fini_device(int device) { return true; }
int GOMP_OFFLOAD_load_image(void) { return 0; }
bool GOMP_OFFLOAD_unload_image(void) { return true; }
void GOMP_OFFLOAD_run(void) { abort(); }
void *GOMP_OFFLOAD_alloc(int device, size_t size) { return malloc(size); }

bool GOMP_OFFLOAD_free(int device, void *block) {
  free(block);
  return true;
}

static bool copy(int device, void *to, const void *from, size_t size) {
  return memmove(to, from, size) == to;
}

extern __typeof__(copy) GOMP_OFFLOAD_dev2host __attribute__((alias("copy")));
extern __typeof__(copy) GOMP_OFFLOAD_host2dev __attribute__((alias("copy")));
extern __typeof__(copy) GOMP_OFFLOAD_dev2dev __attribute__((alias("copy")));
