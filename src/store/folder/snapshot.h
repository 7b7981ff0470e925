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

/* Both functions get only the shots in which a profile passes. Few are in memory at a time. */
typedef struct sm_snapshot_walk {
    const sm_store_filter *filter;
    const sm_kind *kind; /* NULL for all */
    unsigned threads;    /* 0: one for each core */
    void *context;
    sm_status (*prepare)(const void *context, sm_shot *shot, sm_error *error); /* in parallel; may be NULL */
    sm_status (*visit)(void *context, sm_shot *shot, sm_error *error);         /* one at a time, in order */
    const char *segment; /* if not NULL, the path of the only one to visit */
} sm_snapshot_walk;

sm_status sm_snapshot_walk_run(const sm_snapshot_walk *walk, const sm_store *store, sm_error *error);

#endif
