/* Comparing two ranges of a profile's runs: what changed, whether it is more than noise, and where it began.
 */
#ifndef SM_ANALYSIS_DIFF_DIFF_H
#define SM_ANALYSIS_DIFF_DIFF_H

#include "analysis/diff/culprits.h"

typedef struct sm_diff_options {
    sm_run_range sides[SM_SIDES];
    bool normalize; /* scale each run's costs, but not its calls, to the later side's whole */
    /* NULL, or by run from 0: how many profiles it is the sum of. It then counts as their mean. */
    const int64_t *run_sizes;
} sm_diff_options;

/* What a side's sums are divided by, for its mean. */
int64_t sm_diff_side_size(const sm_diff_options *options, sm_side side);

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
    sm_runs runs;
    int64_t profiles[SM_SIDES]; /* more than the runs, if those are means */
    sm_diff_item *items;        /* numbered as in `runs`; item 0 is the whole */
    sm_measure measure;         /* for the medians of costs */
    int64_t calls_divisor;      /* for those of calls; 0 if the profile does not count them */
    sm_medians whole;           /* never normalised */
    sm_verdict verdict;         /* on the whole */
    double sure_growth;         /* how much of the whole's growth, as a share, can be believed */
    sm_culprits culprits;
} sm_diff;

/* Borrows from the profile, which must keep its runs apart. Call sm_diff_fini() whether or not this succeeds.
 */
sm_status sm_diff_build(sm_diff *diff, const sm_profile *profile, sm_metric_id metric,
                        const sm_diff_options *options, sm_error *error);
void sm_diff_fini(sm_diff *diff);

/* Whether the whole grew by more than `percent` of the earlier side and, given several runs a side, by
 * more than their noise explains. `percent` is not negative. */
bool sm_diff_exceeds(const sm_diff *diff, sm_decimal percent);

static inline int64_t sm_medians_delta(sm_medians medians)
{
    return medians.after - medians.before;
}

#endif
