/* One metric of a profile as JSON of bounded size, for the offline viewer. web/offline/data.ts has the shape.
 */
#ifndef SM_RENDER_HTML_OFFLINE_DATA_H
#define SM_RENDER_HTML_OFFLINE_DATA_H

#include "model/metric.h"

/* What the metrics of one file share. Set `profile` and zero the rest. */
typedef struct sm_offline_data {
    const sm_profile *profile;
    sm_buffer json;
    sm_pool strings;                 /* the JSON has rows of this in place of text */
    sm_u32_vec group_of;             /* by string: the row of a function's module or class; may end early */
    size_t frames, functions, edges; /* how many of each the last metric left out */
} sm_offline_data;

/* Appends an object with at most `limit` frames, as many edges, and half as many functions: the costliest. */
sm_status sm_offline_data_add(sm_offline_data *data, sm_metric_id metric, size_t limit);
void sm_offline_data_fini(sm_offline_data *data);

#endif
