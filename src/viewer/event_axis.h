/* The time axis that the views of events share, and its division into buckets. */
#ifndef SM_VIEWER_EVENT_AXIS_H
#define SM_VIEWER_EVENT_AXIS_H

#include "viewer/api.h"

enum { SM_AXIS_MAX_BUCKETS = 16384, SM_AXIS_BLOCK_ROWS = 1024 };

/* Bucket i has the times from start + i * step up to the next, so its edges are whole and can be selected. */
typedef struct sm_axis {
    int64_t start_ns, end_ns, step_ns;
    size_t buckets;
} sm_axis;

/* Just after the last event or call ends; 0 if no event has a time. */
int64_t sm_axis_end(const sm_profile *profile);

/* Divides the whole time, or the scope's part of it, into at most the parameter `buckets`. */
sm_status sm_axis_read(sm_request *request, bool obeys_range, sm_axis *axis);

/* `"start":...,"end":...,"step":...`, without braces. */
void sm_axis_reply(sm_buffer *reply, const sm_axis *axis);

/* For a time on the axis. */
static inline size_t sm_axis_bucket(const sm_axis *axis, int64_t ts)
{
    return (size_t)((ts - axis->start_ns) / axis->step_ns);
}

static inline size_t sm_axis_block(size_t first, size_t end)
{
    return end - first < SM_AXIS_BLOCK_ROWS ? end - first : SM_AXIS_BLOCK_ROWS;
}

#endif
