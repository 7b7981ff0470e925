/* Walking a file of packets, in chunks that are read in parallel. A packet starts with a 16-bit size and a
 * 16-bit type. Each thread of the program fills blocks of its own, so file order is not time order. */
#ifndef SM_READ_FORMATS_GPROFNG_PACKETS_H
#define SM_READ_FORMATS_GPROFNG_PACKETS_H

#include "read/formats/gprofng/files.h"

typedef struct sm_gprofng_chunk {
    size_t index, slot;
    uint64_t offset; /* of `bytes` in the file */
    sm_buffer bytes;
    sm_u32_vec packets; /* where each starts in `bytes`; all are whole */
} sm_gprofng_chunk;

typedef struct sm_gprofng_walk {
    void *context;
    uint16_t type;       /* of the packets wanted; 0 for all */
    uint32_t least_size; /* shorter ones are damage */
    bool is_repeat;      /* the file's own damage has been counted */
    /* Optional. Runs on any thread, perhaps twice for a chunk, and can only run out of memory. */
    sm_status (*decode)(void *context, const sm_gprofng_chunk *chunk);
    sm_status (*join)(void *context, const sm_gprofng_chunk *chunk); /* in file order */
} sm_gprofng_walk;

extern const sm_damage_kind sm_gprofng_damage_bad_packet;

/* A chunk's `slot` is below sm_pipeline_slots() of the options' threads. */
sm_status sm_gprofng_walk_file(sm_sink *sink, const sm_gprofng_file *file, const sm_gprofng_walk *walk);

#endif
