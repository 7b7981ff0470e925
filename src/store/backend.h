/* What each sort of store provides. Everything that can be the same for both is outside it. */
#ifndef SM_STORE_BACKEND_H
#define SM_STORE_BACKEND_H

#include "store/kind.h"
#include "store/store.h"

typedef struct sm_summing {
    const sm_store_filter *filter;
    const sm_kind *kind;
    bool lines, addresses; /* what frames keep; see sm_frame_keep() */
    bool labels;           /* keep label sets apart */
    sm_slice label_key;    /* with `labels`: keep only the labels of this key; all if it is empty */
    /* 0: add everything up under run 0. Otherwise put the profiles in order of time_ns, id.high and id.low,
     * and the one at position i, from 0, in run 1 + i * runs / kind->profiles, or in the last if that is
     * beyond it. */
    uint32_t runs;
    unsigned threads;

    /* Results. The profile comes as a description of the kind, and rows can be added in any order. */
    sm_profile *profile;
    uint64_t *run_sizes; /* how many profiles went into each run; it comes as `runs` + 1 zeroes */
} sm_summing;

/* The profiles that began within one step. */
typedef struct sm_point {
    int64_t start_s; /* a multiple of the step */
    uint64_t profiles;
    __int128_t total;
} sm_point;

typedef SM_VEC(sm_point) sm_points;

/* Those that store.h does not describe count each profile once, however often it was put. */
typedef struct sm_backend {
    size_t state_size;
    /* The store has its backend and zeroed state. Sets its name. `close` is called whether or not this
     * succeeds. */
    sm_status (*open)(sm_store *store, const char *location, sm_store_use use, const char *cluster,
                      sm_error *error);
    void (*close)(sm_store *store); /* may be NULL */
    sm_status (*put)(sm_store *store, sm_batch *batch, sm_error *error);
    sm_status (*drop)(sm_store *store, sm_slice service, int64_t before_s, uint64_t *dropped,
                      sm_error *error);

    /* These four append in any order. */
    sm_status (*services)(sm_store *store, const sm_store_filter *filter, sm_profile_counts *services,
                          sm_error *error);
    sm_status (*labels)(sm_store *store, const sm_store_filter *filter, sm_profile_counts *labels,
                        sm_error *error);
    sm_status (*kinds)(sm_store *store, const sm_store_filter *filter, sm_kinds *kinds, sm_error *error);
    /* Points with one start add up. */
    sm_status (*points)(sm_store *store, const sm_store_filter *filter, const sm_kind *kind,
                        sm_metric_id metric, int64_t step_s, sm_points *points, sm_error *error);

    /* SM_ERR_LIMIT, for sums beyond 64 bits, needs no message. */
    sm_status (*sum)(sm_store *store, sm_summing *summing, sm_error *error);
} sm_backend;

struct sm_store {
    const sm_backend *backend;
    void *state;
    sm_buffer name;
    sm_error remaining; /* see sm_store_remaining() */
};

/* The most common kind comes first. Each one's source is named for messages. */
sm_status sm_store_kinds(sm_store *store, const sm_store_filter *filter, sm_kinds *kinds, sm_error *error);

extern const sm_backend sm_backend_folder, sm_backend_clickhouse;

#endif
