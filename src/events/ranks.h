/* Cells as signed numbers that order and group as their meanings do. */
#ifndef SM_EVENTS_RANKS_H
#define SM_EVENTS_RANKS_H

#include "filter/field.h"

typedef struct sm_ranks {
    sm_type type;
    int64_t *of_id; /* for text: equal texts have one rank, and an unknown one has SM_NULL */
} sm_ranks;

/* Text orders bytewise, stacks frame by frame, enums as they are declared, and a label's numbers before its
 * texts. Call sm_ranks_fini() whether or not this succeeds. */
sm_status sm_ranks_init(sm_ranks *ranks, const sm_profile *profile, const sm_event_column *column,
                        const sm_field *field);
void sm_ranks_fini(sm_ranks *ranks);

/* Replaces cells with their ranks. For integers and doubles, doing it again gives the cells back. */
void sm_ranks_apply(const sm_ranks *ranks, int64_t *values, size_t count);

#endif
