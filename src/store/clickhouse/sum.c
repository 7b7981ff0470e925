/* Adding profiles up. One statement gives both the sums and how many profiles went into them, from one
 * reading of the table, so the two agree whatever is pushed meanwhile.
 *
 * The server adds, unless the runs of the sum have so few members that little would be left out of the reply
 * by it. Then it sends their pieces as they are. */
#include "model/metric.h"
#include "store/clickhouse/dictionaries.h"
#include "store/clickhouse/label_sets.h"
#include "store/clickhouse/operations.h"
#include "store/clickhouse/passing.h"

/* With 250 members a run, bench/fleet's server takes five times as long to add as to send. */
enum { FEWEST_MEMBERS_TO_ADD = 1000 };

/* A row of the reply: a piece, or the sums of one stack. */
typedef struct portion {
    const char *stacks;  /* `count` ids */
    const char *amounts; /* for each metric, `stride` bytes that end with `count` numbers */
    uint32_t count, stride;
    uint32_t run, label_set; /* the latter among `label_hashes` */
    sm_part part;
} portion;

typedef struct adding {
    sm_ch *ch;
    sm_summing *summing;
    bool is_summed, has_labels;
    sm_buffer members; /* the table that is sent */
    sm_buffer reply;
    SM_VEC(portion) portions;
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

static uint64_t stack_of(const portion *read, uint32_t position)
{
    uint64_t id;
    memcpy(&id, read->stacks + position * sizeof id, sizeof id);
    return id;
}

static __int128_t amount_of(const adding *add, const portion *read, sm_metric_id metric, uint32_t position)
{
    const char *end = read->amounts + (metric.row + 1) * (size_t)read->stride;
    __int128_t sum;
    int64_t amount;
    if (add->is_summed) {
        memcpy(&sum, end - sizeof sum, sizeof sum);
        return sum;
    }
    memcpy(&amount, end - (read->count - position) * sizeof amount, sizeof amount);
    return amount;
}

/* The row that only counts an empty piece has no sum. */
static void read_sums(sm_reply *reply, size_t width, portion *read)
{
    sm_slice stack = sm_reply_bytes(reply, sizeof(uint64_t));
    sm_slice amounts = sm_reply_bytes(reply, width * sizeof(__int128_t));
    read->stacks = stack.at;
    read->amounts = amounts.at;
    read->stride = sizeof(__int128_t);
    for (const char *byte = stack.at; !reply->is_bad && byte < sm_slice_end(amounts) && !read->count; byte++)
        read->count = *byte != 0;
}

static void read_piece(sm_reply *reply, size_t width, portion *read)
{
    size_t count = sm_reply_length(reply, sizeof(uint64_t));
    read->stacks = sm_reply_bytes(reply, count * sizeof(uint64_t)).at;
    reply->is_bad |= sm_reply_length(reply, 1) != width || count > UINT32_MAX / 16;
    read->amounts = reply->rest.at;
    read->count = (uint32_t)count;
    for (size_t i = 0; i < width; i++) {
        const char *start = reply->rest.at;
        reply->is_bad |= sm_reply_length(reply, sizeof(int64_t)) != count;
        sm_reply_bytes(reply, count * sizeof(int64_t));
        reply->is_bad |= i && reply->rest.at - start != read->stride;
        read->stride = (uint32_t)(reply->rest.at - start);
    }
}

static sm_status read_portion(adding *add, sm_reply *reply)
{
    sm_summing *summing = add->summing;
    portion read = {.part = sm_reply_u8(reply)};
    read.run = summing->members ? sm_reply_u32(reply) : 0;
    uint64_t label_hash = add->has_labels ? sm_reply_u64(reply) : 0;
    summing->profiles += sm_reply_u64(reply); /* each is counted in one of its rows */
    (add->is_summed ? read_sums : read_piece)(reply, summing->profile->metrics.count, &read);
    reply->is_bad |= read.part >= SM_PART_COUNT || read.run > summing->profile->run_count ||
                     (summing->members && !read.run);
    if (reply->is_bad || !read.count)
        return SM_OK;
    for (uint32_t i = 0, row; i < read.count; i++)
        SM_TRY(SM_DICT_INTERN(&add->stack_ids, &(uint64_t){stack_of(&read, i)}, &row));
    SM_TRY(SM_DICT_INTERN(&add->label_hashes, &label_hash, &read.label_set));
    return SM_VEC_PUSH(&add->portions, read);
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

static sm_status add_portion(adding *add, const portion *read, sm_error *error)
{
    sm_profile *profile = add->summing->profile;
    for (uint32_t i = 0, row; i < read->count; i++) {
        uint64_t id = stack_of(read, i);
        sm_sum_key key = {add->stacks[SM_DICT_FIND(&add->stack_ids, &id)], add->label_sets[read->label_set],
                          read->run};
        if (!fits(profile, read->part, key.stack))
            return sm_ch_lacks(add->ch, "stack", id, error);
        SM_TRY(sm_profile_row(profile, read->part, key, &row));
        for (sm_metric_id metric = {0}; metric.row < profile->metrics.count; metric.row++) {
            __int128_t amount = amount_of(add, read, metric, i);
            if (amount != (int64_t)amount)
                return SM_ERR_LIMIT;
            SM_TRY(sm_profile_add(profile, read->part, row, metric, (int64_t)amount));
        }
    }
    return SM_OK;
}

static int compare_runs(const void *left, const void *right)
{
    return SM_ORDER(((const portion *)left)->run, ((const portion *)right)->run);
}

static sm_status add_all(adding *add, sm_error *error)
{
    sm_summing *summing = add->summing;
    sm_reply reply = {.rest = sm_buffer_slice(&add->reply)};
    while (sm_reply_has_more(&reply))
        SM_TRY(read_portion(add, &reply));
    SM_TRY(sm_ch_check(add->ch, &reply, error));
    add->stacks = SM_NEW_ARRAY(sm_stack_id, add->stack_ids.count);
    add->label_sets = SM_NEW_ARRAY(sm_labels_id, add->label_hashes.count);
    if (!add->stacks || !add->label_sets)
        return SM_ERR_MEMORY;
    SM_TRY(sm_ch_fetch_stacks(add->ch, summing, &add->stack_ids, add->stacks, error));
    if (add->has_labels)
        SM_TRY(sm_ch_fetch_label_sets(add->ch, summing, &add->label_hashes, add->label_sets, error));
    if (summing->members && add->portions.count)
        qsort(add->portions.at, add->portions.count, sizeof *add->portions.at, compare_runs);
    for (size_t i = 0; i < add->portions.count; i++)
        SM_TRY(add_portion(add, &add->portions.at[i], error));
    return SM_OK;
}

static sm_status ask(adding *add, sm_error *error)
{
    sm_ch *ch = add->ch;
    sm_ch_conditions selection = {.filter = add->summing->filter, .kind = add->summing->kind};
    sm_reply reply;
    SM_TRY(sm_ch_prepare_tests(ch, &selection, error));
    sql_portions(add, &selection);
    SM_TRY(sm_ch_select(ch, &reply, error));
    add->reply = ch->reply;
    ch->reply = (sm_buffer){0};
    return SM_OK;
}

sm_status sm_ch_sum(sm_store *store, sm_summing *summing, sm_error *error)
{
    const sm_members *members = summing->members;
    adding add = {store->state, summing,
                  !members || members->count / summing->profile->run_count >= FEWEST_MEMBERS_TO_ADD,
                  .has_labels = sm_label_keys_want_any(summing->keys)};
    sm_status status = ask(&add, error);
    status = status ? status : add_all(&add, error);
    sm_buffer_fini(&add.members);
    sm_buffer_fini(&add.reply);
    SM_VEC_FINI(&add.portions);
    SM_DICT_FINI(&add.stack_ids);
    SM_DICT_FINI(&add.label_hashes);
    free(add.stacks);
    free(add.label_sets);
    return status;
}
