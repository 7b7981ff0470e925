/* The names that a JIT compiler has written down for its code, in a perf map or a jitdump file. */
#ifndef SM_SYMBOLS_JIT_CODE_H
#define SM_SYMBOLS_JIT_CODE_H

#include "base/pool.h"
#include "symbols/ranges.h"

typedef struct sm_jit_function {
    uint32_t name;   /* a row of `names` */
    int64_t from_ns; /* INT64_MIN if it is not known */
} sm_jit_function;

/* A zeroed one is empty. */
typedef struct sm_jit_code {
    sm_pool names;
    SM_VEC(sm_jit_function) functions; /* in order of compilation */
    sm_ranges ranges;                  /* each item is a position among those */
} sm_jit_code;

/* Both leave out what cannot be read. `has_same_clock`: the recording's times are CLOCK_MONOTONIC's, as a
 * jitdump file's are. */
sm_status sm_jit_code_read_map(sm_jit_code *code, const char *path);
sm_status sm_jit_code_read_dump(sm_jit_code *code, const char *path, bool has_same_clock);
void sm_jit_code_fini(sm_jit_code *code);

/* The name of the code at an address and a time, or NULL. Other code takes its place at `*until_ns`. Without
 * times, it is the last that was put there. */
const char *sm_jit_code_find(const sm_jit_code *code, uint64_t address, int64_t ns, int64_t *until_ns);

#endif
