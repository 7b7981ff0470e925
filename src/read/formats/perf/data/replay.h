/* Replays the records in order of time, and gives each sample the name and the maps that its thread had. */
#ifndef SM_READ_FORMATS_PERF_DATA_REPLAY_H
#define SM_READ_FORMATS_PERF_DATA_REPLAY_H

#include "read/formats/perf/data/batch.h"

/* Set up the first group, and zero the rest. */
typedef struct sm_perf_replay {
    sm_perf_blocks blocks;
    sm_perf_order order;
    sm_perf_tasks tasks;
    bool starts_at_exec;

    uint64_t batch_number;
    SM_DICT(uint64_t) counter_ids;
    sm_u64_vec counts; /* by row of those: the last that was read */
} sm_perf_replay;

/* Lets go of what the batch had, and fills it with what comes next. */
sm_status sm_perf_replay_fill(sm_perf_replay *replay, sm_perf_batch *batch, bool *is_last, sm_error *error);
void sm_perf_replay_fini(sm_perf_replay *replay);

/* Call it on the thread that fills batches, or after that. */
void sm_perf_batch_fini(sm_perf_batch *batch);

#endif
