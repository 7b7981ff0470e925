/* Adding profiles up. One statement gives both the sums and how many profiles went into them, from one
 * reading of the table, so the two agree whatever is pushed meanwhile.
 *
 * The server adds, unless the runs are small. Then it sends their pieces as they are. */
#include "store/clickhouse/dictionaries.h"
#include "store/clickhouse/label_sets.h"
#include "store/clickhouse/operations.h"
#include "store/clickhouse/passing.h"
#include "store/portions.h"

typedef struct adding {
    sm_ch *ch;
    sm_summing *summing;
    bool is_summed, has_labels;
    sm_buffer members;    /* the table that is sent */
    sm_portions portions; /* at first with rows of the next two, for stacks and labels */
    sm_ch_id_set stack_ids, label_hashes;
    sm_stack_id *stacks;      /* like `stack_ids` */
    sm_labels_id *label_sets; /* like `label_hashes` */
} adding;

/* The profiles that count, each with the first of its pieces that passes, and a member with its run. */
static void sql_chosen(adding *add, const sm_ch_conditions *selection)
{
    sm_ch *ch = add->ch;
    const sm_members *members = add->summing->members;
    if (!members) {
        sm_ch_sql(ch, "(SELECT id_low, upload, head FROM ");
        sm_ch_sql_profiles(ch, selection, "");
        sm_ch_sql(ch, ") AS chosen");
        return;
    }
    for (const sm_member *member = members->at; member < members->at + members->count; member++) {
        sm_row_put_u64(&add->members, member->id.low);
        sm_row_put_u64(&add->members, member->upload);
        sm_row_put_u32(&add->members, member->piece);
        sm_row_put_u32(&add->members, member->run);
    }
    sm_ch_sql(ch, "members");
    sm_ch_attach(ch, "members", "id_low UInt64, upload UInt64, head UInt32, run UInt32", &add->members);
}

/* An empty piece gives one row of zeroes, so that its profile is counted. */
static void sql_array_join(sm_ch *ch, const sm_summing *summing)
{
    sm_ch_sql(ch, " LEFT ARRAY JOIN stacks AS stack, arrayEnumerate(stacks) AS place");
    for (size_t i = 1; i <= summing->profile->metrics.count; i++)
        sm_ch_sql(ch, ", amounts[%zu] AS amount%zu", i, i);
    if (sm_label_keys_want_any(summing->keys)) {
        /* Here it is computed once for each piece, and not for each of its sums. */
        sm_ch_sql(ch, ", arrayResize(emptyArrayUInt64(), length(stacks), ");
        sm_ch_sql_label_set(ch, summing->keys);
        sm_ch_sql(ch, ") AS label_set");
    }
}

static void sql_sums(const adding *add)
{
    const sm_summing *summing = add->summing;
    sm_ch_sql(add->ch, "%s, countIf(place <= 1 AND piece = head), stack",
              add->has_labels ? ", label_set" : "");
    /* A sum of Int64 would wrap without a word. */
    for (size_t i = 1; i <= summing->profile->metrics.count; i++)
        sm_ch_sql(add->ch, ", sum(toDecimal128(amount%zu, 0))", i);
}

static void sql_pieces(const adding *add)
{
    if (add->has_labels) {
        sm_ch_sql(add->ch, ", ");
        sm_ch_sql_label_set(add->ch, add->summing->keys);
    }
    sm_ch_sql(add->ch, ", toUInt64(piece = head), stacks, amounts");
}

static void sql_portions(adding *add, const sm_ch_conditions *selection)
{
    sm_ch *ch = add->ch;
    const sm_summing *summing = add->summing;
    const char *run = summing->members ? ", run" : "";
    sm_ch_sql(ch, "SELECT part%s", run);
    (add->is_summed ? sql_sums : sql_pieces)(add);
    sm_ch_sql(ch, " FROM ");
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    if (add->is_summed)
        sql_array_join(ch, summing);
    sm_ch_sql(ch, " GLOBAL ALL INNER JOIN ");
    sql_chosen(add, selection);
    sm_ch_sql(ch, " USING (id_low, upload) PREWHERE ");
    sm_ch_sql_scope(ch, selection);
    sm_ch_sql(ch, " AND ");
    sm_ch_sql_passes(ch, summing->filter);
    if (add->is_summed)
        sm_ch_sql(ch, " GROUP BY part, stack%s%s", add->has_labels ? ", label_set" : "", run);
}

static sm_status add_row(adding *add, sm_part part, sm_sum_key key, uint64_t stack, int64_t **amounts)
{
    SM_TRY(SM_DICT_INTERN(&add->stack_ids, &stack, &key.stack.row));
    return sm_portions_add(&add->portions, part, key, amounts);
}

