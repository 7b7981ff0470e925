/* A stretch of a recording on its way through the pipeline:
 *
 *     replay.h (in order) -> stacks.h (on any thread) -> names.h and waits.h (in order) */
#ifndef SM_READ_FORMATS_PERF_DATA_BATCH_H
#define SM_READ_FORMATS_PERF_DATA_BATCH_H

#include "read/formats/perf/data/tasks.h"

typedef enum sm_perf_entry_kind {
    SM_PERF_SAMPLE,
    /* The others come only in a recording that tells of waits. */
    SM_PERF_SWITCH_OUT,
    SM_PERF_SWITCH_IN,
    SM_PERF_THREAD_START,
    SM_PERF_THREAD_END
} sm_perf_entry_kind;

/* How the frames in user space were found. */
typedef enum sm_perf_walk {
    SM_PERF_NO_WALK,
    SM_PERF_CHAIN_WHOLE,
    SM_PERF_CHAIN_ASTRAY,    /* it leads to an address that is no code */
    SM_PERF_UNWOUND_FAR,     /* as far as any copy would lead */
    SM_PERF_UNWOUND_SHORT,   /* a larger copy would lead further */
    SM_PERF_UNWOUND_FOREIGN, /* the thread is of 32 bits, or of another architecture */
    SM_PERF_WALKS
} sm_perf_walk;

enum { SM_PERF_NO_ID = -1 };

/* Something that happened to a thread. */
typedef struct sm_perf_entry {
    int64_t ns;
    int32_t pid, tid, cpu; /* each may be SM_PERF_NO_ID */
    uint8_t kind, walk;
    bool is_preempted; /* it leaves the CPU, but could go on */
    sm_perf_comm comm;

    /* The rest is a sample's. */
    int64_t period;
    const sm_perf_attr *attr;   /* whose period that is */
    const sm_perf_attr *leader; /* whose record this is: a group's samples share one */
    const char *record;
    const sm_perf_maps *maps, *kernel_maps;
    sm_perf_module *jit;
    int32_t next_tid;    /* of sched_switch */
    uint32_t site_count; /* they follow those of the entry before, from the leaf up */
} sm_perf_entry;

typedef struct sm_perf_batch {
    SM_VEC(sm_perf_entry) entries;
    SM_VEC(sm_perf_site *) sites;
    bool has_jit_code;
    uint64_t done_bytes; /* of the input */

    /* It is a user of these until it is filled again. */
    SM_VEC(sm_perf_block *) blocks;
    SM_VEC(sm_perf_maps *) maps;
} sm_perf_batch;

#endif
