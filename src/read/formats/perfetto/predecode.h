/* Decoding plain samples ahead of the reader, on any thread (benchmark: top-perfetto).
 *
 * A chunk starts anywhere, so where its packets start is a guess. The reader takes a find only when it
 * arrives at that very offset itself, and reads all else in the usual way: a wrong guess costs only time. */
#ifndef SM_READ_FORMATS_PERFETTO_PREDECODE_H
#define SM_READ_FORMATS_PERFETTO_PREDECODE_H

#include "base/slice.h"
#include "base/vec.h"

/* A packet with a time and a sound PerfSample, that changes nothing in its sequence. */
typedef struct sm_perfetto_plain_sample {
    uint64_t timestamp;
    uint32_t offset; /* in the chunk */
    uint32_t sequence_id, clock, callstack_id, pid, tid, cpu;
    uint8_t size; /* with its tag and length */
    uint8_t flags;
} sm_perfetto_plain_sample;

/* Zeroed, it is ready. */
typedef struct sm_perfetto_predecode {
    sm_slice bytes;
    SM_VEC(sm_perfetto_plain_sample) finds; /* in order, without overlaps */
} sm_perfetto_predecode;

/* `bytes` is followed by SM_SCAN_PAD readable bytes. */
sm_status sm_perfetto_predecode_chunk(sm_perfetto_predecode *predecode, sm_slice bytes);

#endif
