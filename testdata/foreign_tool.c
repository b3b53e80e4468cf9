// Usage: foreign_tool LIBOMPD[,LIBOMPD] [SYMBOLS]. A debugger of its own process, which knows OMPD
// only from LLVM's omp-tools.h. It prints the result of every call, and then makes the same calls
// with each allocation failing in turn. SYMBOLS is what nm prints for a runtime that has a symbol
// table.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <omp-tools.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "witness.h"

enum { THREADS = 4 };

static void *library;
static const char *symbols_path;
static pthread_t threads[THREADS];
static int allocations, failing_allocation = -1, live_blocks, saw_nomem;

#define CALL(function, ...) checked(((__typeof__(&function))find(#function))(__VA_ARGS__))
#define SAY(...) (failing_allocation < 0 ? printf(__VA_ARGS__) : 0)

static void *find(const char *name) {
  void *function = dlsym(library, name);
  if (!function) fprintf(stderr, "%s is not exported\n", name), _exit(1);
  return function;
}

static ompd_rc_t checked(ompd_rc_t code) {
  saw_nomem |= code == ompd_rc_nomem;
  return code;
}

static ompd_rc_t allocate(ompd_size_t bytes, void **block) {
  if (allocations++ == failing_allocation) return ompd_rc_nomem;
  live_blocks++;
  *block = malloc(bytes);
  return ompd_rc_ok;
}

static ompd_rc_t release(void *block) {
  live_blocks--;
  free(block);
  return ompd_rc_ok;
}

static ompd_rc_t print(const char *text, int category) {
  return (void)text, (void)category, ompd_rc_ok;
}

static ompd_rc_t sizes(ompd_address_space_context_t *space, ompd_device_type_sizes_t *out) {
  *out = (ompd_device_type_sizes_t){1, 2, 4, 8, 8, 8};
  return (void)space, ompd_rc_ok;
}

static int is_runtime(struct dl_phdr_info *module, size_t size, void *out) {
  *(struct dl_phdr_info *)out = *module;
  return (void)size, strstr(module->dlpi_name, "omp.so") != NULL;
}

static ompd_rc_t look_up(ompd_address_space_context_t *space, ompd_thread_context_t *thread,
                         const char *name, ompd_address_t *out, const char *file) {
  (void)space, (void)file;
  *out = (ompd_address_t){0, thread ? 0 : (ompd_addr_t)dlsym(RTLD_DEFAULT, name)};
  FILE *symbols = !out->address && symbols_path ? fopen(symbols_path, "r") : NULL;
  char line[2048], found[2048];
  for (unsigned long value; symbols && !out->address && fgets(line, sizeof line, symbols);) {
    if (sscanf(line, "%lx %*c %s", &value, found) != 2 || strcmp(found, name) != 0) continue;
    struct dl_phdr_info runtime;
    dl_iterate_phdr(is_runtime, &runtime);
    // Each thread has the runtime's variables at the same distance from its pthread_t.
    const ompd_addr_t own_block = (ompd_addr_t)runtime.dlpi_tls_data - pthread_self();
    out->address = value + (thread ? *(pthread_t *)thread + own_block : runtime.dlpi_addr);
  }
  if (symbols) fclose(symbols);
  return out->address ? ompd_rc_ok : ompd_rc_error;
}

static ompd_rc_t read_memory(ompd_address_space_context_t *space, ompd_thread_context_t *thread,
                             const ompd_address_t *address, ompd_size_t bytes, void *buffer) {
  const struct iovec to = {buffer, bytes}, from = {(void *)address->address, bytes};
  (void)space, (void)thread;
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)bytes ? ompd_rc_ok
                                                                           : ompd_rc_error;
}

static ompd_rc_t read_string(ompd_address_space_context_t *space, ompd_thread_context_t *thread,
                             const ompd_address_t *address, ompd_size_t bytes, void *buffer) {
  for (ompd_size_t at = 0; at < bytes; at++) {
    const ompd_address_t next = {0, address->address + at};
    if (read_memory(space, thread, &next, 1, (char *)buffer + at) != ompd_rc_ok)
      return ompd_rc_error;
    if (((char *)buffer)[at] == '\0') return ompd_rc_ok;
  }
  return ompd_rc_incomplete;
}

static ompd_rc_t convert(ompd_address_space_context_t *space, const void *in, ompd_size_t unit,
                         ompd_size_t count, void *out) {
  memmove(out, in, unit * count);
  return (void)space, ompd_rc_ok;
}

static ompd_rc_t thread_context(ompd_address_space_context_t *space, ompd_thread_id_t kind,
                                ompd_size_t size, const void *id, ompd_thread_context_t **out) {
  for (int i = 0; i < THREADS && kind == 0 && size == sizeof(pthread_t); i++) {
    if (threads[i] == *(const pthread_t *)id)
      return *out = (ompd_thread_context_t *)&threads[i], ompd_rc_ok;
  }
  return (void)space, ompd_rc_unavailable;
}

