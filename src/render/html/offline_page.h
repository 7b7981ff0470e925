/* The viewer as one HTML file, which holds the costliest part of a profile. */
#ifndef SM_RENDER_HTML_OFFLINE_PAGE_H
#define SM_RENDER_HTML_OFFLINE_PAGE_H

#include "io/output.h"
#include "load/dataset.h"

/* The dataset must have been loaded for the viewer. `title` may be NULL. */
sm_status sm_offline_page_write(sm_dataset *dataset, const char *title, sm_output *output,
                                sm_warnings *warnings, sm_error *error);

#endif
