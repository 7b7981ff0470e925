/* The growth of every function and call, and how much of it no culprit explains yet. */
#ifndef SM_ANALYSIS_DIFF_GROWTH_H
#define SM_ANALYSIS_DIFF_GROWTH_H

#include "analysis/diff/noise.h"

typedef struct sm_growth_item {
    sm_change of[SM_FIGURES];
    bool is_absent[SM_SIDES];
    double open_self, open_total; /* growth that is not explained; never negative */
    /* Of functions, while an explanation spreads. */
    double arrived, leaving, outlets;
} sm_growth_item;

typedef struct sm_growth {
    const sm_runs *runs;
    sm_growth_item *items;
} sm_growth;

/* Call sm_growth_fini() whether or not this succeeds. */
sm_status sm_growth_init(sm_growth *growth, const sm_noise *noise);
void sm_growth_fini(sm_growth *growth);

/* A slow-down shows in all that leads to it and in all that it calls. These take it out of both. */
void sm_growth_explain_self(sm_growth *growth, uint32_t function, double amount);
void sm_growth_explain_total(sm_growth *growth, uint32_t item, double amount);

#endif
