/* Listing profiles one by one. The server only filters their pieces, and the client picks the upload that
 * counts, by the rule of passing.h; on bench/fleet that is several times as fast as grouping them there. */
#include "store/clickhouse/dictionaries.h"
#include "store/clickhouse/extras.h"
#include "store/clickhouse/label_sets.h"
#include "store/clickhouse/operations.h"
#include "store/clickhouse/passing.h"

/* A row of the reply. */
typedef struct piece {
    uint64_t kind;
    sm_entry entry;
    uint32_t pieces;
    sm_reply namesakes;
    sm_slice totals, labels;
} piece;

typedef struct upload_key {
    sm_run_id id;
    uint64_t upload;
} upload_key;

typedef struct progress {
    uint32_t seen, pieces;
    bool passes;
} progress;

typedef struct listing {
    sm_ch *ch;
    sm_catalogue *catalogue;
    sm_buffer pieces;                   /* the reply, which is read twice */
    SM_DICT(upload_key) uploads;        /* those of several pieces */
    SM_VEC(progress) progress;          /* like `uploads` */
    sm_run_ids ids;                     /* of the profiles with a whole upload that passes */
    sm_u64_vec least;                   /* like `ids`: the least such upload */
    SM_VEC(sm_ch_label_reader) readers; /* like the catalogue's kinds */
} listing;

static void sql_pieces(sm_ch *ch, const sm_catalogue *catalogue)
{
    sm_ch_sql(ch, "SELECT kind, time, nanos, id_high, id_low, upload, piece, pieces, toUInt8(");
    sm_ch_sql_passes(ch, catalogue->filter);
    sm_ch_sql(ch, "), namesakes%s", catalogue->ids ? "" : ", totals");
    if (sm_label_keys_want_any(catalogue->keys)) {
        sm_ch_sql(ch, ", ");
        sm_ch_sql_labels(ch, catalogue->keys);
    }
    sm_ch_sql(ch, " FROM ");
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_scope(ch, &(sm_ch_conditions){.filter = catalogue->filter});
    sm_ch_sql(ch, " AND (pieces > 1 OR ");
    sm_ch_sql_passes(ch, catalogue->filter);
    sm_ch_sql(ch, ")");
}

static sm_slice read_numbers(sm_reply *reply)
{
    return sm_reply_bytes(reply, sm_reply_length(reply, sizeof(uint64_t)) * sizeof(uint64_t));
}

static piece read_piece(sm_reply *reply, const sm_catalogue *catalogue)
{
    piece read = {.kind = sm_reply_u64(reply), .totals = SM_SLICE(""), .labels = SM_SLICE("")};
    uint32_t time_s = sm_reply_u32(reply), nanos = sm_reply_u32(reply);
    read.entry.time_ns = (int64_t)time_s * SM_NS_PER_S + nanos;
    read.entry.id.high = sm_reply_u64(reply);
    read.entry.id.low = sm_reply_u64(reply);
    read.entry.upload = sm_reply_u64(reply);
    read.entry.piece = sm_reply_u32(reply);
    read.pieces = sm_reply_u32(reply);
    read.entry.passes = sm_reply_u8(reply);
    read.namesakes.rest = read_numbers(reply);
    if (!catalogue->ids)
        read.totals = read_numbers(reply);
    if (sm_label_keys_want_any(catalogue->keys))
        read.labels = sm_ch_take_labels(reply);
    reply->is_bad |= !sm_store_filter_covers(catalogue->filter, time_s) || nanos >= SM_NS_PER_S;
    return read;
}

static sm_status offer(listing *l, upload_key whole)
{
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&l->ids, &whole.id, &row));
    if (row == l->least.count)
        return SM_VEC_PUSH(&l->least, whole.upload);
    l->least.at[row] = whole.upload < l->least.at[row] ? whole.upload : l->least.at[row];
    return SM_OK;
}

