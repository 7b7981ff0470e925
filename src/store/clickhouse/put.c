/* Pushing a batch: ask which profiles are new, send what they refer to, and last of all the profiles
 * themselves. That insert is the commit. */
#include <errno.h>
#include <sys/random.h>
#include <time.h>

#include "base/number.h"
#include "store/clickhouse/conditions.h"
#include "store/clickhouse/dictionaries.h"
#include "store/clickhouse/operations.h"
#include "store/clickhouse/pieces.h"
#include "store/known.h"

/* An insert ends with the profile that takes it past this. */
enum { INSERT_BYTES = 32 << 20 };

typedef struct putting {
    sm_ch *ch;
    sm_batch *batch;
    sm_known known;
    sm_buffer asked;  /* its keys, as rows */
    sm_u64_vec fresh; /* of each new profile, its week above its run */
    sm_content_ids ids;
    sm_ch_pieces pieces;
} putting;

static sm_status ask(putting *put, const sm_store_filter *range, sm_error *error)
{
    sm_ch *ch = put->ch;
    sm_reply reply;
    sm_ch_sql(ch, "SELECT id_high, id_low, any(time), any(nanos) FROM ");
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sm_ch_sql(ch, " WHERE ");
    sm_ch_sql_scope(ch, &(sm_ch_conditions){.filter = range});
    sm_ch_sql(ch, " AND bitXor(id_high, id_low) GLOBAL IN asked");
    sm_ch_attach(ch, "asked", "timeless UInt64", &put->asked);
    sm_ch_sql(ch, " GROUP BY id_high, id_low, upload HAVING count() = any(pieces)");
    SM_TRY(sm_ch_select(ch, &reply, error));
    while (sm_reply_has_more(&reply)) {
        sm_run_id id;
        id.high = sm_reply_u64(&reply);
        id.low = sm_reply_u64(&reply);
        int64_t time_s = sm_reply_u32(&reply);
        sm_known_note(&put->known, id, time_s * SM_NS_PER_S + sm_reply_u32(&reply));
    }
    return sm_ch_check(ch, &reply, error);
}

static sm_status find_known(putting *put, sm_error *error)
{
    sm_known *known = &put->known;
    SM_TRY(sm_known_init(known, put->batch));
    for (uint32_t i = 0; i < known->keys.count; i++)
        sm_row_put_u64(&put->asked, known->keys.at[i]);
    SM_TRY(
        ask(put, &(sm_store_filter){put->batch->service, known->since_s, .until_s = known->until_s}, error));
    sm_known_settle(known);
    return SM_OK;
}

static int compare_numbers(const void *a, const void *b)
{
    return SM_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static sm_status find_fresh(putting *put, sm_error *error)
{
    sm_batch *batch = put->batch;
    SM_TRY(find_known(put, error));
    for (size_t i = 0; i < batch->stored.count; i++) {
        uint64_t week = (uint64_t)(batch->stored.at[i].time_ns / SM_NS_PER_S / SM_CH_WEEK_S);
        if (!batch->stored.at[i].was_known)
            SM_TRY(SM_VEC_PUSH(&put->fresh, week << 32 | (i + 1)));
    }
    if (put->fresh.count)
        qsort(put->fresh.at, put->fresh.count, sizeof *put->fresh.at, compare_numbers);
    return SM_OK;
}

/* The time comes first, so that a later upload of a profile does not take the place of an earlier one. */
static sm_status make_nonce(uint64_t *nonce, sm_error *error)
{
    uint32_t chance;
    if (getentropy(&chance, sizeof chance))
        return sm_fail(error, SM_ERR_IO, "cannot get a random number: %s", strerror(errno));
    *nonce = (uint64_t)time(NULL) << 32 | chance;
    return SM_OK;
}

static sm_status put_fresh(putting *put, sm_error *error)
{
    sm_ch_pieces *pieces = &put->pieces;
    SM_TRY(sm_content_ids_init(&put->ids, put->batch->profile));
    *pieces = (sm_ch_pieces){.batch = put->batch, .ids = &put->ids, .epoch = put->ch->epoch};
    SM_TRY(make_nonce(&pieces->nonce, error));
    for (size_t i = 0; i < put->fresh.count; i++) {
        uint32_t week = (uint32_t)(put->fresh.at[i] >> 32);
        SM_TRY(sm_ch_pieces_add(pieces, (uint32_t)put->fresh.at[i]));
        bool week_goes_on = i + 1 < put->fresh.count && put->fresh.at[i + 1] >> 32 == week;
        if (week_goes_on && pieces->rows.count < INSERT_BYTES)
            continue;
        SM_TRY(sm_ch_send_dictionaries(put->ch, put->batch, &put->ids, week, &pieces->stacks, error));
        SM_TRY(sm_ch_insert(put->ch, SM_CH_PROFILES, SM_CH_PIECE_COLUMNS, &pieces->rows, error));
        pieces->stacks.count = 0;
    }
    return SM_OK;
}

sm_status sm_ch_put(sm_store *store, sm_batch *batch, sm_error *error)
{
    putting put = {.ch = store->state, .batch = batch};
    SM_TRY(sm_ch_refresh(put.ch, error));
    sm_status status = find_fresh(&put, error);
    if (!status && put.fresh.count)
        status = put_fresh(&put, error);
    sm_known_fini(&put.known);
    sm_buffer_fini(&put.asked);
    SM_VEC_FINI(&put.fresh);
    sm_content_ids_fini(&put.ids);
    sm_ch_pieces_fini(&put.pieces);
    return status;
}
