/* A shard is a sink for one thread. It has dictionaries of its own, so parsing, hashing names and finding
 * stacks all run in parallel. It only logs the samples and the damage that it is told of.
 *
 * Merging plays the log to the real sink, and batches are merged in file order. So the sink sees what it
 * would on one thread, and no answer, id or message depends on threads or on where batches end. A stack is
 * copied when a shard first uses it; after that, a sample costs the merge two look-ups. */
#ifndef SM_READ_SHARD_H
#define SM_READ_SHARD_H

#include "read/sink_frames.h"
#include "read/sink_samples.h"

/* A zeroed shard is ready to begin. It must not move. */
typedef struct sm_shard {
    sm_sink sink;
    sm_sink_log log;
    sm_status status; /* of the batch; a failure waits for its turn, like damage */
    sm_error error;
    sm_importer importer;
    sm_u32_vec stacks;   /* by row: the real one, or 0 */
    sm_u32_vec numbered; /* the real ones of those from sm_sink_new_stack() */
} sm_shard;

/* Begins a batch, on any thread. `*is_new` says that ids from earlier batches no longer hold. */
sm_status sm_shard_begin(sm_shard *shard, const sm_sink *sink, bool *is_new);

/* Adds `first_place` to the shard's places. `route` may be NULL. */
sm_status sm_shard_merge(sm_shard *shard, sm_sink *sink, uint64_t first_place, sm_route_sample *route,
                         void *context);

void sm_shard_fini(sm_shard *shard);

#endif
