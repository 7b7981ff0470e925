/* Which runs of a store or of files to load, in the words that the command line and the viewer both take. */
#ifndef SM_LOAD_STORE_CHOICE_H
#define SM_LOAD_STORE_CHOICE_H

#include "store/filter.h"

/* All is borrowed. What was not given is NULL. */
typedef struct sm_store_choice {
    const char *location; /* NULL if files are read instead */
    const char *service, *since, *until;
    const char *sides[SM_SIDES]; /* of a comparison: how each narrows the rest, as in "version=2" */
    sm_words labels;
    int64_t now_s; /* one moment for all ages, so that 4h..2h and 2h.. leave no gap */
} sm_store_choice;

/* What the choice has in common, or with a `side` below SM_SIDES that side. Call sm_store_filter_fini()
 * whether or not this succeeds. */
sm_status sm_store_choice_filter(const sm_store_choice *choice, sm_side side, sm_store_filter *filter,
                                 sm_error *error);

/* Finds any error in the words. */
sm_status sm_store_choice_check(const sm_store_choice *choice, sm_error *error);

/* Reads the time that the option of this name gives. For a `text` of NULL it leaves `*time_s` as it is. */
sm_status sm_store_choice_time(const sm_store_choice *choice, const char *option, const char *text,
                               int64_t *time_s, sm_error *error);

#endif
