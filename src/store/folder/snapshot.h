/* The segments that a question is about, as they were at one moment, with their indexes read. */
#ifndef SM_STORE_FOLDER_SNAPSHOT_H
#define SM_STORE_FOLDER_SNAPSHOT_H

#include "store/folder/segment.h"

typedef struct sm_shot {
    sm_segment segment;
    bool *set_passes; /* by label set of the segment's profile, as far as `set_count` */
    uint32_t set_count;
    sm_u32_vec passing; /* positions of the profiles that pass the filter */
} sm_shot;

typedef SM_VEC(sm_shot) sm_snapshot;

/* `kind` may be NULL for all. Call sm_snapshot_fini() whether or not this succeeds. */
sm_status sm_snapshot_take(sm_snapshot *snapshot, const sm_store *store, const sm_store_filter *filter,
                           const sm_kind *kind, sm_error *error);
void sm_snapshot_fini(sm_snapshot *snapshot);

#endif
