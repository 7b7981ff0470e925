/* How much detail loading needs: lines, labels, runs and events each cost time and memory. */
#ifndef SM_LOAD_DETAIL_H
#define SM_LOAD_DETAIL_H

#include "load/file_choice.h"

typedef struct sm_load_detail {
    sm_read_options read;      /* with all that the transforms need too */
    bool filters_later;        /* `where` waits until all is read */
    sm_unfair_runs unfair;     /* what becomes of them while files are read */
    SM_VEC(sm_slice) run_keys; /* which `read` borrows; the caller frees them */
} sm_load_detail;

/* `read` comes as the options have it, and is widened. A store has no inputs to count. */
sm_status sm_load_detail_choose(sm_load_detail *detail, const sm_load_options *options, size_t input_count,
                                bool can_reload, sm_error *error);

/* Fails if an option was given that cannot go with single events. */
sm_status sm_load_check_events_fit(const sm_load_options *options, sm_error *error);

bool sm_load_wants_peak(const sm_load_options *options);
bool sm_load_wants_fair_runs(const sm_load_options *options);
/* Whether the totals of runs depend on their stacks, or something else will look at those. */
bool sm_load_looks_at_frames(const sm_load_options *options);
/* Whether a run becomes another than the one that was read, so that it cannot keep that one's id. */
bool sm_load_changes_runs(const sm_load_options *options);

#endif
