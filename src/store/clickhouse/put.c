/* Pushing a batch: ask which profiles are new, send what they refer to and their extras, and last of all the
 * profiles themselves. That insert is the commit. Afterwards, mend what a drop may have removed meanwhile. */
#include <time.h>

#include "base/number.h"
#include "store/clickhouse/conditions.h"
#include "store/clickhouse/dictionaries.h"
#include "store/clickhouse/durability.h"
#include "store/clickhouse/extras.h"
#include "store/clickhouse/operations.h"
#include "store/clickhouse/pieces.h"
#include "store/known.h"

/* An insert ends with the profile that takes it past this. */
enum { INSERT_BYTES = 32 << 20 };

typedef struct putting {
    sm_store *store;
    sm_ch *ch;
    sm_batch *batch;
    sm_known known;
    sm_buffer asked;      /* its keys, as rows */
    uint32_t known_epoch; /* the least of the profiles that the store has */
    sm_u32_vec epochs;    /* by profile: the store's when its stacks were last sent */
    sm_u64_vec chosen;    /* of each profile to send, its week above its run */
    sm_content_ids ids;
    sm_ch_pieces pieces;
    sm_buffer extras; /* their rows */
} putting;

static sm_status ask(putting *put, const sm_store_filter *range, sm_error *error)
{
    sm_ch *ch = put->ch;
    sm_reply reply;
    sm_ch_sql(ch, "SELECT id_high, id_low, any(time), any(nanos), any(epoch) FROM ");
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
        uint32_t epoch = sm_reply_u32(&reply);
        put->known_epoch = epoch < put->known_epoch ? epoch : put->known_epoch;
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

/* Chooses the new profiles, or else those whose stacks a drop may have removed. */
static sm_status choose(putting *put, bool wants_new)
{
    const sm_batch *batch = put->batch;
    put->chosen.count = 0;
    for (size_t i = 0; i < batch->stored.count; i++) {
        int64_t time_s = sm_stored_time_s(&batch->stored.at[i]);
        if (wants_new ? batch->stored.at[i].was_known
                      : !sm_ch_was_swept(put->ch, batch->service, time_s, put->epochs.at[i]))
            continue;
        put->epochs.at[i] = put->ch->epoch;
        SM_TRY(SM_VEC_PUSH(&put->chosen, (uint64_t)(time_s / SM_CH_WEEK_S) << 32 | (i + 1)));
    }
    if (put->chosen.count)
        qsort(put->chosen.at, put->chosen.count, sizeof *put->chosen.at, compare_numbers);
    return SM_OK;
}

/* The time comes first, so that a later upload of a profile does not take the place of an earlier one. */
static sm_status make_nonce(uint64_t *nonce, sm_error *error)
{
    uint32_t chance;
    SM_TRY(sm_ch_random(&chance, error));
    *nonce = (uint64_t)time(NULL) << 32 | chance;
    return SM_OK;
}

/* Sends what the chosen profiles refer to, and with `commits` the profiles too. */
static sm_status send_chosen(putting *put, bool commits, sm_error *error)
{
    sm_ch_pieces *pieces = &put->pieces;
    if (!pieces->batch) {
        SM_TRY(sm_content_ids_init(&put->ids, put->batch->profile));
        *pieces = (sm_ch_pieces){.batch = put->batch, .ids = &put->ids, .epoch = put->ch->epoch};
        SM_TRY(make_nonce(&pieces->nonce, error));
    }
    for (size_t i = 0; i < put->chosen.count; i++) {
        uint32_t week = (uint32_t)(put->chosen.at[i] >> 32), run = (uint32_t)put->chosen.at[i];
        SM_TRY(sm_ch_pieces_add(pieces, run));
        if (commits)
            sm_ch_extras_add(&put->extras, put->batch->service, &put->batch->stored.at[run - 1],
                             pieces->epoch);
        bool week_goes_on = i + 1 < put->chosen.count && put->chosen.at[i + 1] >> 32 == week;
        if (week_goes_on && pieces->rows.count + put->extras.count < INSERT_BYTES)
            continue;
        SM_TRY(sm_ch_send_dictionaries(put->ch, put->batch, &put->ids, week, &pieces->stacks, error));
        SM_TRY(sm_ch_extras_insert(put->store, &put->extras, error));
        if (commits)
            SM_TRY(sm_ch_insert(put->ch, SM_CH_PROFILES, SM_CH_PIECE_COLUMNS, &pieces->rows, error));
        pieces->stacks.count = pieces->rows.count = 0;
    }
    return SM_OK;
}

/* A drop that ended before the commit has not seen it; see sweep.h. A profile that the store already had is
 * mended too, since the push that committed it may have been killed at this point. */
static sm_status mend(putting *put, sm_error *error)
{
    for (;;) {
        if (put->chosen.count)
            SM_TRY(sm_ch_refresh(put->ch, error));
        SM_TRY(choose(put, false));
        if (!put->chosen.count)
            return SM_OK;
        SM_TRY(send_chosen(put, false, error));
    }
}

static sm_status put_all(putting *put, sm_error *error)
{
    SM_TRY(sm_ch_refresh(put->ch, error));
    SM_TRY(sm_ch_make_durable(put->ch, error));
    put->known_epoch = put->ch->epoch;
    SM_TRY(find_known(put, error));
    for (size_t i = 0; i < put->batch->stored.count; i++)
        SM_TRY(SM_VEC_PUSH(&put->epochs, put->known_epoch));
    SM_TRY(choose(put, true));
    if (put->chosen.count)
        SM_TRY(send_chosen(put, true, error));
    return mend(put, error);
}

sm_status sm_ch_put(sm_store *store, sm_batch *batch, sm_error *error)
{
    putting put = {store, store->state, .batch = batch};
    sm_status status = put_all(&put, error);
    sm_known_fini(&put.known);
    sm_buffer_fini(&put.asked);
    SM_VEC_FINI(&put.epochs);
    SM_VEC_FINI(&put.chosen);
    sm_content_ids_fini(&put.ids);
    sm_ch_pieces_fini(&put.pieces);
    sm_buffer_fini(&put.extras);
    return status;
}
