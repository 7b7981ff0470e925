/* What is compared with what. */
#ifndef SM_ANALYSIS_DIFF_COMPARISON_H
#define SM_ANALYSIS_DIFF_COMPARISON_H

#include "model/profile.h"

typedef struct sm_comparison {
    bool normalize;      /* scale the earlier side's costs, but not its calls, to the later side's whole */
    bool is_of_shares;   /* the sides measure different things, so their wholes cannot be compared */
    bool is_of_slowest;  /* the later side is each page's slowest runs, and the earlier is the rest */
    bool judges_nothing; /* the runs are no fair sample */

    /* The rest is set by sm_batches_make(). */
    sm_run_range sides[SM_SIDES];    /* one run, which divided by its size is the side's mean */
    sm_run_range batches[SM_SIDES];  /* each is another estimate of that mean, from some of the runs */
    int64_t runs[SM_SIDES];          /* that count */
    double effective_runs[SM_SIDES]; /* as many equally weighted ones would give as sure a mean */
    uint32_t pages;                  /* if above 1, the earlier side is weighted to the later's mix of them */
} sm_comparison;

#endif
