/* Comparing two ranges of runs: what changed, whether it is more than noise, and where it began. */
#ifndef SM_ANALYSIS_DIFF_DIFF_H
#define SM_ANALYSIS_DIFF_DIFF_H

#include "analysis/diff/culprits.h"

typedef struct sm_diff_options {
    sm_run_range sides[SM_SIDES];
    bool normalize;    /* scale each run's costs, but not its calls, to the later side's whole */
    bool is_of_shares; /* the sides measure different things, so their wholes cannot be compared */
} sm_diff_options;

typedef enum sm_verdict { SM_UNTESTED, SM_NOISE, SM_REAL } sm_verdict;

/* The median of each side's runs. The difference of the two cannot overflow. */
typedef struct sm_medians {
    int64_t before, after;
} sm_medians;

typedef struct sm_diff_item {
    sm_medians of[SM_FIGURES];
    sm_verdict verdict; /* of functions: whether self or total changed */
} sm_diff_item;

typedef struct sm_diff {
    sm_diff_options options;
    sm_runs runs;
    int64_t profiles[SM_SIDES]; /* more than the runs, if those are means */
    sm_diff_item *items;        /* numbered as in `runs`; item 0 is the whole */
    sm_measure measure;         /* for the medians of costs */
    sm_measure calls;           /* for those of calls; its divisor is 0 if the profile does not count them */
    sm_medians whole;           /* never normalised */
    sm_verdict verdict;         /* on the whole */
    double sure_growth;         /* how much of the whole's growth, as a share, can be believed */
    sm_culprits culprits;
} sm_diff;

/* Borrows from the profile, which must keep its runs apart. No side may be empty. A run of several profiles
 * counts as their mean. Call sm_diff_fini() whether or not this succeeds. */
sm_status sm_diff_build(sm_diff *diff, const sm_profile *profile, const sm_stack_groups *functions,
                        sm_metric_id metric, const sm_diff_options *options, sm_error *error);
void sm_diff_fini(sm_diff *diff);

/* Whether the whole grew by more than `percent` of the earlier side and, given several runs a side, by
 * more than their noise explains. `percent` is not negative. */
bool sm_diff_exceeds(const sm_diff *diff, sm_decimal percent);

static inline int64_t sm_medians_delta(sm_medians medians)
{
    return medians.after - medians.before;
}

#endif
