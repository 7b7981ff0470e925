/* The slices of one thread or asynchronous operation. A trace is in no order, so they are nested only at its
 * end. */
#ifndef SM_READ_FORMATS_TRACE_EVENT_SLICES_H
#define SM_READ_FORMATS_TRACE_EVENT_SLICES_H

#include "read/common/call_tracker.h"

/* Within this bound on either side of 0, any two times have a difference. */
#define SM_TRACE_MAX_NS (INT64_MAX / 2)
/* In place of `end_ns`, for an event that only begins or only ends a slice. */
#define SM_TRACE_BEGIN INT64_MAX
#define SM_TRACE_END INT64_MIN

typedef struct sm_trace_slice {
    int64_t start_ns, end_ns;
    uint32_t frame;  /* an end without one fits any beginning */
    uint32_t thread; /* a position in the `threads` of sm_trace_slices_report() */
} sm_trace_slice;

typedef SM_VEC(sm_trace_slice) sm_trace_slices;

/* By start; ties keep their order. */
sm_status sm_trace_slices_sort(sm_trace_slices *slices);

/* Joins each end with the latest open beginning that it fits. What stays open lasts until `last_ns`. */
sm_status sm_trace_slices_pair(sm_trace_slices *slices, sm_sink *sink, int64_t last_ns);

/* Nests whole slices. Each counts for the thread of the outermost slice around it. */
sm_status sm_trace_slices_report(sm_trace_slices *slices, sm_call_tracker *calls, const sm_event *threads);

#endif
