/* The values of a speedscope file: units, weights and the nesting of events, as sums and event rows. */
#ifndef SM_READ_FORMATS_SPEEDSCOPE_SUMS_H
#define SM_READ_FORMATS_SPEEDSCOPE_SUMS_H

#include "read/sink_events.h"

/* Nanoseconds, or millionths of any other unit. */
typedef __int128_t sm_speedscope_amount;

typedef struct sm_speedscope_call {
    sm_speedscope_amount start, self;
    sm_stack_id stack;
    uint32_t index; /* of its frame */
} sm_speedscope_call;

/* Set `sink` and zero the rest. */
typedef struct sm_speedscope_sums {
    sm_sink *sink;
    bool has_calls; /* in time; the first of them began at `earliest_ns` */
    int64_t earliest_ns;

    /* Of the current profile. */
    const sm_unit *unit; /* NULL until it is known */
    int shift;           /* the power of ten that gives the metric's unit */
    sm_metric_id metric;
    sm_labels_id labels;
    uint32_t thread_index;
    bool has_begun;
    sm_speedscope_amount now;
    SM_VEC(sm_speedscope_call) open;
    bool has_table[SM_TABLE_CALLS + 1];
    uint32_t table[SM_TABLE_CALLS + 1], cell[SM_TABLE_CALLS + 1]; /* the cell is that of the metric */
} sm_speedscope_sums;

void sm_speedscope_sums_next_profile(sm_speedscope_sums *sums);
sm_status sm_speedscope_sums_unit(sm_speedscope_sums *sums, sm_slice name);

/* These need the unit. Numbers are as written. */
sm_status sm_speedscope_sums_sample(sm_speedscope_sums *sums, sm_stack_id stack, sm_slice weight);
sm_status sm_speedscope_sums_open(sm_speedscope_sums *sums, sm_slice at, uint32_t index, sm_frame_id frame);
sm_status sm_speedscope_sums_close(sm_speedscope_sums *sums, sm_slice at, uint32_t index);

/* Ends whatever is still open at the time of the last event. */
sm_status sm_speedscope_sums_close_all(sm_speedscope_sums *sums);

/* At the end of the input: counts the times of calls from the first. */
sm_status sm_speedscope_sums_finish(sm_speedscope_sums *sums);
void sm_speedscope_sums_fini(sm_speedscope_sums *sums);

#endif
