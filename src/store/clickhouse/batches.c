/* Reading profiles back as batches, for a push into another store. It goes through a service by stretches of
 * time, so that neither the client nor the server holds more than a stretch. */
#include "store/clickhouse/conditions.h"
#include "store/clickhouse/operations.h"

/* A stretch ends with the step, and a batch with the profile, that takes it past so many pieces. */
enum { STEP_S = 60, STRETCH_PIECES = 20000, BATCH_PIECES = 4000 };

sm_status sm_ch_service_names(sm_store *store, sm_pool *names, sm_error *error)
{
    sm_ch *ch = store->state;
    sm_reply reply;
    SM_TRY(sm_ch_refresh(ch, error));
    sm_ch_sql(ch, "SELECT service, count() FROM "); /* no row may end with text */
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_scope(ch, &(sm_ch_conditions){.filter = &SM_STORE_EVERYTHING, .is_any_service = true});
    sm_ch_sql(ch, " GROUP BY service ORDER BY service");
    SM_TRY(sm_ch_select(ch, &reply, error));
    while (sm_reply_has_more(&reply)) {
        SM_TRY(sm_pool_intern(names, sm_reply_text(&reply), &(uint32_t){0}));
        sm_reply_u64(&reply);
    }
    return sm_ch_check(ch, &reply, error);
}

/* The last stretch has the filter's end. */
static sm_status find_stretches(sm_ch *ch, const sm_store_filter *filter, sm_i64_vec *ends_s, sm_error *error)
{
    sm_reply reply;
    SM_TRY(sm_ch_refresh(ch, error));
    sm_ch_sql(ch, "SELECT toUInt32(intDiv(time, %d)) AS step, count() FROM ", STEP_S);
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_scope(ch, &(sm_ch_conditions){.filter = filter});
    sm_ch_sql(ch, " GROUP BY step ORDER BY step");
    SM_TRY(sm_ch_select(ch, &reply, error));
    for (uint64_t pieces = 0; sm_reply_has_more(&reply);) {
        int64_t end_s = ((int64_t)sm_reply_u32(&reply) + 1) * STEP_S;
        pieces += sm_reply_u64(&reply);
        if (pieces >= STRETCH_PIECES && end_s < filter->until_s) {
            SM_TRY(SM_VEC_PUSH(ends_s, end_s));
            pieces = 0;
        }
    }
    SM_TRY(SM_VEC_PUSH(ends_s, filter->until_s));
    return sm_ch_check(ch, &reply, error);
}

typedef struct filling {
    const sm_kind_entries *kind;
    const sm_extras_index *listed;
    size_t next; /* entry */
    size_t event_bytes;
    sm_extras_index wanted; /* the batch's profiles that have event files */
    sm_batch batch;
    sm_importer importer; /* of labels, from the kind's description */
    sm_members members;
} filling;

/* The pieces of a label set follow each other. */
static sm_status add_entry(filling *f, const sm_entry *entry, sm_stored *stored)
{
    sm_batch *batch = &f->batch;
    size_t width = batch->profile->metrics.count;
    sm_labels_id labels = entry->labels;
    SM_TRY(sm_import_labels(&f->importer, &labels));
    if (batch->label_sets.count == stored->label_sets.begin ||
        batch->label_sets.at[batch->label_sets.count - 1].row != labels.row) {
        SM_TRY(SM_VEC_PUSH(&batch->label_sets, labels));
        SM_TRY(SM_VEC_COVER(&batch->totals, batch->label_sets.count * width));
    }
    for (size_t m = 0; m < width; m++) {
        int64_t *total = &batch->totals.at[batch->totals.count - width + m];
        if (__builtin_add_overflow(*total, f->kind->totals.at[entry->row * width + m], total))
            return SM_ERR_LIMIT;
    }
    for (uint32_t i = entry->namesakes.begin; i < entry->namesakes.end; i++)
        SM_TRY(SM_VEC_PUSH(&batch->namesakes, f->kind->kind.namesakes.at[i]));
    stored->label_sets.end = (uint32_t)batch->label_sets.count;
    stored->namesakes.end = (uint32_t)batch->namesakes.count;
    return SM_OK;
}