static struct {
  char name[64];
  ompd_icv_id_t id;
  ompd_scope_t scope;
} icvs[64];
static int icv_count;
static int names_are_allocated;

static void free_name(const char *name) {
  if (names_are_allocated) release((void *)name);
}

static void show_icvs(const char *subject, void *handle, ompd_scope_t scope) {
  for (int i = 0; i < icv_count; i++) {
    ompd_word_t value;
    const char *text;
    if (icvs[i].scope != scope && (scope != ompd_scope_thread || icvs[i].scope != ompd_scope_task))
      continue;
    if (CALL(ompd_get_icv_from_scope, handle, scope, icvs[i].id, &value) == ompd_rc_ok) {
      SAY("%s %s = %ld\n", subject, icvs[i].name, value);
    } else if (CALL(ompd_get_icv_string_from_scope, handle, scope, icvs[i].id, &text) ==
               ompd_rc_ok) {
      SAY("%s %s = %s\n", subject, icvs[i].name, text);
      release((void *)text);
    }
  }
  ompd_word_t data;
  ompd_address_t pointer;
  if (CALL(ompd_get_tool_data, handle, scope, &data, &pointer) == ompd_rc_ok)
    SAY("%s tool-data = %ld\n", subject, data);
}

// Shows a task and its ancestors, and releases them.
static void show_tasks(int index, ompd_task_handle_t *task) {
  for (int level = 0; task; level++) {
    char subject[32];
    ompd_task_handle_t *parent = NULL, *scheduler;
    ompd_parallel_handle_t *region;
    ompd_address_t entry;
    ompd_frame_info_t exit_frame, enter_frame;
    int order;
    sprintf(subject, "thread%d.task%d", index, level);
    show_icvs(subject, task, ompd_scope_task);
    if (CALL(ompd_get_task_function, task, &entry) == ompd_rc_ok && entry.address + 1 > 1)
      SAY("%s function = %lx\n", subject, entry.address);
    if (CALL(ompd_get_task_frame, task, &exit_frame, &enter_frame) == ompd_rc_ok) {
      SAY("%s frames = %lx %lx\n", subject, exit_frame.frame_address.address,
          enter_frame.frame_address.address);
    }
    if (CALL(ompd_get_task_parallel_handle, task, &region) == ompd_rc_ok) {
      show_icvs(subject, region, ompd_scope_parallel);
      CALL(ompd_rel_parallel_handle, region);
    }
    if (CALL(ompd_get_generating_task_handle, task, &parent) != ompd_rc_ok) parent = NULL;
    if (parent && CALL(ompd_get_scheduling_task_handle, task, &scheduler) == ompd_rc_ok) {
      CALL(ompd_task_handle_compare, parent, scheduler, &order);
      SAY("%s scheduled-by-parent = %d\n", subject, order == 0);
      CALL(ompd_rel_task_handle, scheduler);
    }
    CALL(ompd_rel_task_handle, task);
    task = parent;
  }
}

static void show_region(const char *subject, ompd_thread_handle_t *thread,
                        ompd_parallel_handle_t *region) {
  ompd_thread_handle_t *primary;
  ompd_parallel_handle_t *outer;
  ompd_task_handle_t *implicit;
  int order;
  show_icvs(subject, region, ompd_scope_parallel);
  if (CALL(ompd_get_thread_in_parallel, region, 0, &primary) == ompd_rc_ok) {
    CALL(ompd_thread_handle_compare, thread, primary, &order);
    SAY("%s is-primary = %d\n", subject, order == 0);
    CALL(ompd_rel_thread_handle, primary);
  }
  if (CALL(ompd_get_enclosing_parallel_handle, region, &outer) == ompd_rc_ok) {
    CALL(ompd_parallel_handle_compare, region, outer, &order);
    SAY("%s is-own-parent = %d\n", subject, order == 0);
    CALL(ompd_rel_parallel_handle, outer);
  }
  if (CALL(ompd_get_task_in_parallel, region, 1, &implicit) == ompd_rc_ok)
    CALL(ompd_rel_task_handle, implicit);
  CALL(ompd_rel_parallel_handle, region);
}

