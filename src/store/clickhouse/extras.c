/* An event file is cut into pieces, each a row, and a profile without one has a single row. All rows of a
 * profile go to one partition of one shard in one block, before the profile is committed. */
#include "store/clickhouse/extras.h"

#include "base/hash.h"
#include "store/clickhouse/conditions.h"
#include "store/clickhouse/operations.h"

/* The server sizes its buffers in rows, so no row may be very large. The schema fixes this size. */
enum { PIECE_BYTES = 16 << 10 };

/* The subquery is not GLOBAL, so each shard that has a record answers for its own tables. */
static sm_status count_lacking_shards(sm_ch *ch, uint64_t *shards, sm_error *error)
{
    sm_ch_sql(ch, "SELECT count() FROM ");
    sm_ch_sql_table(ch, SM_CH_META);
    sm_ch_sql(ch,
              " WHERE toUInt8(version > 0) NOT IN (SELECT toUInt8(1) FROM system.tables WHERE database = ");
    sm_ch_quote(&ch->sql, sm_slice_of(sm_ch_client_database(ch->client)));
    sm_ch_sql(ch, " AND name = '%s%s')", sm_ch_table_name(SM_CH_EXTRAS), ch->cluster.count ? "_all" : "");
    return sm_ch_select_number(ch, shards, error);
}

sm_status sm_ch_extras_find_table(sm_store *store, bool *exists, sm_error *error)
{
    sm_ch *ch = store->state;
    uint64_t lacking = 0;
    if (!ch->has_extras)
        SM_TRY(count_lacking_shards(ch, &lacking, error));
    *exists = ch->has_extras = !lacking;
    if (lacking)
        sm_error_set(&store->remaining,
                     "%s lacks the table `extras`, so it keeps no events, trace ids or sampler's ids; run "
                     "`stackmill store init`%s to add it",
                     sm_store_name(store), ch->cluster.count ? " with each shard's URL" : "");
    return SM_OK;
}

static void put_id(sm_buffer *rows, sm_run_id id)
{
    sm_row_put_u64(rows, id.high);
    sm_row_put_u64(rows, id.low);
}

static sm_run_id take_id(sm_reply *reply)
{
    uint64_t high = sm_reply_u64(reply);
    return (sm_run_id){high, sm_reply_u64(reply)};
}

void sm_ch_extras_add(sm_buffer *rows, sm_slice service, const sm_stored *stored, uint32_t epoch)
{
    if (!sm_extras_are_any(&stored->extras))
        return;
    sm_slice file = stored->extras.event_file.size ? stored->extras.event_file : SM_SLICE("");
    uint64_t checksum = file.size ? sm_hash_bytes(file.at, file.size) : 0;
    for (uint32_t piece = 0; !piece || (size_t)piece * PIECE_BYTES < file.size; piece++) {
        sm_row_put_text(rows, service);
        sm_row_put_u32(rows, (uint32_t)sm_stored_time_s(stored));
        put_id(rows, stored->id);
        sm_row_put_u32(rows, epoch);
        put_id(rows, stored->extras.aliases.sampler);
        put_id(rows, stored->extras.aliases.trace);
        sm_row_put_u32(rows, (uint32_t)file.size);
        sm_row_put_u64(rows, checksum);
        sm_row_put_u32(rows, piece);
        sm_row_put_text(rows, sm_slice_head(sm_slice_from(file, (size_t)piece * PIECE_BYTES), PIECE_BYTES));
    }
}

sm_status sm_ch_extras_insert(sm_store *store, sm_buffer *rows, sm_error *error)
{
    bool exists = true;
    if (rows->count)
        SM_TRY(sm_ch_extras_find_table(store, &exists, error));
    rows->count *= exists;
    return sm_ch_insert(store->state, SM_CH_EXTRAS, NULL, rows, error);
}

