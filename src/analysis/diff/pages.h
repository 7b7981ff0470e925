/* Which page each run is of: the route of its label `path`. Comparisons are made within a page. */
#ifndef SM_ANALYSIS_DIFF_PAGES_H
#define SM_ANALYSIS_DIFF_PAGES_H

#include "model/profile.h"

#define SM_PAGE_LABEL "path"

/* Pages are numbered from 0 in order of their first runs. The runs without the label are one page. */
typedef struct sm_pages {
    sm_u32_vec of_run; /* from 1 */
    sm_pool routes;    /* by page */
} sm_pages;

/* The runs must have their labels. Call sm_pages_fini() whether or not this succeeds. */
sm_status sm_pages_find(sm_pages *pages, const sm_profile *profile);
void sm_pages_fini(sm_pages *pages);

#endif
