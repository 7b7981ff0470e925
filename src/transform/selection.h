/* A selection: some of a frozen profile's sums, as a profile that borrows all that it does not change.
 *
 * It interns nothing, so it is cheap, and many threads can select from one profile at once. Functions keep
 * their ids. But hiding frames can leave equal stacks in several rows, which analyses add up. */
#ifndef SM_TRANSFORM_SELECTION_H
#define SM_TRANSFORM_SELECTION_H

#include "events/time_range.h"
#include "transform/frame_filter.h"

typedef struct sm_selection {
    sm_profile profile;
    const sm_profile *whole; /* what it is selected from, which may be another selection */
    uint32_t *shown;         /* NULL unless frames are hidden; then by stack, what is left of it */
    bool *counted;           /* NULL unless stacks are dropped; then by stack, whether it counts */
} sm_selection;

/* It starts as all of `whole`. Each function below narrows it, and leaves the event tables as they are. */
void sm_selection_init(sm_selection *selection, const sm_profile *whole);
void sm_selection_fini(sm_selection *selection);

/* Keeps these rows of a part. They ascend, and NULL is the first `count`. */
sm_status sm_selection_keep_rows(sm_selection *selection, sm_part part, const uint32_t *rows, uint32_t count);
/* Keeps the samples whose stack is marked. */
sm_status sm_selection_keep_stacks(sm_selection *selection, const bool *stacks, sm_run_range runs);

/* Replaces the sums with those of some events, by stack alone. Only the listed metrics get values.
 * SM_ERR_LIMIT, without a message, on an overflow. */
sm_status sm_selection_sum_events(sm_selection *selection, const sm_stretches *events, size_t count,
                                  const sm_u32_vec *metrics, unsigned threads);

/* Stacks are estimated from the sum of all call graphs, whatever else was kept apart, unless the question is
 * about labels or runs. So the estimate is the same for every way of asking. */
typedef struct sm_estimating {
    sm_metric_id metric;
    bool by_label, by_run;
} sm_estimating;

/* As sm_profile_estimate_stacks(). */
sm_status sm_selection_estimate_stacks(sm_selection *selection, sm_estimating how);

/* Whether edge data must be turned into stacks before the filter is applied. */
static inline bool sm_selection_needs_stacks(const sm_frame_filter *filter)
{
    return filter->has_focus ? filter->is_focus_found : filter->ignores || sm_frame_filter_hides(filter);
}

/* A hidden frame's calls do not go to its caller with its cost, unless they are the metric. */
sm_status sm_selection_filter_frames(sm_selection *selection, const sm_frame_filter *filter,
                                     sm_estimating how);
/* Only hides, and leaves the sums alone: for showing events, whose stack ids stay valid. */
sm_status sm_selection_hide_frames(sm_selection *selection, const sm_frame_filter *filter);

/* Applies a filter to both sums and events, and makes a profile of the result. On failure `*copy` is NULL. */
sm_status sm_profile_filter_frames(const sm_profile *profile, const sm_frame_filter *filter,
                                   sm_estimating how, sm_profile **copy);

/* Passes on the filter's warnings, and says if it has left nothing of `whole`. */
void sm_selection_warn(const sm_profile *whole, const sm_profile *selected, const sm_frame_filter *filter,
                       sm_warnings *warnings);

#endif
