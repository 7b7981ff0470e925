/* The filter language: C's operators over the columns of an event table, compiled once and run by column.
 * docs/reference/events.md describes it. */
#ifndef SM_FILTER_FILTER_H
#define SM_FILTER_FILTER_H

#include "filter/field.h"

typedef struct sm_filter sm_filter;

typedef enum sm_filter_names {
    SM_NAMES_MUST_EXIST,
    SM_NAMES_MAY_BE_LABELS /* an unknown name is a label that no row has yet */
} sm_filter_names;

/* An error is SM_ERR_ARGUMENT, and its message shows where it is. Borrows all its arguments. */
sm_status sm_filter_new(const sm_profile *profile, const sm_events *table, sm_slice text,
                        sm_filter_names names, sm_filter **filter, sm_error *error);
void sm_filter_free(sm_filter *filter);

/* Checks what can be checked without a profile. */
sm_status sm_filter_check_syntax(sm_slice text, sm_error *error);

bool sm_filter_uses(const sm_filter *filter, uint32_t column);

/* Sets `kept` to those that match of `rows`, or if that is NULL of the first `count`. `table` has the columns
 * that the filter was made for; it and the dictionaries may have grown. For one thread at a time. */
sm_status sm_filter_run(sm_filter *filter, const sm_events *table, const uint32_t *rows, uint32_t count,
                        unsigned threads, sm_u32_vec *kept, sm_error *error);

#endif
