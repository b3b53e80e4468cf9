/* What this library adds to OMPD; docs/libompd.md explains why. It can also follow omp-tools.h. */
#ifndef OMPD_CORE_OMPD_EXTENSION_H
#define OMPD_CORE_OMPD_EXTENSION_H

#if !defined(OMPD_CORE_OMPD_H) && !defined(__OMPT__)
#include "ompd.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct ompdx_thread_info_t {
  ompd_addr_t thread_pointer;
  int32_t lwp;
  int32_t is_initial; /* The thread that ran main. */
} ompdx_thread_info_t;

typedef struct ompdx_frame_t {
  ompd_addr_t pc;
  ompd_addr_t stack_pointer;
  int32_t is_interrupted; /* The pc is the next instruction, not a return address. */
} ompdx_frame_t;

typedef struct ompdx_stack_t {
  const ompdx_frame_t *frames; /* Innermost first, without inlined frames. */
  ompd_size_t count;
  int32_t is_complete;
} ompdx_stack_t;

typedef struct ompdx_function_t {
  ompd_addr_t start; /* 0 if not known. */
  ompd_size_t size;
  const char *symbol; /* Null if it has none. */
  ompd_addr_t module; /* Any value that tells one module from another. */
  int32_t is_system;  /* In the C library, the loader or the vDSO. */
} ompdx_function_t;

/* Any member may be null. The tool owns what it returns: symbols must last as long as the address
 * space, threads and stacks until the target runs again, line starts until the next call. */
typedef struct ompdx_callbacks_t {
  ompd_rc_t (*get_threads)(ompd_address_space_context_t *space,
                           ompd_thread_context_t *const **threads, ompd_size_t *count);
  ompd_rc_t (*get_thread_info)(ompd_thread_context_t *thread, ompdx_thread_info_t *info);
  ompd_rc_t (*get_stack)(ompd_thread_context_t *thread, ompdx_stack_t *stack);
  /* A register, by DWARF number, as unwinding restores it for one frame. */
  ompd_rc_t (*read_register)(ompd_thread_context_t *thread, ompd_size_t frame, unsigned number,
                             ompd_addr_t *value);
  /* Fails for an address in no module. */
  ompd_rc_t (*get_function)(ompd_address_space_context_t *space, ompd_addr_t address,
                            ompdx_function_t *function);
  /* Each place in the same function where the code of the source line at `address` starts. */
  ompd_rc_t (*get_line_starts)(ompd_address_space_context_t *space, ompd_addr_t address,
                               const ompd_addr_t **starts, ompd_size_t *count);
} ompdx_callbacks_t;

/* Call between ompd_initialize and ompd_process_initialize. `size` is sizeof *callbacks. */
ompd_rc_t ompdx_set_callbacks(const ompdx_callbacks_t *callbacks, ompd_size_t size);

/* Gives "libgomp" or "libomp", which is not to be freed, even if the layout is unknown;
 * ompd_rc_unavailable if the context has neither. */
ompd_rc_t ompdx_identify_runtime(ompd_address_space_context_t *context, const char **kind);

/* The number, in the enclosing region, of the thread that opened a region. */
ompd_rc_t ompdx_get_encountering_thread_num(ompd_parallel_handle_t *parallel, int *thread_num);

/* How many of a thread's frames, from the innermost, lie within its current region. */
ompd_rc_t ompdx_count_frames_in_region(ompd_thread_handle_t *thread, ompd_size_t *count);

typedef struct ompdx_location_t {
  const char *file;
  const char *function;
  ompd_word_t line;
} ompdx_location_t;

/* A region's directive as the compiler passed it to the runtime. One free_memory releases it. */
ompd_rc_t ompdx_get_parallel_location(ompd_parallel_handle_t *parallel,
                                      ompdx_location_t **location);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
