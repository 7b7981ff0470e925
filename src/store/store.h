/* A store keeps the sums of many profiles, and the events of some, by service, time and label. It is a folder
 * or a ClickHouse database; docs/formats/store-formats.md specifies both. One thread at a time may use an
 * sm_store. */
#ifndef SM_STORE_STORE_H
#define SM_STORE_STORE_H

#include "store/batch.h"
#include "store/catalogue.h"

typedef struct sm_store sm_store;

/* Escaped, it must fit in a file's name. */
enum { SM_MAX_SERVICE_BYTES = 80 };

typedef enum sm_store_use {
    SM_STORE_READ,  /* or drop */
    SM_STORE_COPY,  /* the same, but a folder may be a backup that has only services' folders */
    SM_STORE_WRITE, /* makes a folder store if there is none */
    SM_STORE_INIT   /* makes any store; one that exists is left as it is */
} sm_store_use;

bool sm_store_is_url(const char *location);

/* `location` is a folder or an http(s):// URL. `cluster` is for SM_STORE_INIT, and may be NULL. On failure
 * `*store` is NULL. Here and below, SM_ERR_IO means that the store is out of reach or full, so a later try
 * may succeed. */
sm_status sm_store_open(const char *location, sm_store_use use, const char *cluster, sm_store **store,
                        sm_error *error);
void sm_store_close(sm_store *store);

/* For messages: it holds no credentials. */
const char *sm_store_name(const sm_store *store);

/* NULL, or what its owner has left to do: after SM_STORE_INIT, on other servers; after anything else, so that
 * it can keep extras. */
const char *sm_store_remaining(const sm_store *store);

/* On success every profile of the batch is in the store for good, and those that were there before have
 * `was_known` set. On failure each profile is there whole or not at all, and the batch can be put again. */
sm_status sm_store_put(sm_store *store, sm_batch *batch, sm_error *error);

/* How many profiles a service has, or a label. The times are of the first and the last. */
typedef struct sm_profile_count {
    sm_slice key, value; /* a service has only a key */
    uint64_t profiles;
    int64_t first_s, last_s;
} sm_profile_count;

/* A zeroed list is empty. It owns its texts. */
typedef struct sm_profile_counts {
    SM_VEC(sm_profile_count) list;
    sm_pool index; /* of key and value together, numbered like the list */
    sm_buffer scratch;
} sm_profile_counts;

/* Adds to the row of that key and value, which are copied. */
sm_status sm_profile_counts_add(sm_profile_counts *counts, sm_profile_count count);
/* The same with no profiles, for a caller that counts them in the row. */
sm_status sm_profile_counts_find(sm_profile_counts *counts, sm_slice key, sm_slice value, int64_t time_s,
                                 uint32_t *row);
void sm_profile_counts_fini(sm_profile_counts *counts);

/* Both sort by key and value; nothing can be added afterwards. The first ignores the filter's service. */
sm_status sm_store_services(sm_store *store, const sm_store_filter *filter, sm_profile_counts *services,
                            sm_error *error);
sm_status sm_store_labels(sm_store *store, const sm_store_filter *filter, sm_profile_counts *labels,
                          sm_error *error);

#define SM_PROPERTY_PROFILES "profiles"

/* In any order. Each one's source is named for messages, and has its count as that property. */
sm_status sm_store_kinds(sm_store *store, const sm_store_filter *filter, sm_kinds *kinds, sm_error *error);

/* The same, with the profiles of each kind. Call sm_catalogue_fini() whether or not this succeeds. */
sm_status sm_store_catalogue(sm_store *store, sm_catalogue *catalogue, sm_error *error);

/* Fetches the event file of each profile in the index, as a catalogue has listed them. All must have one, and
 * have begun within the filter's service and times. */
sm_status sm_store_event_files(sm_store *store, const sm_store_filter *filter, sm_extras_index *wanted,
                               sm_error *error);

