/* Parallel work for a reader that cuts its input up itself: one of a folder, or of random access.
 *
 *     claim (in order) -> decode (on any thread) -> merge the shard, and join (in order) */
#ifndef SM_READ_COMMON_BATCHES_H
#define SM_READ_COMMON_BATCHES_H

#include "read/sink_samples.h"

typedef struct sm_batches {
    void *context;
    /* A batch starts zeroed, and is used again and again, so it can keep buffers and caches. */
    size_t batch_size;
    /* Chooses the next piece of work. It runs beside `join`, so it must leave the sink alone. */
    sm_status (*claim)(void *context, void *batch, bool *is_last, sm_error *error);
    /* One of these two, or neither. The second reports to a shard (shard.h), whose places are offsets. When a
     * shard starts afresh, so does its batch. */
    sm_status (*decode)(void *context, void *batch, sm_error *error);
    sm_status (*read)(void *context, void *batch, sm_sink *shard);
    sm_status (*join)(void *context, void *batch); /* optional */
    void (*batch_fini)(void *batch);               /* optional */
    sm_route_sample *route; /* optional: takes the samples of a shard, with `context` */
} sm_batches;

sm_status sm_batches_run(const sm_batches *batches, sm_sink *sink);

#endif
