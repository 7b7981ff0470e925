/* Finding the runs that `--run` names, by the first digits of their ids or aliases. */
#ifndef SM_LOAD_RUN_SEARCH_H
#define SM_LOAD_RUN_SEARCH_H

#include <pthread.h>

#include "store/extras.h"

/* A zeroed search is for nothing. It must not move. */
typedef struct sm_run_search {
    SM_VEC(struct sm_sought_run) sought;
    pthread_mutex_t lock;
} sm_run_search;

/* Borrows the words. Call sm_run_search_fini() whether or not this succeeds. */
sm_status sm_run_search_init(sm_run_search *search, const sm_words *ids, sm_error *error);
void sm_run_search_fini(sm_run_search *search);

/* Marks, by run, those that are not sought. `stored` is NULL for files. Any thread may call this. */
void sm_run_search_mark_others(sm_run_search *search, const sm_profile *profile,
                               const sm_extras_index *stored, bool *is_dropped);
/* After all the runs have been seen: fails unless each word named exactly one run, or one alias. */
sm_status sm_run_search_check(const sm_run_search *search, sm_error *error);

/* A run that several inputs hold counts once on each side. */
sm_status sm_profile_drop_repeated_runs(sm_profile *profile);

#endif
