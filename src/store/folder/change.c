/* A put writes one segment for each day. It takes in that day's last segments while they are not much larger
 * than what it has, so n small puts leave about log n files, and a profile is rewritten about as often. */
#include "store/folder/change.h"

#include "store/folder/segment.h"

/* Larger segments would slow a put, and leave a query's threads too few jobs. Chosen with bench/fleet. */
enum { MAX_MERGED_PROFILES = 8000, MAX_MERGED_BYTES = 4 * 1024 * 1024 };

typedef struct change {
    sm_service_folder locked;
    sm_segment_names names;
    sm_segment segment;
    sm_batch result;
    sm_buffer bytes;
    SM_DICT(sm_run_id) ids;
} change;

static void change_fini(change *c)
{
    sm_service_folder_close(&c->locked);
    SM_VEC_FINI(&c->names);
    sm_segment_fini(&c->segment);
    sm_batch_fini(&c->result);
    sm_buffer_fini(&c->bytes);
    SM_DICT_FINI(&c->ids);
}

static sm_status open_segment(change *c, const sm_segment_name *name)
{
    sm_segment_fini(&c->segment);
    SM_TRY(sm_segment_map(&c->segment, &c->locked, name));
    return sm_segment_read_index(&c->segment, c->locked.error);
}

static sm_status begin_result(change *c, const sm_profile *like)
{
    sm_batch_fini(&c->result);
    return sm_batch_init(&c->result, c->locked.service, like);
}

static void find_times(const sm_batch *batch, int64_t *first_s, int64_t *last_s)
{
    *first_s = SM_STORE_END_S;
    *last_s = 0;
    for (size_t i = 0; i < batch->stored.count; i++) {
        int64_t time_s = sm_stored_time_s(&batch->stored.at[i]);
        *first_s = time_s < *first_s ? time_s : *first_s;
        *last_s = time_s > *last_s ? time_s : *last_s;
    }
}

static sm_status write_result(change *c, sm_segment_name name)
{
    find_times(&c->result, &name.first_s, &name.last_s);
    c->bytes.count = 0;
    SM_TRY(sm_segment_encode(&c->result, &c->bytes));
    return sm_service_folder_write(&c->locked, &name, sm_buffer_slice(&c->bytes));
}

static sm_status mark_known(change *c, sm_batch *batch)
{
    int64_t first_s, last_s;
    find_times(batch, &first_s, &last_s);
    for (uint32_t i = 0, row; i < batch->stored.count; i++) {
        SM_TRY(SM_DICT_INTERN(&c->ids, &batch->stored.at[i].id, &row));
        if (!batch->stored.at[i].is_dated) {
            first_s = 0;
            last_s = SM_STORE_END_S;
        }
    }
    SM_TRY(sm_service_folder_list(&c->locked, first_s, last_s + 1, &c->names));
    for (size_t n = 0; n < c->names.count; n++) {
        const sm_segment_name *name = &c->names.at[n];
        if (name->kind != batch->kind || name->last_s < first_s || name->first_s > last_s)
            continue;
        SM_TRY(open_segment(c, name));
        for (size_t i = 0; i < c->segment.batch.stored.count; i++) {
            uint32_t row = SM_DICT_FIND(&c->ids, &c->segment.batch.stored.at[i].id);
            if (row != SM_DICT_MISSING)
                batch->stored.at[row].was_known = true;
        }
    }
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
    *bytes_taken += c->segment.bytes.size;
    if (*bytes_taken > MAX_MERGED_BYTES)
        return SM_OK;
    SM_TRY(sm_segment_read_values(&c->segment, true, true, c->locked.error));
    *was_taken = sm_batch_has_room(&c->result, &c->segment.batch);
    return *was_taken ? sm_batch_copy(&c->result, &c->segment.batch, 0, SM_STORE_END_S) : SM_OK;
}

static sm_status put_day(change *c, const sm_batch *batch, int64_t day_s)
{
    SM_TRY(begin_result(c, batch->profile));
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
    SM_TRY(write_result(c, name));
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
    sm_status status = sm_folder_prepare(sm_store_name(store), true, error);
    if (!status)
        status = sm_service_folder_open(&c.locked, sm_store_name(store), batch->service, true, error);
    if (!status)
        status = mark_known(&c, batch);
    for (int64_t day_s = next_day(batch, 0); !status && day_s < SM_STORE_END_S;
         day_s = next_day(batch, day_s + SM_DAY_S))
        status = put_day(&c, batch, day_s);
    change_fini(&c);
    return status;
}

static sm_status drop_from_segment(change *c, const sm_segment_name *name, int64_t before_s,
                                   uint64_t *dropped)
{
    SM_TRY(open_segment(c, name));
    size_t count = c->segment.batch.stored.count;
    if (name->last_s >= before_s) {
        SM_TRY(sm_segment_read_values(&c->segment, true, true, c->locked.error));
        SM_TRY(begin_result(c, c->segment.batch.profile));
        SM_TRY(sm_batch_copy(&c->result, &c->segment.batch, before_s, SM_STORE_END_S));
        if (c->result.stored.count)
            SM_TRY(write_result(c, *name));
        count -= c->result.stored.count;
    }
    *dropped += count;
    return sm_service_folder_remove(&c->locked, name);
}

static sm_status drop_from_service(const char *root, sm_slice service, int64_t before_s, uint64_t *dropped,
                                   sm_error *error)
{
    change c = {0};
    sm_status status = sm_service_folder_open(&c.locked, root, service, true, error);
    if (!status)
        status = sm_service_folder_list(&c.locked, 0, before_s, &c.names);
    for (size_t n = 0; n < c.names.count && !status; n++) {
        if (c.names.at[n].first_s < before_s)
            status = drop_from_segment(&c, &c.names.at[n], before_s, dropped);
    }
    change_fini(&c);
    return status;
}

sm_status sm_folder_drop(sm_store *store, sm_slice service, int64_t before_s, uint64_t *dropped,
                         sm_error *error)
{
    sm_pool services = {0};
    sm_status status = sm_folder_services(sm_store_name(store), &services, error);
    for (uint32_t i = 0; i < services.count && !status; i++) {
        if (!service.size || sm_slice_equal(service, services.at[i]))
            status = drop_from_service(sm_store_name(store), services.at[i], before_s, dropped, error);
    }
    sm_pool_fini(&services);
    return status;
}