sm_status sm_ch_extras_list(sm_store *store, const sm_store_filter *filter, sm_extras_index *index,
                            sm_error *error)
{
    sm_ch *ch = store->state;
    sm_reply reply;
    bool exists;
    SM_TRY(sm_ch_extras_find_table(store, &exists, error));
    if (!exists)
        return SM_OK;
    sm_ch_sql(
        ch, "SELECT id_high, id_low, run_id_high, run_id_low, trace_id_high, trace_id_low, file_size FROM ");
    sm_ch_sql_table(ch, SM_CH_EXTRAS);
    sm_ch_sql(ch, " WHERE piece = 0 AND %s",
              index->only_traced ? "bitOr(trace_id_high, trace_id_low) > 0 AND " : "");
    sm_ch_sql_scope(ch, &(sm_ch_conditions){.filter = filter});
    SM_TRY(sm_ch_select(ch, &reply, error));
    while (sm_reply_has_more(&reply)) {
        sm_extras extras = {0};
        sm_run_id id = take_id(&reply);
        extras.aliases.sampler = take_id(&reply);
        extras.aliases.trace = take_id(&reply);
        extras.event_file.size = sm_reply_u32(&reply);
        SM_TRY(sm_extras_index_add(index, id, extras));
    }
    return sm_ch_check(ch, &reply, error);
}

/* An event file that is being put together. */
typedef struct assembly {
    char *bytes;
    uint32_t size;
    uint64_t checksum;
} assembly;

/* A push that was cut short leaves rows that the next repeats, perhaps with another file for the same events.
 * The first that is met counts. */
static sm_status take_piece(sm_reply *reply, sm_extras_index *wanted, assembly *files)
{
    sm_run_id id = take_id(reply);
    sm_slice bytes = sm_reply_text(reply);
    uint64_t checksum = sm_reply_u64(reply), offset = (uint64_t)sm_reply_u32(reply) * PIECE_BYTES;
    uint32_t size = sm_reply_u32(reply), row = SM_DICT_FIND(&wanted->ids, &id);
    if (reply->is_bad || row == SM_DICT_MISSING)
        return SM_OK;
    assembly *file = &files[row];
    if (!file->bytes) {
        size = size > SM_MAX_EVENT_FILE_BYTES ? 0 : size;
        *file = (assembly){SM_ARENA_ARRAY(&wanted->event_files, char, size), size, checksum};
        if (!file->bytes)
            return SM_ERR_MEMORY;
    }
    if (checksum == file->checksum && offset + bytes.size <= file->size)
        memcpy(file->bytes + offset, bytes.at, bytes.size);
    return SM_OK;
}

static sm_status fetch(sm_ch *ch, const sm_store_filter *filter, sm_extras_index *wanted, assembly *files,
                       sm_buffer *asked, sm_error *error)
{
    sm_reply reply;
    for (uint32_t row = 0; row < wanted->ids.count; row++)
        sm_row_put_u64(asked, wanted->ids.at[row].high);
    sm_ch_sql(ch, "SELECT id_high, id_low, file_bytes, file_checksum, piece, file_size FROM ");
    sm_ch_sql_table(ch, SM_CH_EXTRAS);
    sm_ch_sql(ch, " WHERE id_high GLOBAL IN asked AND file_size > 0 AND ");
    sm_ch_sql_scope(ch, &(sm_ch_conditions){.filter = filter});
    sm_ch_attach(ch, "asked", "asked_id UInt64", asked);
    SM_TRY(sm_ch_select(ch, &reply, error));
    while (sm_reply_has_more(&reply))
        SM_TRY(take_piece(&reply, wanted, files));
    SM_TRY(sm_ch_check(ch, &reply, error));
    for (uint32_t row = 0; row < wanted->ids.count; row++) {
        const assembly *file = &files[row];
        if (file->bytes && sm_hash_bytes(file->bytes, file->size) != file->checksum)
            return sm_fail(error, SM_ERR_FORMAT,
                           "%s: the events of run %016" PRIx64 " are damaged, or partly missing",
                           sm_ch_client_name(ch->client), wanted->ids.at[row].high);
        wanted->extras.at[row].event_file = (sm_slice){file->bytes, file->size};
    }
    return SM_OK;
}

sm_status sm_ch_event_files(sm_store *store, const sm_store_filter *filter, sm_extras_index *wanted,
                            sm_error *error)
{
    SM_TRY(sm_ch_refresh(store->state, error));
    sm_buffer asked = {0};
    assembly *files = SM_NEW_ARRAY(assembly, wanted->ids.count);
    sm_status status = files ? fetch(store->state, filter, wanted, files, &asked, error) : SM_ERR_MEMORY;
    free(files);
    sm_buffer_fini(&asked);
    return status;
}
