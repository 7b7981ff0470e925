/* A flame chart's spans, chosen for a window and a width in pixels. */
#ifndef SM_VIEWER_EVENT_CHART_H
#define SM_VIEWER_EVENT_CHART_H

#include "analysis/timeline.h"
#include "viewer/api.h"

/* Positions are stored values of the metric, and the reply's are those times `scale`. */
typedef struct sm_chart {
    sm_timeline timeline;
    bool by_clock; /* the reply's positions are ns; otherwise costs are laid end to end, in order */
    double scale;
    int64_t start, end, extent; /* the window and the end of the whole, as in the reply */
} sm_chart;

/* Does the work of sm_timeline_add() faster, or adds nothing and returns SM_ERR_NOT_FOUND. */
sm_status sm_chart_skim(sm_chart *chart, const sm_rowset *view, sm_metric_id metric,
                        const sm_timeline_options *options);

/* Leaves out hidden functions, and as many of the narrowest spans as the size of a reply demands. */
sm_status sm_chart_reply(sm_request *request, sm_chart *chart);

#endif
