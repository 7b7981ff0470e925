/* Dropping. Removing a file takes no room, and may make the room that rewriting another takes, so all that
 * can just be removed goes first. One failure holds up nothing else. */
#include <inttypes.h>

#include "store/folder/change.h"
#include "store/folder/segment.h"

typedef struct dropping {
    int64_t before_s;
    uint64_t *dropped;
    sm_service_folder locked;
    sm_segment_names names;
    sm_segment segment;
    sm_batch rest;
    sm_error reason;  /* of the last failure */
    sm_status status; /* of the first */
    sm_error *error;
} dropping;

static void note(dropping *d, sm_status status)
{
    sm_error_keep_first(&d->status, d->error, status, &d->reason);
}

static sm_status remove_whole(dropping *d, const sm_segment_name *name)
{
    /* One that cannot be read goes all the same, and its name tells how many it had at most. */
    bool is_whole = sm_segment_open(&d->segment, &d->locked, name) == SM_OK;
    uint64_t count = is_whole ? d->segment.batch.stored.count : name->last - name->first + 1;
    /* A file that is mapped keeps its room. */
    sm_segment_fini(&d->segment);
    SM_TRY(sm_service_folder_remove(&d->locked, name));
    *d->dropped += count;
    return SM_OK;
}

static sm_status rewrite(dropping *d, const sm_segment_name *name)
{
    SM_TRY(sm_segment_open(&d->segment, &d->locked, name));
    SM_TRY(sm_segment_read_rest(&d->segment, &d->reason));
    SM_TRY(sm_batch_init(&d->rest, d->locked.service, d->segment.batch.profile));
    SM_TRY(sm_batch_copy(&d->rest, &d->segment.batch, d->before_s, SM_STORE_END_S));
    if (d->rest.stored.count)
        SM_TRY(sm_segment_write(&d->rest, &d->locked, *name));
    *d->dropped += d->segment.batch.stored.count - d->rest.stored.count;
    return sm_service_folder_remove(&d->locked, name);
}

static sm_status drop_from_service(dropping *d, const char *root, sm_slice service, bool rewrites)
{
    d->names.count = 0;
    SM_TRY(sm_service_folder_open_to_drop(&d->locked, root, service, &d->reason));
    note(d, sm_service_folder_list(&d->locked, 0, d->before_s, &d->names));
    for (const sm_segment_name *name = d->names.at; name < d->names.at + d->names.count; name++) {
        if (name->last_s < d->before_s && !rewrites)
            note(d, remove_whole(d, name));
        else if (name->first_s < d->before_s && name->last_s >= d->before_s && rewrites)
            note(d, rewrite(d, name));
        sm_segment_fini(&d->segment);
        sm_batch_fini(&d->rest);
    }
    return sm_service_folder_tidy(&d->locked, d->before_s);
}

sm_status sm_folder_drop(sm_store *store, sm_slice service, int64_t before_s, uint64_t *dropped,
                         sm_error *error)
{
    sm_pool services = {0};
    dropping d = {before_s, dropped, .error = error};
    note(&d, sm_folder_services(sm_store_name(store), &services, &d.reason));
    for (int rewrites = 0; rewrites < 2; rewrites++) {
        for (uint32_t i = 0; i < services.count; i++) {
            if (service.size && !sm_slice_equal(service, services.at[i]))
                continue;
            note(&d, drop_from_service(&d, sm_store_name(store), services.at[i], rewrites));
            sm_service_folder_close(&d.locked);
        }
    }
    if (d.status && *dropped)
        sm_error_append(error, "; all else was dropped, %" PRIu64 " profile%s", *dropped,
                        *dropped == 1 ? "" : "s");
    SM_VEC_FINI(&d.names);
    sm_pool_fini(&services);
    return d.status;
}
