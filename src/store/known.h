/* Which profiles of a batch a store has already. The store shows those of its own that might be among them,
 * and this decides. A profile is there if the store has
 *
 * - its id;
 * - the id that the first release gave it, at the time that that release gave it;
 * - its equal from a shorter state of the same file, for runs that have only their file's time; or
 * - the same run of the sampler from before its first parts were deleted, if that began within a day. */
#ifndef SM_STORE_KNOWN_H
#define SM_STORE_KNOWN_H

#include "store/batch.h"

typedef struct sm_known_link {
    uint32_t position; /* in the batch */
    uint32_t next;     /* from 1, or 0 at the end */
} sm_known_link;

typedef struct sm_known {
    sm_batch *batch;
    int64_t since_s, until_s; /* since <= time < until holds for every profile that matters */
    SM_DICT(uint64_t) keys;   /* and sm_run_id_timeless() of its id is among these */

    /* By key, a list of the profiles that it may be of. */
    sm_u32_vec first_link;
    SM_VEC(sm_known_link) links;
    SM_VEC(bool) has_earlier; /* by profile: its equal was pushed while its file existed */
} sm_known;

/* Call sm_known_fini() whether or not this succeeds. */
sm_status sm_known_init(sm_known *known, sm_batch *batch);
void sm_known_fini(sm_known *known);

/* The store has this profile in the batch's service. */
void sm_known_note(sm_known *known, sm_run_id id, int64_t time_ns);
/* Once all are noted: sets each `was_known`. */
void sm_known_settle(sm_known *known);

#endif