static sm_status count_piece(listing *l, const piece *read)
{
    upload_key key = {read->entry.id, read->entry.upload};
    if (read->pieces == 1)
        return read->entry.passes ? offer(l, key) : SM_OK;
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&l->uploads, &key, &row));
    SM_TRY(SM_VEC_COVER(&l->progress, (size_t)row + 1));
    progress *so_far = &l->progress.at[row];
    *so_far = (progress){so_far->seen + 1, read->pieces, so_far->passes || read->entry.passes};
    return SM_OK;
}

static sm_status choose_uploads(listing *l, sm_error *error)
{
    sm_reply reply = {.rest = sm_buffer_slice(&l->pieces)};
    while (sm_reply_has_more(&reply)) {
        piece read = read_piece(&reply, l->catalogue);
        if (sm_catalogue_wants(l->catalogue, read.entry.id))
            SM_TRY(count_piece(l, &read));
    }
    for (uint32_t row = 0; row < l->uploads.count; row++) {
        if (l->progress.at[row].seen == l->progress.at[row].pieces && l->progress.at[row].passes)
            SM_TRY(offer(l, l->uploads.at[row]));
    }
    return sm_ch_check(l->ch, &reply, error);
}

static sm_status add_piece(listing *l, piece *read, sm_reply *reply, sm_error *error)
{
    sm_kind_entries *kind;
    SM_TRY(sm_catalogue_find_kind(l->catalogue, read->kind, &kind));
    if (!kind->kind.description) {
        SM_TRY(sm_ch_describe_kind(l->ch, &kind->kind, error));
        SM_TRY(SM_VEC_PUSH(&l->readers, (sm_ch_label_reader){.profile = kind->kind.description}));
    }
    reply->is_bad |=
        !l->catalogue->ids && read->totals.size != kind->kind.description->metrics.count * sizeof(int64_t);
    SM_TRY(sm_ch_label_reader_intern(&l->readers.at[kind - l->catalogue->kinds.at], read->labels, reply,
                                     &read->entry.labels));
    read->entry.namesakes.begin = (uint32_t)kind->kind.namesakes.count;
    while (sm_reply_has_more(&read->namesakes))
        SM_TRY(SM_VEC_PUSH(&kind->kind.namesakes, sm_reply_u64(&read->namesakes)));
    read->entry.namesakes.end = (uint32_t)kind->kind.namesakes.count;
    return sm_kind_entries_add(kind, read->entry, read->totals);
}

static sm_status add_pieces(listing *l, sm_error *error)
{
    sm_reply reply = {.rest = sm_buffer_slice(&l->pieces)};
    while (sm_reply_has_more(&reply)) {
        piece read = read_piece(&reply, l->catalogue);
        uint32_t row = SM_DICT_FIND(&l->ids, &read.entry.id);
        if (row != SM_DICT_MISSING && l->least.at[row] == read.entry.upload)
            SM_TRY(add_piece(l, &read, &reply, error));
    }
    return sm_ch_check(l->ch, &reply, error);
}

sm_status sm_ch_catalogue(sm_store *store, sm_catalogue *catalogue, sm_error *error)
{
    sm_ch *ch = store->state;
    sm_reply reply;
    SM_TRY(sm_ch_prepare_tests(ch, &(sm_ch_conditions){.filter = catalogue->filter}, error));
    sql_pieces(ch, catalogue);
    SM_TRY(sm_ch_select(ch, &reply, error));
    listing l = {ch, catalogue, .pieces = ch->reply};
    ch->reply = (sm_buffer){0};
    sm_status status = choose_uploads(&l, error);
    status = status ? status : add_pieces(&l, error);
    /* A push sends the extras first, so those of every listed profile are there by now. */
    if (!status && catalogue->extras && catalogue->kinds.count)
        status = sm_ch_extras_list(store, catalogue->filter, catalogue->extras, error);
    sm_buffer_fini(&l.pieces);
    SM_DICT_FINI(&l.uploads);
    SM_VEC_FINI(&l.progress);
    SM_DICT_FINI(&l.ids);
    SM_VEC_FINI(&l.least);
    for (size_t i = 0; i < l.readers.count; i++)
        sm_ch_label_reader_fini(&l.readers.at[i]);
    SM_VEC_FINI(&l.readers);
    return status;
}
