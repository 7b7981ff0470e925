/* Comparing two sides: what changed, whether it is more than noise, and where it began. */
#ifndef SM_ANALYSIS_DIFF_DIFF_H
#define SM_ANALYSIS_DIFF_DIFF_H

#include "analysis/diff/culprits.h"
#include "analysis/diff/slow_labels.h"

typedef enum sm_verdict { SM_UNTESTED, SM_NOISE, SM_REAL } sm_verdict;

/* The mean of each side's runs. The difference of the two cannot overflow. */
typedef struct sm_means {
    int64_t before, after;
} sm_means;

typedef struct sm_diff_item {
    sm_means of[SM_FIGURES];
    sm_verdict verdict; /* of functions: whether self or total changed */
} sm_diff_item;

typedef struct sm_diff {
    sm_comparison comparison;
    sm_costs costs;
    sm_diff_item *items; /* numbered as in `costs`; item 0 is the whole */
    int64_t scale;       /* means are stored times this */
    sm_measure measure;  /* for the means of costs */
    sm_measure calls;    /* for those of calls; its divisor is 0 if the profile does not count them */
    sm_means whole;      /* never normalised */
    sm_verdict verdict;  /* on the whole */
    double sure_growth;  /* of the whole, as a share of it: what is beyond the noise, or else 0 */
    sm_culprits culprits;
    const sm_slow_labels *slow_labels; /* for the caller to set, if the later side is the slowest runs */
} sm_diff;

/* Takes a profile that sm_batches_make() has prepared, and borrows from it. The diff must not move. Call
 * sm_diff_fini() whether or not this succeeds. */
sm_status sm_diff_build(sm_diff *diff, const sm_profile *profile, const sm_stack_groups *functions,
                        sm_metric_id metric, const sm_comparison *comparison, unsigned threads,
                        sm_error *error);
void sm_diff_fini(sm_diff *diff);

/* Whether the mean of the whole grew by more than `percent`, which is not negative. */
bool sm_diff_total_exceeds(const sm_diff *diff, sm_decimal percent);
/* The gate: the same, but given several runs a side it asks of the sure growth. */
bool sm_diff_exceeds(const sm_diff *diff, sm_decimal percent);

static inline int64_t sm_means_delta(sm_means means)
{
    return means.after - means.before;
}

#endif