static sm_status read_sums(adding *add, sm_reply *reply, sm_part part, sm_sum_key key, uint64_t label_hash)
{
    uint64_t stack = sm_reply_u64(reply);
    sm_reply sums = {.rest = sm_reply_bytes(reply, add->portions.width * sizeof(__int128_t))};
    /* The row that only counts an empty piece is left out. */
    bool is_empty = !stack;
    for (sm_reply each = sums; is_empty && sm_reply_has_more(&each);)
        is_empty = !sm_reply_i128(&each);
    if (is_empty)
        return SM_OK;
    int64_t *amounts;
    SM_TRY(SM_DICT_INTERN(&add->label_hashes, &label_hash, &key.labels.row));
    SM_TRY(add_row(add, part, key, stack, &amounts));
    for (size_t m = 0; m < add->portions.width; m++) {
        __int128_t sum = sm_reply_i128(&sums);
        amounts[m] = (int64_t)sum;
        if (amounts[m] != sum)
            return SM_ERR_LIMIT;
    }
    return SM_OK;
}

static sm_status read_piece(adding *add, sm_reply *reply, sm_part part, sm_sum_key key, uint64_t label_hash)
{
    size_t count = sm_reply_length(reply, sizeof(uint64_t)), width = add->portions.width;
    size_t first = add->portions.amounts.count;
    if (count)
        SM_TRY(SM_DICT_INTERN(&add->label_hashes, &label_hash, &key.labels.row));
    for (size_t i = 0; i < count; i++)
        SM_TRY(add_row(add, part, key, sm_reply_u64(reply), &(int64_t *){0}));
    reply->is_bad |= sm_reply_length(reply, 1) != width;
    for (size_t m = 0; m < width; m++) {
        reply->is_bad |= sm_reply_length(reply, sizeof(int64_t)) != count;
        for (size_t i = 0; i < count; i++)
            add->portions.amounts.at[first + i * width + m] = (int64_t)sm_reply_u64(reply);
    }
    return SM_OK;
}

static sm_status read_portion(adding *add, sm_reply *reply)
{
    sm_summing *summing = add->summing;
    sm_part part = sm_reply_u8(reply);
    sm_sum_key key = {.run = summing->members ? sm_reply_u32(reply) : 0};
    uint64_t label_hash = add->has_labels ? sm_reply_u64(reply) : 0;
    summing->profiles += sm_reply_u64(reply); /* each is counted in one of its rows */
    reply->is_bad |=
        part >= SM_PART_COUNT || key.run > summing->profile->run_count || (summing->members && !key.run);
    return (add->is_summed ? read_sums : read_piece)(add, reply, part, key, label_hash);
}

/* Whether a stack has as many frames as the part allows. */
static bool fits(const sm_profile *profile, sm_part part, sm_stack_id stack)
{
    if (part == SM_PART_SAMPLES)
        return true;
    sm_stack_id above = profile->stacks.at[stack.row].parent;
    if (part == SM_PART_EDGES)
        above = profile->stacks.at[above.row].parent;
    return !above.row;
}

static sm_status name_rows(adding *add, sm_portion *portion, sm_error *error)
{
    sm_stack_id *stacks = add->portions.stacks.at + portion->first;
    portion->labels = add->label_sets[portion->labels.row];
    for (uint32_t i = 0; i < portion->count; i++) {
        if (!fits(add->summing->profile, portion->part, add->stacks[stacks[i].row]))
            return sm_ch_lacks(add->ch, "stack", add->stack_ids.at[stacks[i].row], error);
        stacks[i] = add->stacks[stacks[i].row];
    }
    return SM_OK;
}

static sm_status add_all(adding *add, sm_error *error)
{
    sm_summing *summing = add->summing;
    add->stacks = SM_NEW_ARRAY(sm_stack_id, add->stack_ids.count);
    add->label_sets = SM_NEW_ARRAY(sm_labels_id, add->label_hashes.count);
    if (!add->stacks || !add->label_sets)
        return SM_ERR_MEMORY;
    SM_TRY(sm_ch_fetch_stacks(add->ch, summing, &add->stack_ids, add->stacks, error));
    if (add->has_labels)
        SM_TRY(sm_ch_fetch_label_sets(add->ch, summing, &add->label_hashes, add->label_sets, error));
    for (size_t i = 0; i < add->portions.list.count; i++)
        SM_TRY(name_rows(add, &add->portions.list.at[i], error));
    return sm_portions_add_up(&add->portions, summing->profile);
}

static sm_status ask(adding *add, sm_error *error)
{
    sm_ch *ch = add->ch;
    sm_ch_conditions selection = {.filter = add->summing->filter, .kind = add->summing->kind};
    sm_reply reply;
    SM_TRY(sm_ch_prepare_tests(ch, &selection, error));
    sql_portions(add, &selection);
    SM_TRY(sm_ch_select(ch, &reply, error));
    while (sm_reply_has_more(&reply))
        SM_TRY(read_portion(add, &reply));
    return sm_ch_check(ch, &reply, error);
}

sm_status sm_ch_sum(sm_store *store, sm_summing *summing, sm_error *error)
{
    adding add = {store->state, summing, !sm_summing_has_small_runs(summing),
                  sm_label_keys_want_any(summing->keys), .portions.width = summing->profile->metrics.count};
    sm_status status = ask(&add, error);
    status = status ? status : add_all(&add, error);
    sm_buffer_fini(&add.members);
    sm_portions_fini(&add.portions);
    SM_DICT_FINI(&add.stack_ids);
    SM_DICT_FINI(&add.label_hashes);
    free(add.stacks);
    free(add.label_sets);
    return status;
}
