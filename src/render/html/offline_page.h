/* The viewer and a profile, as one HTML file that works offline. */
#ifndef SM_RENDER_HTML_OFFLINE_PAGE_H
#define SM_RENDER_HTML_OFFLINE_PAGE_H

#include "io/output.h"
#include "model/metric.h"

/* The file opens on `metric`, and has less detail for the others. Edge data need not be unfolded, and keeps
 * its exact flat figures if it is not. A NULL `title` stands for the name of the input. */
sm_status sm_offline_page_write(const sm_profile *profile, sm_metric_id metric, const char *title,
                                sm_output *output, sm_error *error);

#endif
