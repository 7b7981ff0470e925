/* Choosing among the runs of files as each is read, so that those not chosen cost no memory. */
#ifndef SM_LOAD_FILE_CHOICE_H
#define SM_LOAD_FILE_CHOICE_H

#include <stdatomic.h>

#include "io/paths.h"
#include "load/options.h"
#include "load/run_search.h"

typedef enum sm_unfair_runs {
    SM_KEEP_UNFAIR,
    SM_DROP_UNFAIR,
    SM_DROP_UNFAIR_BESIDE_FAIR /* only from a file that has a fair one */
} sm_unfair_runs;

/* It must not move. */
typedef struct sm_file_choice {
    const sm_store_choice *words;
    sm_store_filter filters[SM_SIDES]; /* a path's `operand` is its side, if the words have sides */
    sm_run_search search;
    sm_unfair_runs unfair;

    _Atomic uint64_t chosen[SM_SIDES], dropped_as_unfair;
} sm_file_choice;

/* Asks for as much more in `of_runs` as the options' choice needs. Call sm_file_choice_fini() whether or not
 * this succeeds. */
sm_status sm_file_choice_init(sm_file_choice *choice, const sm_load_options *options, sm_unfair_runs unfair,
                              sm_run_options *of_runs, sm_error *error);
/* After reading: fails if an id, a label or a time led to no run. */
sm_status sm_file_choice_check(const sm_file_choice *choice, sm_error *error);
void sm_file_choice_fini(sm_file_choice *choice);

#endif
