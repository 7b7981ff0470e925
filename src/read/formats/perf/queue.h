/* Finished samples on their way into the totals.
 *
 * Samples repeat, so each is looked up whole, which spares a dependent cache miss for each of its frames.
 * They wait here so that many can be looked up at once. Chosen on the perf benchmark. */
#ifndef SM_READ_FORMATS_PERF_QUEUE_H
#define SM_READ_FORMATS_PERF_QUEUE_H

#include "read/common/local_interner.h"
#include "read/formats/perf/frames.h"
#include "read/formats/perf/rows.h"

enum { SM_PERF_QUEUE_SIZE = 128 };

typedef struct sm_perf_sample {
    sm_perf_fields fields;
    sm_string_id comm, event;
} sm_perf_sample;

/* A zeroed queue is empty. */
typedef struct sm_perf_queue {
    sm_perf_frames frames;
    sm_perf_totals totals;
    sm_perf_rows rows;

    sm_perf_sample waiting[SM_PERF_QUEUE_SIZE];
    size_t key_ends[SM_PERF_QUEUE_SIZE];
    size_t count;
    sm_u32_vec keys;        /* for each: all but the sites that tells samples apart, then the sites */
    sm_local_interner seen; /* keys; each means its row of the totals, plus one */
} sm_perf_queue;

/* `sites` are from the leaf up. */
sm_status sm_perf_queue_add(sm_perf_queue *queue, sm_sink *sink, const sm_perf_sample *sample,
                            const sm_u32_vec *sites);
/* Gives all sums and rows to the sink. */
sm_status sm_perf_queue_finish(sm_perf_queue *queue, sm_sink *sink);
void sm_perf_queue_fini(sm_perf_queue *queue);

#endif
