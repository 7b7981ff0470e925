/* Where things are in a folder store, and the lock that makes it safe to share:
 *
 *     STORE/.stackmill-store
 *     STORE/SERVICE/2026-03-01/0-4999_000003-115958_KIND.mill
 *
 * A segment never changes. Its name gives the numbers of its profiles among those of their day and kind, and
 * the times of the first and the last. One whose numbers lie within another's was replaced, and does not
 * count; so a writer commits with one rename, and may die at any point. */
#ifndef SM_STORE_FOLDER_LAYOUT_H
#define SM_STORE_FOLDER_LAYOUT_H

#include "store/store.h"

#define SM_FOLDER_MARKER ".stackmill-store"

typedef struct sm_segment_name {
    uint64_t kind;
    uint64_t first, last;
    int64_t first_s, last_s; /* within one day */
} sm_segment_name;

typedef SM_VEC(sm_segment_name) sm_segment_names;

/* A service's folder, locked. */
typedef struct sm_service_folder {
    const char *root;
    sm_slice service;
    bool is_writing;
    int lock; /* -1 if there is no such service */
    sm_buffer path;
    size_t service_size; /* of the start of `path` */
    sm_error *error;
} sm_service_folder;

/* Checks the store's version; if `may_create`, makes a store where there is none. */
sm_status sm_folder_prepare(sm_store *store, bool may_create, sm_error *error);
/* Makes a new store's own folder no more readable than its first profiles. */
sm_status sm_folder_restrict(sm_store *store, sm_access access, sm_error *error);

/* The strictest of a service's segments. It restricts nothing if `root` is no folder. */
sm_status sm_folder_access(const char *root, sm_slice service, sm_access *access, sm_error *error);

sm_status sm_folder_services(const char *root, sm_pool *services, sm_error *error);

/* These wait for the lock, which readers share. Only the last makes the folder. Call
 * sm_service_folder_close() whatever the status. */
sm_status sm_service_folder_open(sm_service_folder *locked, const char *root, sm_slice service,
                                 sm_error *error);
sm_status sm_service_folder_open_to_drop(sm_service_folder *locked, const char *root, sm_slice service,
                                         sm_error *error);
sm_status sm_service_folder_open_to_write(sm_service_folder *locked, const char *root, sm_slice service,
                                          sm_access access, sm_error *error);
void sm_service_folder_close(sm_service_folder *locked);

/* Appends the segments that count, of the days that overlap the range, in order of day, kind and number. A
 * writer clears away what a dead one left in those days, and makes sure that the rest is on disk. After a
 * failure the list has the days that could be listed. */
sm_status sm_service_folder_list(sm_service_folder *locked, int64_t since_s, int64_t until_s,
                                 sm_segment_names *names);

/* Valid until the folder is next used. */
const char *sm_service_folder_path(sm_service_folder *locked, const sm_segment_name *name);

/* On success the segment is on disk. */
sm_status sm_service_folder_write(sm_service_folder *locked, const sm_segment_name *name, sm_slice bytes,
                                  sm_access access);
sm_status sm_service_folder_remove(sm_service_folder *locked, const sm_segment_name *name);

/* Makes the removals before `until_s` last, and removes the folders that they left empty, the service's too.
 */
sm_status sm_service_folder_tidy(sm_service_folder *locked, int64_t until_s);

#endif
