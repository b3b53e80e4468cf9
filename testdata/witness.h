// Lets a test program say what each of its threads is about to do, and then crash once they all
// are doing it. The tests hold the report against these lines.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Prints the calling thread's own answers from the OpenMP API. `state` is what it does next, at
// source line `line`. `directives` has the line of each enclosing region, outermost first.
void witness(const char *state, int line, const int *directives);
// Also on the runtimes that have a separate switch for it.
void allow_nesting(int levels);
// For a thread that will be in no region: "idle" or "foreign".
void witness_outside(const char *role);
// Returns once `count` calls have been made and every caller is asleep or has spun for a while.
void await_witnesses(int count);

#ifdef __cplusplus
}
#endif