/* Removes the profiles that began before `before_s`, and counts them. An empty `service` means all. */
sm_status sm_store_drop(sm_store *store, sm_slice service, int64_t before_s, uint64_t *dropped,
                        sm_error *error);

/* A stored profile that is to be added up, as the first of its entries that passes has it. */
typedef struct sm_member {
    sm_run_id id;
    uint64_t upload;
    uint32_t piece;
    uint32_t run; /* of the sum, from 1 */
} sm_member;

typedef SM_VEC(sm_member) sm_members;

typedef struct sm_summing {
    const sm_store_filter *filter;
    const sm_kind *kind;
    bool lines, addresses;     /* what frames keep; see sm_frame_keep() */
    sm_label_keys keys;        /* what label sets keep */
    const sm_members *members; /* NULL: all that pass, under run 0; otherwise only these, each in its run */
    unsigned threads;

    /* Results. The profile comes as a description of the kind, with its runs if there are members. */
    sm_profile *profile;
    uint64_t profiles; /* how many went into it */
} sm_summing;

/* Whether its runs have so few members that adding them up leaves out few of their rows. With 250 each, the
 * server of bench/fleet takes five times as long to add them as to send them. */
static inline bool sm_summing_has_small_runs(const sm_summing *summing)
{
    enum { FEWEST_MEMBERS = 1000 };
    return summing->members && summing->members->count / summing->profile->run_count < FEWEST_MEMBERS;
}

/* The profiles that began within one step. */
typedef struct sm_point {
    int64_t start_s; /* a multiple of the step */
    uint64_t profiles;
    __int128_t total;
} sm_point;

typedef SM_VEC(sm_point) sm_points;

/* For profiles that were listed, and then were not there to be added up. */
sm_status sm_store_fail_dropped(const sm_store *store, sm_error *error);

/* Reading profiles back, each with all that was stored of it. */
typedef struct sm_batch_reading {
    const sm_store_filter *filter; /* of whole days, and without tests */
    const char *segment;           /* in a folder: if not NULL, the path of the only one to read */
    unsigned threads;
    void *context;
    sm_status (*take)(void *context, sm_batch *batch, sm_error *error); /* may change it */
} sm_batch_reading;

/* What each sort of store provides; all that can be the same for both is outside it. A profile counts once,
 * however often it was put. */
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

    /* These five append in any order. */
    sm_status (*services)(sm_store *store, const sm_store_filter *filter, sm_profile_counts *services,
                          sm_error *error);
    sm_status (*labels)(sm_store *store, const sm_store_filter *filter, sm_profile_counts *labels,
                        sm_error *error);
    sm_status (*kinds)(sm_store *store, const sm_store_filter *filter, sm_kinds *kinds, sm_error *error);
    /* Adds no kind without an entry. */
    sm_status (*catalogue)(sm_store *store, sm_catalogue *catalogue, sm_error *error);
    /* Points with one start add up. */
    sm_status (*points)(sm_store *store, const sm_store_filter *filter, const sm_kind *kind,
                        sm_metric_id metric, int64_t step_s, sm_points *points, sm_error *error);

    /* SM_ERR_LIMIT, for sums beyond 64 bits, needs no message. */
    sm_status (*sum)(sm_store *store, sm_summing *summing, sm_error *error);

    /* It leaves alone those that it does not find. */
    sm_status (*event_files)(sm_store *store, const sm_store_filter *filter, sm_extras_index *wanted,
                             sm_error *error);

    /* For moving a store, so their memory does not grow with it. A service that is named may be empty. */
    sm_status (*service_names)(sm_store *store, sm_pool *names, sm_error *error);
    sm_status (*batches)(sm_store *store, const sm_batch_reading *reading, sm_error *error);
} sm_backend;

struct sm_store {
    const sm_backend *backend;
    void *state;
    sm_buffer name;
    bool is_new;        /* its folder was made for the first put, which is yet to come */
    sm_error remaining; /* see sm_store_remaining() */
};

extern const sm_backend sm_backend_folder, sm_backend_clickhouse;

#endif
