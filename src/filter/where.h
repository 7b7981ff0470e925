/* Applying a filter to a profile. Its sums are made again from the events that match. An input without events
 * is filtered by its rows of sums, as if they were a table named "sums".
 *
 * A condition on the labels that all of a run's samples share, or on its source, chooses runs: one that fails
 * it is no run of 0, but no run at all. Conditions are what && joins. */
#ifndef SM_FILTER_WHERE_H
#define SM_FILTER_WHERE_H

#include "filter/filter.h"

/* Set the first group of fields, and zero the rest. */
typedef struct sm_where {
    const char *text;
    bool keeps_labels, keeps_runs, keeps_events; /* of the result */
    unsigned threads;
    bool runs_are_chosen; /* see sm_where_choose_runs(); each run may since have become the sum of several */

    SM_VEC(struct sm_compiled_where) filters; /* by table */
    sm_u32_vec rows;                          /* that matched */
    sm_sums sums;                             /* of those so far */
} sm_where;

void sm_where_fini(sm_where *where);

/* While a profile is read: sums and forgets the rows that a table has so far. SM_ERR_LIMIT, here and below,
 * has no message. */
sm_status sm_where_drain(sm_where *where, sm_profile *profile, uint32_t table, sm_error *error);
/* Filters all that is left. The profile must have its labels, runs and events, and the labels of its runs. */
sm_status sm_where_apply(sm_where *where, sm_profile *profile, sm_error *error);
/* A part of that: only drops the runs that the filter rejects. */
sm_status sm_where_choose_runs(const char *text, sm_profile *profile, sm_error *error);

/* Of the tables that add to a metric: the first that has the filter's names, or else the first; or NULL.
 * `text` may be NULL. */
const sm_events *sm_where_find_table(const sm_profile *profile, sm_metric_id metric, const char *text);

/* To those three, a name that one input lacks is only an unknown value. This checks all names against what
 * was read: against `table`, or if that is NULL against whichever table suits. */
sm_status sm_where_check(sm_profile *profile, const sm_events *table, const char *text, sm_error *error);

/* Whether a filter, taken as one of sums, tests a column that all tables have. `profile` may be NULL. */
bool sm_where_tests(sm_profile *profile, const char *text, uint32_t column);
/* Whether it tests nothing but labels. */
bool sm_where_tests_only_labels(sm_profile *profile, const char *text);
/* Whether it tests only stacks, and labels that the profile has, so that sums answer it as events would.
 * `sums` is the table of that name. */
bool sm_where_suits_sums(const sm_profile *profile, const sm_events *sums, const char *text);

/* The columns of "sums", without rows, for the caller to free. `with_metrics` adds the metrics. */
sm_status sm_sums_table_init(sm_events *table, sm_profile *profile, bool with_metrics);

/* Sets `kept` to the rows of a part that match. The filter was made for `table`, which is that of "sums". */
sm_status sm_filter_sums(sm_filter *filter, const sm_events *table, const sm_profile *profile, sm_part part,
                         unsigned threads, sm_u32_vec *kept, sm_error *error);

#endif
