/* The growth of every function and call, and how much of it no culprit explains yet. */
#ifndef SM_ANALYSIS_DIFF_GROWTH_H
#define SM_ANALYSIS_DIFF_GROWTH_H

#include "analysis/diff/noise.h"

typedef struct sm_growth_item {
    sm_change of[SM_FIGURES];
    bool is_absent[SM_SIDES];
    double open_self, open_total; /* growth that is not explained; never negative */
    /* Of functions, while an explanation spreads through edge data. */
    double arrived, leaving, outlets;
} sm_growth_item;

typedef struct sm_growth {
    const sm_noise *noise;
    const sm_costs *costs;
    sm_growth_item *items;
    /* With stacks, once something is explained. */
    bool *is_open;           /* by stack */
    sm_cost *rest[SM_SIDES]; /* by item: the sums of those that are open */
} sm_growth;

/* Call sm_growth_fini() whether or not this succeeds. */
sm_status sm_growth_init(sm_growth *growth, const sm_noise *noise);
void sm_growth_fini(sm_growth *growth);

/* By how much a function is called more; 1 if it is not, or if calls are not counted. */
static inline double sm_growth_call_ratio(const sm_growth_item *function)
{
    const sm_change *calls = &function->of[SM_CALLS];
    return calls->before > 0 && calls->after > calls->before ? calls->after / calls->before : 1;
}

/* A slow-down shows in all that leads to it and in all that it calls. This takes the open growth of an item's
 * self or total cost out of those too. `*explained` is what that comes to in the means. */
sm_status sm_growth_explain(sm_growth *growth, uint32_t item, sm_figure figure, double *explained);

#endif
