/* A put writes one segment for each day. It takes in that day's last segments while they are not much larger
 * than what it has, so n small puts leave about log n files, and a profile is rewritten about as often. */
#include "store/folder/change.h"

#include "store/folder/segment.h"
#include "store/known.h"

/* Larger segments would slow a put, and leave a query's threads too few jobs. Chosen with bench/fleet. */
enum { MAX_MERGED_PROFILES = 8000, MAX_MERGED_BYTES = 4 * 1024 * 1024 };

typedef struct change {
    sm_service_folder locked;
    sm_segment_names names;
    sm_segment segment;
    sm_batch result;
    sm_known known;
} change;

static void change_fini(change *c)
{
    sm_service_folder_close(&c->locked);
    SM_VEC_FINI(&c->names);
    sm_segment_fini(&c->segment);
    sm_batch_fini(&c->result);
    sm_known_fini(&c->known);
}

/* What another user keeps private must not hold up this one's pushes, so it opens as empty. */
static sm_status open_segment(change *c, const sm_segment_name *name)
{
    sm_segment_fini(&c->segment);
    sm_status status = sm_segment_open(&c->segment, &c->locked, name);
    return c->segment.is_forbidden ? SM_OK : status;
}

static sm_status mark_known(change *c, sm_batch *batch)
{
    SM_TRY(sm_known_init(&c->known, batch));
    SM_TRY(sm_service_folder_list(&c->locked, c->known.since_s, c->known.until_s, &c->names));
    /* A run keeps its id whatever it is merged with, so it may be there as another kind. */
    for (const sm_segment_name *name = c->names.at; name < c->names.at + c->names.count; name++) {
        if (name->last_s < c->known.since_s || name->first_s >= c->known.until_s)
            continue;
        SM_TRY(open_segment(c, name));
        for (size_t i = 0; i < c->segment.batch.stored.count; i++)
            sm_known_note(&c->known, c->segment.batch.stored.at[i].id, c->segment.batch.stored.at[i].time_ns);
    }
    sm_known_settle(&c->known);
    return SM_OK;
}

/* Adds a segment's profiles to the result, if that is worth it. */
static sm_status take_in(change *c, const sm_segment_name *name, size_t *bytes_taken, bool *was_taken)
{
    uint64_t count = name->last - name->first + 1;
    *was_taken = false;
    if (count >= 2 * c->result.stored.count || count + c->result.stored.count > MAX_MERGED_PROFILES)
        return SM_OK;
    SM_TRY(open_segment(c, name));
    /* Event files are only copied, and no query for sums reads them, so they have a limit of their own. */
    size_t event_bytes = c->segment.event_files.size;
    *bytes_taken += c->segment.bytes.size - event_bytes;
    if (c->segment.is_forbidden || *bytes_taken > MAX_MERGED_BYTES ||
        c->result.event_bytes + event_bytes > SM_FULL_EVENT_BYTES)
        return SM_OK;
    SM_TRY(sm_segment_read_rest(&c->segment, c->locked.error));
    *was_taken = sm_batch_has_room(&c->result, &c->segment.batch);
    return *was_taken ? sm_batch_copy(&c->result, &c->segment.batch, 0, SM_STORE_END_S) : SM_OK;
}

static sm_status put_day(change *c, const sm_batch *batch, int64_t day_s)
{
    sm_batch_fini(&c->result);
    SM_TRY(sm_batch_init(&c->result, c->locked.service, batch->profile));
    SM_TRY(sm_batch_copy(&c->result, batch, day_s, day_s + SM_DAY_S));
    size_t begin = 0, end = 0, bytes_taken = 0;
    for (size_t n = 0; n < c->names.count; n++) {
        if (c->names.at[n].kind == batch->kind && c->names.at[n].first_s / SM_DAY_S == day_s / SM_DAY_S) {
            begin = end ? begin : n;
            end = n + 1;
        }
    }
    sm_segment_name name = {batch->kind, .first = end ? c->names.at[end - 1].last + 1 : 0};
    name.last = name.first + c->result.stored.count - 1;
    size_t kept = end;
    for (bool was_taken = true; was_taken && kept > begin;) {
        SM_TRY(take_in(c, &c->names.at[kept - 1], &bytes_taken, &was_taken));
        if (was_taken)
            name.first = c->names.at[--kept].first;
    }
    SM_TRY(sm_segment_write(&c->result, &c->locked, name));
    for (; kept < end; kept++)
        SM_TRY(sm_service_folder_remove(&c->locked, &c->names.at[kept]));
    return SM_OK;
}

/* The first day from `since_s` on with a new profile, or SM_STORE_END_S. */
static int64_t next_day(const sm_batch *batch, int64_t since_s)
{
    int64_t first_s = SM_STORE_END_S;
    for (const sm_stored *stored = batch->stored.at; stored < batch->stored.at + batch->stored.count;
         stored++) {
        if (!stored->was_known && sm_stored_time_s(stored) >= since_s && sm_stored_time_s(stored) < first_s)
            first_s = sm_stored_time_s(stored);
    }
    return first_s / SM_DAY_S * SM_DAY_S;
}

sm_status sm_folder_put(sm_store *store, sm_batch *batch, sm_error *error)
{
    change c = {.locked.lock = -1};
    /* A shipper keeps its store open for months, and the folder may have been emptied meanwhile. */
    sm_status status = sm_folder_prepare(store, true, error);
    if (!status && store->is_new)
        status = sm_folder_restrict(store, batch->access, error);
    if (!status)
        status = sm_service_folder_open_to_write(&c.locked, sm_store_name(store), batch->service,
                                                 batch->access, error);
    if (!status)
        status = mark_known(&c, batch);
    for (int64_t day_s = next_day(batch, 0); !status && day_s < SM_STORE_END_S;
         day_s = next_day(batch, day_s + SM_DAY_S))
        status = put_day(&c, batch, day_s);
    change_fini(&c);
    return status;
}
