/* Profiles on their way into a store: all of one service and one kind, as the runs of one sm_profile. */
#ifndef SM_STORE_BATCH_H
#define SM_STORE_BATCH_H

#include "model/content_ids.h"
#include "model/identity.h"
#include "store/extras.h"
#include "store/times.h"

/* The file that a profile is being pushed from. */
typedef struct sm_stored_file {
    bool may_have_grown; /* it has several runs, and this one has only the file's time, which appending
                            changes */
    int64_t made_ns;     /* or 0 */
    sm_run_id last_run;
    bool lacks_start; /* the run's first parts are missing, and may have been there for an earlier push */
} sm_stored_file;

typedef struct sm_stored {
    sm_run_id id;
    int64_t time_ns;         /* when it began */
    bool was_known;          /* set by sm_store_put() */
    sm_row_range label_sets; /* in the batch's `label_sets`; at least one, even if it has no values */
    sm_row_range namesakes;  /* in the batch's `namesakes` */
    sm_extras extras;
    /* These are not stored, and may be zeroed; see known.h. */
    sm_former_id former;
    sm_stored_file file;
} sm_stored;

static inline int64_t sm_stored_time_s(const sm_stored *stored)
{
    return stored->time_ns / SM_NS_PER_S;
}

typedef struct sm_batch {
    sm_slice service;                /* belongs to `profile` */
    uint64_t kind;                   /* sm_kind_id() of `profile` */
    sm_profile *profile;             /* one source; its metrics are the kind's; run n is stored.at[n - 1] */
    SM_VEC(sm_stored) stored;        /* no id repeats */
    SM_VEC(sm_labels_id) label_sets; /* every row of a run has one of its profile's */
    sm_i64_vec totals;               /* by position in `label_sets`, then by metric: the whole cost */
    sm_u64_vec namesakes; /* sm_hash_bytes() of each name that several functions of the profile share */
    sm_access access;     /* the strictest of all that went in */
    /* Of the profiles that were copied in. Any others borrow their event files. */
    sm_arena event_files;
    size_t event_bytes;
} sm_batch;

/* An empty batch of the same kind as `like`. Call sm_batch_fini() whether or not this succeeds. */
sm_status sm_batch_init(sm_batch *batch, sm_slice service, const sm_profile *like);
void sm_batch_fini(sm_batch *batch);

/* Whether the sums of both, which are of one kind, fit in 64 bits. */
bool sm_batch_has_room(const sm_batch *batch, const sm_batch *other);
/* Appends the profiles of a time range, but for those that have `was_known`. */
sm_status sm_batch_copy(sm_batch *to, const sm_batch *from, int64_t since_s, int64_t until_s);

#endif
