/* One thread's slices. A trace is in no order, so they are nested only at its end. */
#ifndef SM_READ_FORMATS_TRACE_EVENT_SLICES_H
#define SM_READ_FORMATS_TRACE_EVENT_SLICES_H

#include "read/sink_events.h"

/* Within this bound on either side of 0, any two times have a difference. */
#define SM_TRACE_MAX_NS (INT64_MAX / 2)

typedef struct sm_trace_slice {
    int64_t start_ns, end_ns;
    sm_frame_id frame; /* none for an E event */
    uint32_t order;    /* in the file */
} sm_trace_slice;

typedef SM_VEC(sm_trace_slice) sm_trace_slice_vec;

/* Zeroed, it is empty. */
typedef struct sm_trace_slices {
    sm_trace_slice_vec whole; /* X events */
    sm_trace_slice_vec marks; /* B and E events */
    int64_t latest_ns;
} sm_trace_slices;

void sm_trace_slices_fini(sm_trace_slices *slices);

/* A mark ends where it starts. Sets the slice's order. */
sm_status sm_trace_slices_add(sm_trace_slices *slices, sm_trace_slice slice, bool is_mark);

/* Adds each slice's self time to `wall`. Events get their thread and labels from `thread`. */
sm_status sm_trace_slices_report(sm_trace_slices *slices, sm_sink *sink, sm_metric_id wall, sm_event thread);

#endif