static sm_status add_profile(filling *f)
{
    sm_batch *batch = &f->batch;
    const sm_entry *first = &f->kind->entries.at[f->next];
    sm_stored stored = {first->id, first->time_ns, .label_sets.begin = (uint32_t)batch->label_sets.count,
                        .namesakes.begin = (uint32_t)batch->namesakes.count};
    for (size_t end = sm_kind_entries_next(f->kind, f->next); f->next < end; f->next++)
        SM_TRY(add_entry(f, &f->kind->entries.at[f->next], &stored));
    const sm_extras *extras = sm_extras_index_find(f->listed, stored.id);
    stored.extras = extras ? *extras : (sm_extras){0};
    f->event_bytes += stored.extras.event_file.size;
    if (stored.extras.event_file.size)
        SM_TRY(sm_extras_index_add(&f->wanted, stored.id, stored.extras));
    batch->profile->sources.at[0].runs = ++batch->profile->run_count;
    SM_TRY(SM_VEC_PUSH(&f->members,
                       (sm_member){first->id, first->upload, first->piece, batch->profile->run_count}));
    return SM_VEC_PUSH(&batch->stored, stored);
}

static sm_status fill(filling *f, sm_store *store, sm_store_filter filter, size_t most_pieces,
                      sm_error *error)
{
    sm_batch *batch = &f->batch;
    SM_TRY(sm_batch_init(batch, filter.service, f->kind->kind.description));
    f->importer = (sm_importer){f->kind->kind.description, .to = batch->profile};
    for (size_t end = f->next + most_pieces;
         f->next < end && f->next < f->kind->entries.count && f->event_bytes < SM_FULL_EVENT_BYTES;)
        SM_TRY(add_profile(f));
    filter.since_s = sm_stored_time_s(&batch->stored.at[0]);
    filter.until_s = sm_stored_time_s(&batch->stored.at[batch->stored.count - 1]) + 1;
    sm_summing summing = {&filter, &f->kind->kind,         true,
                          true,    .members = &f->members, .profile = batch->profile};
    SM_TRY(sm_ch_sum(store, &summing, error));
    if (summing.profiles != f->members.count)
        return sm_store_fail_dropped(store, error);
    SM_TRY(sm_store_event_files(store, &filter, &f->wanted, error));
    for (sm_stored *stored = batch->stored.at; stored < batch->stored.at + batch->stored.count; stored++) {
        const sm_extras *fetched = sm_extras_index_find(&f->wanted, stored->id);
        stored->extras = fetched ? *fetched : stored->extras;
    }
    return SM_OK;
}

static sm_status read_kind(sm_store *store, const sm_batch_reading *reading, const sm_kind_entries *kind,
                           const sm_extras_index *extras, sm_error *error)
{
    sm_status status = SM_OK;
    for (size_t next = 0, most_pieces = BATCH_PIECES; !status && next < kind->entries.count;) {
        filling f = {kind, extras, .next = next};
        status = fill(&f, store, *reading->filter, most_pieces, error);
        /* Profiles that were pushed apart may be too large to be in one batch. */
        if (status == SM_ERR_LIMIT && f.members.count > 1) {
            most_pieces = f.members.count / 2;
            status = SM_OK;
        } else if (!status) {
            next = f.next;
            status = reading->take(reading->context, &f.batch, error);
        }
        sm_batch_fini(&f.batch);
        sm_importer_fini(&f.importer);
        SM_VEC_FINI(&f.members);
        sm_extras_index_fini(&f.wanted);
    }
    return status;
}

sm_status sm_ch_batches(sm_store *store, const sm_batch_reading *reading, sm_error *error)
{
    sm_i64_vec ends_s = {0};
    sm_store_filter stretch = *reading->filter;
    sm_status status = find_stretches(store->state, reading->filter, &ends_s, error);
    for (size_t i = 0; !status && i < ends_s.count; stretch.since_s = ends_s.at[i++]) {
        stretch.until_s = ends_s.at[i];
        sm_extras_index extras = {0};
        sm_catalogue catalogue = {&stretch, .extras = &extras};
        status = sm_ch_catalogue(store, &catalogue, error);
        for (size_t k = 0; !status && k < catalogue.kinds.count; k++) {
            sm_kind_entries_finish(&catalogue.kinds.at[k]);
            status = read_kind(store, reading, &catalogue.kinds.at[k], &extras, error);
        }
        sm_catalogue_fini(&catalogue);
        sm_extras_index_fini(&extras);
    }
    SM_VEC_FINI(&ends_s);
    return status;
}
