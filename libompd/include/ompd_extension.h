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
  const char *symbol;    /* Null if it has none. */
  ompd_addr_t module;    /* Any value that tells one module from another. */
  int32_t is_executable; /* In the program's own file. */
  int32_t is_system;     /* In the C library, the loader or the vDSO. */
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

/* Whether the program, and not the runtime, called the body on the region's primary thread. */
ompd_rc_t ompdx_is_invoked_by_program(ompd_parallel_handle_t *parallel, int *by_program);

/* Whether an address is in the runtime's code, which may be linked into the program. */
ompd_rc_t ompdx_is_runtime_code(ompd_address_space_handle_t *space, ompd_addr_t address,
                                int *in_runtime);

/* Whether a control variable came from the environment, as opposed to being a default. */
ompd_rc_t ompdx_is_control_var_set(ompd_address_space_handle_t *space, const char *name,
                                   int *is_set);

typedef struct ompdx_location_t {
  const char *file;
  const char *function;
  ompd_word_t line;
} ompdx_location_t;

/* A directive as the compiler passed it to the runtime. One free_memory releases it. */
ompd_rc_t ompdx_get_parallel_location(ompd_parallel_handle_t *parallel,
                                      ompdx_location_t **location);
ompd_rc_t ompdx_get_task_location(ompd_task_handle_t *task, ompdx_location_t **location);

typedef enum ompdx_task_status_t {
  ompdx_task_started,
  ompdx_task_queued,
  ompdx_task_blocked,
  ompdx_task_detached,
  ompdx_task_complete
} ompdx_task_status_t;

#define OMPDX_INITIAL_TASK ((ompd_addr_t)1)

typedef struct ompdx_task_info_t {
  ompd_addr_t id;     /* Unique within the task's region. */
  ompd_addr_t parent; /* An explicit task's; 0 if forgotten. Only a target task's can be in another
                         region. */
  ompd_addr_t site;   /* Equal for the tasks of one directive; 0 if the record does not say. */
  ompd_addr_t taskgroup; /* The one that it was created in, or 0. */
  uint32_t flags;        /* ompt_task_flag_t */
  uint32_t unknown_flags;
  ompdx_task_status_t status;
  int32_t priority; /* -1 if the runtime does not store it. */
  int32_t may_have_dependents;
} ompdx_task_info_t;

ompd_rc_t ompdx_get_task_info(ompd_task_handle_t *task, ompdx_task_info_t *info);

/* A started task's own frames: indices into its thread's stack, without `end` itself. */
typedef struct ompdx_frame_range_t {
  ompd_size_t first;
  ompd_size_t end;
  int32_t is_end_known; /* If not, `end` is the end of the stack. */
} ompdx_frame_range_t;

ompd_rc_t ompdx_get_task_frames(ompd_task_handle_t *task, ompdx_frame_range_t *range);

/* The handle is lent for the call. `blocker` is the id of a task that this one depends on, or 0; a
 * task is shown once for each. Return nonzero to go on from this task, and so only the first time.
 */
typedef int (*ompdx_task_visitor_t)(void *data, ompd_task_handle_t *task, ompd_addr_t blocker);

/* The tasks on a thread, innermost first, through all the regions that it is in. */
ompd_rc_t ompdx_visit_thread_tasks(ompd_thread_handle_t *thread, ompdx_task_visitor_t visitor,
                                   void *data);
/* A region's queued tasks, and those that wait for them. */
ompd_rc_t ompdx_visit_waiting_tasks(ompd_parallel_handle_t *parallel, ompdx_task_visitor_t visitor,
                                    void *data);
/* The tasks that wait for a started one. Between them, this and the above find detached tasks too.
 */
ompd_rc_t ompdx_visit_tasks_behind(ompd_task_handle_t *task, ompdx_task_visitor_t visitor,
                                   void *data);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
