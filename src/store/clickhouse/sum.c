/* Adding profiles up. One statement gives both the sums and how many profiles went into them, from one
 * reading of the table, so the two agree whatever is pushed meanwhile. */
#include "model/metric.h"
#include "store/clickhouse/dictionaries.h"
#include "store/clickhouse/label_sets.h"
#include "store/clickhouse/operations.h"
#include "store/clickhouse/passing.h"

typedef struct adding {
    sm_ch *ch;
    sm_summing *summing;
    sm_buffer members; /* the table that is sent */
    sm_buffer sums;    /* the reply, which is read twice */
    sm_ch_id_set stack_ids, label_hashes;
    sm_stack_id *stacks;      /* like `stack_ids` */
    sm_labels_id *label_sets; /* like `label_hashes` */
} adding;

/* A row of the reply. */
typedef struct group {
    uint8_t part;
    uint64_t stack, label_set;
    uint32_t run;
    uint64_t profiles; /* each profile is counted in one of its groups */
    sm_reply amounts;
} group;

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

static void sql_sums(adding *add, const sm_ch_conditions *selection)
{
    sm_ch *ch = add->ch;
    const sm_summing *summing = add->summing;
    const char *labels = sm_label_keys_want_any(summing->keys) ? ", label_set" : "",
               *run = summing->members ? ", run" : "";
    sm_ch_sql(ch, "SELECT part, stack%s%s, countIf(place <= 1 AND piece = head)", labels, run);
    /* A sum of Int64 would wrap without a word. */
    for (size_t i = 1; i <= summing->profile->metrics.count; i++)
        sm_ch_sql(ch, ", sum(toDecimal128(amount%zu, 0))", i);
    sm_ch_sql(ch, " FROM ");
    sm_ch_sql_table(ch, SM_CH_PROFILES);
    sql_array_join(ch, summing);
    sm_ch_sql(ch, " GLOBAL ALL INNER JOIN ");
    sql_chosen(add, selection);
    sm_ch_sql(ch, " USING (id_low, upload) PREWHERE ");
    sm_ch_sql_scope(ch, selection);
    sm_ch_sql(ch, " AND ");
    sm_ch_sql_passes(ch, summing->filter);
    sm_ch_sql(ch, " GROUP BY part, stack%s%s", labels, run);
}

static group read_group(sm_reply *reply, const sm_summing *summing)
{
    group read = {.part = sm_reply_u8(reply)};
    read.stack = sm_reply_u64(reply);
    read.label_set = sm_label_keys_want_any(summing->keys) ? sm_reply_u64(reply) : 0;
    read.run = summing->members ? sm_reply_u32(reply) : 0;
    read.profiles = sm_reply_u64(reply);
    read.amounts.rest = sm_reply_bytes(reply, summing->profile->metrics.count * sizeof(__int128_t));
    reply->is_bad |= read.part >= SM_PART_COUNT || read.run > summing->profile->run_count ||
                     (summing->members && !read.run);
    return read;
}

static bool is_empty(group read)
{
    while (!read.stack && sm_reply_has_more(&read.amounts))
        if (sm_reply_i128(&read.amounts))
            return false;
    return !read.stack;
}

static sm_status find_wanted(adding *add, sm_error *error)
{
    sm_reply reply = {.rest = sm_buffer_slice(&add->sums)};
    while (sm_reply_has_more(&reply)) {
        group read = read_group(&reply, add->summing);
        uint32_t row;
        if (is_empty(read))
            continue;
        SM_TRY(SM_DICT_INTERN(&add->stack_ids, &read.stack, &row));
        SM_TRY(SM_DICT_INTERN(&add->label_hashes, &read.label_set, &row));
    }
    return sm_ch_check(add->ch, &reply, error);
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

static sm_status add_group(adding *add, group read, sm_error *error)
{
    sm_profile *profile = add->summing->profile;
    sm_sum_key key = {add->stacks[SM_DICT_FIND(&add->stack_ids, &read.stack)],
                      add->label_sets[SM_DICT_FIND(&add->label_hashes, &read.label_set)], read.run};
    if (!fits(profile, read.part, key.stack))
        return sm_ch_lacks(add->ch, "stack", read.stack, error);
    uint32_t row;
    SM_TRY(sm_profile_row(profile, read.part, key, &row));
    for (sm_metric_id metric = {0}; metric.row < profile->metrics.count; metric.row++) {
        __int128_t amount = sm_reply_i128(&read.amounts);
        if (amount != (int64_t)amount)
            return SM_ERR_LIMIT;
        SM_TRY(sm_profile_add(profile, read.part, row, metric, (int64_t)amount));
    }
    return SM_OK;
}

static sm_status add_all(adding *add, sm_error *error)
{
    sm_summing *summing = add->summing;
    SM_TRY(find_wanted(add, error));
    add->stacks = SM_NEW_ARRAY(sm_stack_id, add->stack_ids.count);
    add->label_sets = SM_NEW_ARRAY(sm_labels_id, add->label_hashes.count);
    if (!add->stacks || !add->label_sets)
        return SM_ERR_MEMORY;
    SM_TRY(sm_ch_fetch_stacks(add->ch, summing, &add->stack_ids, add->stacks, error));
    if (sm_label_keys_want_any(summing->keys))
        SM_TRY(sm_ch_fetch_label_sets(add->ch, summing, &add->label_hashes, add->label_sets, error));
    for (sm_reply reply = {.rest = sm_buffer_slice(&add->sums)}; sm_reply_has_more(&reply);) {
        group read = read_group(&reply, summing);
        summing->profiles += read.profiles;
        if (!is_empty(read))
            SM_TRY(add_group(add, read, error));
    }
    return SM_OK;
}

static sm_status ask(adding *add, sm_error *error)
{
    sm_ch *ch = add->ch;
    sm_ch_conditions selection = {.filter = add->summing->filter, .kind = add->summing->kind};
    sm_reply reply;
    SM_TRY(sm_ch_prepare_tests(ch, &selection, error));
    sql_sums(add, &selection);
    SM_TRY(sm_ch_select(ch, &reply, error));
    add->sums = ch->reply;
    ch->reply = (sm_buffer){0};
    return SM_OK;
}

sm_status sm_ch_sum(sm_store *store, sm_summing *summing, sm_error *error)
{
    adding add = {.ch = store->state, .summing = summing};
    sm_status status = ask(&add, error);
    status = status ? status : add_all(&add, error);
    sm_buffer_fini(&add.members);
    sm_buffer_fini(&add.sums);
    SM_DICT_FINI(&add.stack_ids);
    SM_DICT_FINI(&add.label_hashes);
    free(add.stacks);
    free(add.label_sets);
    return status;
}
