/* The stores among the inputs of a push. Their profiles must move as they are, and not be read as files.
 *
 * A folder store is known by the names of its segments, so any part of it will do, and so will a copy of a
 * service's folder or of a single segment. */
#ifndef SM_STORE_ORIGINS_H
#define SM_STORE_ORIGINS_H

#include "io/paths.h"
#include "store/store.h"

/* One service of a store, or a part of it. */
typedef struct sm_origin {
    sm_store *store; /* NULL for a segment that lies in no service's folder */
    sm_store_filter filter;
    const char *segment; /* if not NULL, the path of the only one that is meant */
    sm_access access;    /* of what lies around the segments */
} sm_origin;

/* A zeroed list is empty. */
typedef struct sm_origins {
    SM_VEC(sm_origin) list;
    SM_VEC(sm_store *) stores;
    sm_arena texts;
} sm_origins;

/* Adds each service of a ClickHouse store. */
sm_status sm_origins_add_url(sm_origins *origins, const char *url, sm_error *error);

/* Takes the segments out of `paths`, which were listed from `operands`, and adds what they belong to. The
 * `destination` is passed over if it merely lies below an operand. Borrows the paths' names. */
sm_status sm_origins_take(sm_origins *origins, sm_paths *paths, const char *const *operands,
                          const char *destination, sm_error *error);

void sm_origins_fini(sm_origins *origins);

#endif
