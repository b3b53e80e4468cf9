/* Lets a program ask what ompd-core's checks have found. It need not be linked with the recorder.
 */
#ifndef OMPD_CORE_OMPD_RECORD_H
#define OMPD_CORE_OMPD_RECORD_H

#include <dlfcn.h>
#include <string.h>

/* The number of issues so far; -1 if checks are off or the recorder is not loaded. */
static inline int ompd_record_issues(void) {
  int (*count)(void);
  void *found = dlsym(0, "ompd_record_issues");
  memcpy(&count, &found, sizeof count);
  return found ? count() : -1;
}

#endif
