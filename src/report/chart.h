/* A flame chart: stacks in order of time, with a track for each thread, for a window and a width in pixels.
 *
 * A metric of time is placed by the clock, and the query's range is its window, so that calls which began
 * before it are seen. Any other is laid end to end; the range then chooses its events. */
#ifndef SM_REPORT_CHART_H
#define SM_REPORT_CHART_H

#include "analysis/timeline.h"
#include "report/query.h"

/* Set the first group of fields, and zero the rest. */
typedef struct sm_chart {
    int64_t width_px;
    int64_t start, end; /* the window, unless it is by the clock; they are cut to the whole */
    size_t max_tracks, max_spans;
    uint32_t max_depth;

    sm_timeline timeline; /* in the metric's stored values. The caller frees it, whatever the status */
    bool by_clock;
    double scale;   /* from those to the window's, which by the clock are ns */
    int64_t extent; /* the end of the whole */
    int64_t total;
    size_t tracks_left_out;
    bool is_thinned; /* the narrowest or deepest spans are left out */
} sm_chart;

/* The query must have its events. */
sm_status sm_report_chart(sm_chart *chart, sm_query *query);

#endif
