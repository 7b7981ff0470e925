/* The kernel's records in order of time. Each CPU has a buffer, and perf writes these out in turn, or each to
 * a file of its own. */
#ifndef SM_READ_FORMATS_PERF_DATA_TIME_ORDER_H
#define SM_READ_FORMATS_PERF_DATA_TIME_ORDER_H

#include "read/formats/perf/data/header.h"
#include "read/formats/perf/data/records.h"

/* A record that has all the fields of its event. Whoever has it is one of the users of its block. */
typedef struct sm_perf_timed {
    int64_t ns; /* 0 if it has no time */
    const char *record;
    sm_perf_block *block;
    const sm_perf_attr *attr; /* NULL for a late build id */
} sm_perf_timed;

typedef struct sm_perf_source {
    sm_perf_records records;
    bool is_of_one_cpu, has_rounds;
    int64_t newest_ns, round_ns; /* so far, and when the last round ended */
    int64_t safe_ns;             /* no later record of it is older */
    uint64_t round_bytes;
    uint64_t bad_records, first_bad_offset;
} sm_perf_source;

/* Set the first three, and zero the rest. */
typedef struct sm_perf_order {
    sm_perf_header *header;
    sm_perf_source *sources;
    size_t source_count;

    SM_VEC(sm_perf_timed) queue;
    size_t taken, ready; /* positions in that */
    bool has_ended;

    /* perf tells of a loss when it happens, and newer versions once more at the end. */
    uint64_t lost_records, lost_samples;
    uint64_t hardware_traces, deferred_chains;
} sm_perf_order;

/* For sm_perf_order_next(). */
sm_status sm_perf_order_fill(sm_perf_order *order, sm_error *error);

/* `*next` is NULL at the end, and otherwise lives until the next call. */
static inline sm_status sm_perf_order_next(sm_perf_order *order, const sm_perf_timed **next, sm_error *error)
{
    if (order->taken == order->ready)
        SM_TRY(sm_perf_order_fill(order, error));
    *next = order->taken < order->ready ? &order->queue.at[order->taken++] : NULL;
    return SM_OK;
}

static inline void sm_perf_order_fini(sm_perf_order *order)
{
    SM_VEC_FINI(&order->queue);
}

#endif
