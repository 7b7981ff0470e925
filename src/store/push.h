/* Putting the profiles of files in a store, in batches. Each run of a file is one stored profile. */
#ifndef SM_STORE_PUSH_H
#define SM_STORE_PUSH_H

#include "io/paths.h"
#include "read/options.h"
#include "store/store.h"

typedef struct sm_push {
    sm_store *store;
    const sm_read_options *options; /* for reading; what it keeps is ignored */
    /* The service, or none for each profile's label `service`. Its tests are labels to set. */
    sm_store_filter annotation;
    int64_t time_s; /* of every profile; if negative, its own or else when its file was last changed */

    /* All three are optional, and run on one thread at a time. `input` is a position among the paths. */
    void *context;
    /* Was read, with the damage that `profile` lists. */
    void (*was_read)(void *context, const sm_profile *profile);
    /* Cannot be read or stored. SM_OK goes on without it. Without this function it ends the push. */
    sm_status (*was_refused)(void *context, size_t input, sm_status status, sm_error *reason);
    /* The store has committed all the inputs before `end` that were not refused. */
    sm_status (*was_committed)(void *context, size_t end, sm_error *error);

    uint64_t added, known; /* grow with each committed profile: it was new, or the store had it */
    uint64_t postponed;    /* runs of the sampler that were passed over, since more of them is to come */
    uint64_t skipped;      /* files of a folder that are no profiles */
} sm_push;

/* After a failure some of the profiles may be in the store; pushing them again does no harm. */
sm_status sm_push_run(sm_push *push, const sm_paths *paths, sm_error *error);

#endif
