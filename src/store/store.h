/* A store keeps the sums of many profiles, by service, time and label. It is a folder or a ClickHouse
 * database; docs/formats/store-formats.md specifies both. One thread at a time may use an sm_store. */
#ifndef SM_STORE_STORE_H
#define SM_STORE_STORE_H

#include "store/batch.h"
#include "store/filter.h"

typedef struct sm_store sm_store;

typedef enum sm_store_use {
    SM_STORE_READ,  /* or drop */
    SM_STORE_WRITE, /* makes a folder store if there is none */
    SM_STORE_INIT   /* makes any store; one that exists is left as it is */
} sm_store_use;

/* `location` is a folder or an http(s):// URL. `cluster` is for SM_STORE_INIT, and may be NULL. On failure
 * `*store` is NULL. Here and below, SM_ERR_IO means that the store is out of reach or full, so a later try
 * may succeed. */
sm_status sm_store_open(const char *location, sm_store_use use, const char *cluster, sm_store **store,
                        sm_error *error);
void sm_store_close(sm_store *store);

/* For messages: it holds no credentials. */
const char *sm_store_name(const sm_store *store);

/* After SM_STORE_INIT: NULL if the store is ready, or else what is left to do on other servers. */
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
sm_status sm_profile_counts_add(sm_profile_counts *counts, sm_profile_count counted);
/* The same with no profiles, for a caller that counts them in the row. */
sm_status sm_profile_counts_find(sm_profile_counts *counts, sm_slice key, sm_slice value, int64_t time_s,
                                 uint32_t *row);
void sm_profile_counts_fini(sm_profile_counts *counts);

/* Both sort by key and value; nothing can be added afterwards. The first ignores the filter's service. */
sm_status sm_store_services(sm_store *store, const sm_store_filter *filter, sm_profile_counts *services,
                            sm_error *error);
sm_status sm_store_labels(sm_store *store, const sm_store_filter *filter, sm_profile_counts *labels,
                          sm_error *error);

/* Removes the profiles that began before `before_s`, and counts them. An empty `service` means all. */
sm_status sm_store_drop(sm_store *store, sm_slice service, int64_t before_s, uint64_t *dropped,
                        sm_error *error);

#endif