static void show_thread(ompd_address_space_handle_t *space, int index) {
  char subject[32];
  ompd_thread_handle_t *thread;
  ompd_parallel_handle_t *region;
  ompd_task_handle_t *task;
  ompd_word_t state;
  ompd_wait_id_t wait_id;
  pthread_t id;
  sprintf(subject, "thread%d", index);
  if (CALL(ompd_get_thread_handle, space, 0, sizeof(pthread_t), &threads[index], &thread) !=
      ompd_rc_ok)
    return;
  if (CALL(ompd_get_thread_id, thread, 0, sizeof id, &id) == ompd_rc_ok)
    SAY("%s has-own-id = %d\n", subject, id == threads[index]);
  if (CALL(ompd_get_state, thread, &state, &wait_id) == ompd_rc_ok)
    SAY("%s state = %ld\n", subject, state);
  show_icvs(subject, thread, ompd_scope_thread);
  if (CALL(ompd_get_curr_parallel_handle, thread, &region) == ompd_rc_ok)
    show_region(subject, thread, region);
  if (CALL(ompd_get_curr_task_handle, thread, &task) == ompd_rc_ok) show_tasks(index, task);
  CALL(ompd_rel_thread_handle, thread);
}

static void show_process(void) {
  ompd_address_space_handle_t *space, *device;
  const char *name;
  const char *const *variables;
  ompd_word_t version, state = ompt_state_undefined, more_states = 1;
  if (CALL(ompd_process_initialize, (ompd_address_space_context_t *)&library, &space) != ompd_rc_ok)
    return;
  icv_count = 0;
  for (int more = 1; more; icv_count++) {
    const ompd_icv_id_t last = icv_count ? icvs[icv_count - 1].id : 0;
    if (CALL(ompd_enumerate_icvs, space, last, &icvs[icv_count].id, &name, &icvs[icv_count].scope,
             &more) != ompd_rc_ok)
      break;
    strcpy(icvs[icv_count].name, name);
    free_name(name);
  }
  while (more_states &&
         CALL(ompd_enumerate_states, space, state, &state, &name, &more_states) == ompd_rc_ok) {
    SAY("process %s = %ld\n", name, state);
    free_name(name);
  }
  if (CALL(ompd_get_omp_version, space, &version) == ompd_rc_ok)
    SAY("process omp-version = %ld\n", version);
  if (CALL(ompd_get_omp_version_string, space, &name) == ompd_rc_ok) free_name(name);
  if (CALL(ompd_get_display_control_vars, space, &variables) == ompd_rc_ok) {
    SAY("process has-control-vars = %d\n", variables[0] != NULL);
    CALL(ompd_rel_display_control_vars, &variables);
  }
  if (names_are_allocated) {
    SAY("process device = %d\n",
        CALL(ompd_device_initialize, space, (ompd_address_space_context_t *)&library, 2, 0, NULL,
             &device));
  }
  show_icvs("process", space, ompd_scope_address_space);
  for (int index = 0; index < THREADS; index++) show_thread(space, index);
  CALL(ompd_rel_address_space_handle, space);
}

static void *inspect(void *paths) {
  static const ompd_callbacks_t callbacks = {allocate, release,     print,         sizes,
                                             look_up,  read_memory, NULL,          read_string,
                                             convert,  convert,     thread_context};
  await_witnesses(THREADS);
  for (char *path = strtok(paths, ","); path; path = strtok(NULL, ",")) {
    const char *name;
    ompd_word_t version;
    library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) fprintf(stderr, "%s\n", dlerror()), _exit(1);
    CALL(ompd_get_api_version, &version);
    CALL(ompd_get_version_string, &name);
    // LLVM's library hands out some of its own constants, and does not survive a failed allocation.
    names_are_allocated = strncmp(name, "ompd-core", 9) == 0;
    printf("library %d\n", CALL(ompd_initialize, version, &callbacks));
    allocations = live_blocks = 0;
    show_process();
    for (int total = allocations;
         names_are_allocated && ++failing_allocation < total && !symbols_path;) {
      allocations = saw_nomem = 0;
      show_process();
      if (live_blocks != 0 || !saw_nomem)
        fprintf(stderr, "allocation %d: %d blocks live, nomem %d\n", failing_allocation,
                live_blocks, saw_nomem),
            _exit(1);
    }
    printf("process failures-survived = %d\n", failing_allocation);
    failing_allocation = -1;
    CALL(ompd_finalize);
  }
  fflush(stdout);
  _exit(0);
}

static void stop(int index) {
  threads[index] = pthread_self();
  witness_outside("here");
  for (;;) pause();
}

int main(int argc, char **argv) {
  pthread_t inspector;
  symbols_path = argc > 2 ? argv[2] : NULL;
  omp_set_max_active_levels(2);
  pthread_create(&inspector, NULL, inspect, argv[1]);
#pragma omp parallel num_threads(2)
  {
    const int outer = omp_get_thread_num();
    omp_set_num_threads(5 + outer);
#pragma omp parallel num_threads(2)
    {
      const int index = 2 * outer + omp_get_thread_num();
#pragma omp task final(index == 3) if (index != 1)
      stop(index);
#pragma omp taskwait
    }
  }
  return 2;
}
