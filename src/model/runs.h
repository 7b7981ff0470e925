/* Runs: joining, sorting and dropping them, and their mean. */
#ifndef SM_MODEL_RUNS_H
#define SM_MODEL_RUNS_H

#include "model/profile.h"

/* Makes a profile without events a single run. Several sources stay listed, with no runs of their own, before
 * a new one that stands for their sum. */
sm_status sm_profile_join_runs(sm_profile *profile);

/* Whether the sums say which run they are of. */
bool sm_profile_keeps_runs(const sm_profile *profile);

sm_status sm_profile_set_run_size(sm_profile *profile, uint32_t number, int64_t size);
/* Whether any run counts for other than 1. */
bool sm_profile_has_run_sizes(const sm_profile *profile);
int64_t sm_profile_size_of_runs(const sm_profile *profile, sm_run_range runs);

/* Gives every run its `labels`: those that all its rows with a value share. A run without such a row keeps
 * the ones it has, or else gets those that our sampler notes as properties. The sums must have their labels,
 * and their runs unless there is just one. */
sm_status sm_profile_find_run_labels(sm_profile *profile);

/* Whether a run stands for those that were not recorded. One that was kept for being slow or failed does not:
 * it has the label `kept`, with a value other than `random`. */
bool sm_profile_is_fair_run(const sm_profile *profile, uint32_t run);

/* Leaves only the total of each run, in a sample with the empty stack. */
sm_status sm_profile_total_runs(sm_profile *profile);
/* Gives each run without any sums an empty row with its labels, so that it counts among the runs that have
 * them. */
sm_status sm_profile_show_empty_runs(sm_profile *profile);

/* For sums whose rows were added in any order. */
sm_status sm_profile_sort_runs(sm_profile *profile);

/* Removes the runs that are marked, with their sums and events, and numbers the rest anew. A source that
 * loses all its runs offers no metric any more. */
sm_status sm_profile_drop_runs(sm_profile *profile, const bool *is_dropped);

/* Divides each metric by the runs that have it. */
sm_status sm_profile_take_mean(sm_profile *profile, sm_error *error);

/* Whether a source stands for several inputs that were added up into one run. */
bool sm_source_is_sum(const sm_profile *profile, uint32_t source);

#endif
