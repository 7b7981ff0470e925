/* Reading stacks and frames back: first the stacks that were asked for, then their parents level by level
 * from the deepest, then all their frames. */
#include "base/number.h"
#include "store/clickhouse/dictionaries.h"

enum { ANY_LEVEL = -1, LEVEL_COUNT = UINT8_MAX + 1 };

/* Naming an id to the server costs as much as receiving several unwanted rows. Tuned on bench/fleet. */
enum { MANY_IDS = 2000, ROWS_PER_ID = 4 };

/* A row of `stacks`. It has no frames until it is fetched. */
typedef struct segment {
    uint32_t parent; /* among the segments */
    uint32_t frame_count;
    size_t first_frame; /* in `frame_rows` */
    sm_stack_id stack;
    uint8_t level;
} segment;

typedef struct fetching {
    sm_ch *ch;
    const sm_summing *summing;
    sm_ch_id_set stack_ids;          /* row 0 is the root */
    SM_VEC(segment) segments;        /* like `stack_ids` */
    sm_u32_vec parents[LEVEL_COUNT]; /* the segments that are wanted at each level; some repeat */
    sm_ch_id_set frame_ids;
    sm_u32_vec frame_rows; /* of `frame_ids` */
    sm_u32_vec frames;     /* like `frame_ids`: the profile's row plus one, once it is fetched */
    sm_u64_vec wanted;
} fetching;

static sm_status find_segment(fetching *fetch, uint64_t id, uint32_t *row)
{
    SM_TRY(SM_DICT_INTERN(&fetch->stack_ids, &id, row));
    return SM_VEC_COVER(&fetch->segments, (size_t)fetch->stack_ids.count);
}

/* A row whose content does not give its id is passed over, and so is missing unless it has a sound twin. */
static sm_status read_segment(fetching *fetch, sm_reply *reply)
{
    uint64_t id = sm_reply_u64(reply), parent_id = sm_reply_u64(reply), content_id = parent_id;
    segment found = {.level = sm_reply_u8(reply), .first_frame = fetch->frame_rows.count};
    found.frame_count = (uint32_t)sm_reply_length(reply, sizeof id);
    sm_reply frames = {.rest = sm_reply_bytes(reply, found.frame_count * sizeof id)};
    uint32_t row = SM_DICT_FIND(&fetch->stack_ids, &id);
    if (row == SM_DICT_MISSING || !row || fetch->segments.at[row].frame_count)
        return SM_OK;
    for (sm_reply each = frames; sm_reply_has_more(&each);)
        content_id = sm_stack_content_id(content_id, sm_reply_u64(&each));
    if (content_id != id || !found.level != !parent_id)
        return SM_OK;
    while (sm_reply_has_more(&frames)) {
        uint64_t frame_id = sm_reply_u64(&frames);
        uint32_t frame;
        SM_TRY(SM_DICT_INTERN(&fetch->frame_ids, &frame_id, &frame));
        SM_TRY(SM_VEC_PUSH(&fetch->frame_rows, frame));
    }
    SM_TRY(find_segment(fetch, parent_id, &found.parent));
    fetch->segments.at[row] = found;
    return found.level ? SM_VEC_PUSH(&fetch->parents[found.level - 1], found.parent) : SM_OK;
}

static sm_status read_strings(sm_profile *profile, sm_reply *reply, sm_string_id *const *ids)
{
    for (; *ids; ids++)
        SM_TRY(sm_profile_string(profile, sm_reply_text(reply), *ids));
    return SM_OK;
}

static sm_status read_frame(fetching *fetch, sm_reply *reply)
{
    sm_profile *profile = fetch->summing->profile;
    sm_function function = {0};
    sm_mapping mapping = {0};
    sm_frame frame = {0};
    uint64_t id = sm_reply_u64(reply);
    SM_TRY(read_strings(
        profile, reply,
        (sm_string_id *[]){&function.name, &function.file, &function.module, &function.link_name, NULL}));
    function.line = sm_reply_u32(reply);
    function.column = sm_reply_u32(reply);
    SM_TRY(sm_profile_string(profile, sm_reply_text(reply), &frame.file));
    frame.line = sm_reply_u32(reply);
    frame.column = sm_reply_u32(reply);
    SM_TRY(sm_profile_string(profile, sm_reply_text(reply), &frame.level));
    frame.inlined = sm_reply_u8(reply) != 0;
    frame.folded = sm_reply_u8(reply) != 0;
    frame.address = sm_reply_u64(reply);
    SM_TRY(read_strings(profile, reply, (sm_string_id *[]){&mapping.path, &mapping.build_id, NULL}));
    mapping.start = sm_reply_u64(reply);
    mapping.end = sm_reply_u64(reply);
    mapping.file_offset = sm_reply_u64(reply);
    mapping.load_bias = sm_reply_u64(reply);
    uint32_t row = SM_DICT_FIND(&fetch->frame_ids, &id);
    if (row == SM_DICT_MISSING || fetch->frames.at[row])
        return SM_OK;
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    if (fetch->summing->addresses)
        SM_TRY(sm_profile_mapping(profile, &mapping, &frame.mapping));
    frame = sm_frame_keep(frame, fetch->summing->lines, fetch->summing->addresses);
    sm_frame_id interned;
    SM_TRY(sm_profile_frame(profile, &frame, &interned));
    fetch->frames.at[row] = interned.row + 1;
    return SM_OK;
}

static int compare_ids(const void *a, const void *b)
{
    return SM_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void sort_wanted(sm_u64_vec *wanted)
{
    if (!wanted->count)
        return;
    qsort(wanted->at, wanted->count, sizeof *wanted->at, compare_ids);
    size_t kept = 1;
    for (size_t i = 1; i < wanted->count; i++)
        if (wanted->at[i] != wanted->at[kept - 1])
            wanted->at[kept++] = wanted->at[i];
    wanted->count = kept;
}

static void sql_rows(fetching *fetch, const char *columns, sm_ch_table table, int level)
{
    sm_ch *ch = fetch->ch;
    const sm_store_filter *filter = fetch->summing->filter;
    sm_ch_sql(ch, "SELECT %s FROM ", columns);
    sm_ch_sql_table(ch, table);
    sm_ch_sql(ch, " WHERE service = ");
    sm_ch_quote(&ch->sql, filter->service);
    /* A drop keeps in spare weeks what it may have to put back. */
    sm_ch_sql(ch, " AND (week >= %d OR week >= %" PRId64 " AND week <= %" PRId64 ")", SM_CH_WEEKS,
              filter->since_s / SM_CH_WEEK_S, (filter->until_s - 1) / SM_CH_WEEK_S);
    if (level != ANY_LEVEL)
        sm_ch_sql(ch, " AND level = %d", level);
}

/* Reads the rows with these ids, which are in order, or all rows if `ids` is NULL. */
static sm_status read_rows(fetching *fetch, sm_ch_table table, int level, const uint64_t *ids, size_t count,
                           sm_error *error)
{
    sm_ch *ch = fetch->ch;
    sm_reply reply;
    sql_rows(fetch, table == SM_CH_STACKS ? "id, parent, level, frames" : SM_CH_FRAME_COLUMNS, table, level);
    if (ids) {
        sm_ch_sql(ch, " AND id >= %" PRIu64 " AND id <= %" PRIu64 " AND id GLOBAL IN ", ids[0],
                  ids[count - 1]);
        sm_ch_sql_ids(ch, ids, count);
    }
    SM_TRY(sm_ch_select(ch, &reply, error));
    while (sm_reply_has_more(&reply))
        SM_TRY(table == SM_CH_STACKS ? read_segment(fetch, &reply) : read_frame(fetch, &reply));
    return sm_ch_check(ch, &reply, error);
}

/* The ids go in order, so that each statement reads another stretch of the table. Empties `wanted`. */
static sm_status fetch_wanted(fetching *fetch, sm_ch_table table, int level, sm_error *error)
{
    sort_wanted(&fetch->wanted);
    size_t count = fetch->wanted.count;
    fetch->wanted.count = 0;
    if (count >= MANY_IDS) {
        uint64_t stored;
        sql_rows(fetch, "count()", table, level);
        SM_TRY(sm_ch_select_number(fetch->ch, &stored, error));
        if (stored / ROWS_PER_ID <= count)
            return read_rows(fetch, table, level, NULL, 0, error);
    }
    for (size_t done = 0; done < count; done += SM_CH_MOST_IDS) {
        size_t some = count - done < SM_CH_MOST_IDS ? count - done : SM_CH_MOST_IDS;
        SM_TRY(read_rows(fetch, table, level, fetch->wanted.at + done, some, error));
    }
    return SM_OK;
}

static sm_status fetch_segments(fetching *fetch, sm_error *error)
{
    for (uint32_t row = 1; row < fetch->stack_ids.count; row++)
        SM_TRY(SM_VEC_PUSH(&fetch->wanted, fetch->stack_ids.at[row]));
    SM_TRY(fetch_wanted(fetch, SM_CH_STACKS, ANY_LEVEL, error));
    for (int level = LEVEL_COUNT; level--;) {
        const sm_u32_vec *parents = &fetch->parents[level];
        for (size_t i = 0; i < parents->count; i++)
            if (!fetch->segments.at[parents->at[i]].frame_count)
                SM_TRY(SM_VEC_PUSH(&fetch->wanted, fetch->stack_ids.at[parents->at[i]]));
        SM_TRY(fetch_wanted(fetch, SM_CH_STACKS, level, error));
    }
    for (uint32_t row = 1; row < fetch->stack_ids.count; row++) {
        const segment *found = &fetch->segments.at[row], *parent = &fetch->segments.at[found->parent];
        if (!found->frame_count ||
            (found->parent && parent->frame_count && parent->level + 1 != found->level))
            return sm_ch_lacks(fetch->ch, "stack", fetch->stack_ids.at[row], error);
    }
    return SM_OK;
}

static sm_status fetch_frames(fetching *fetch, sm_error *error)
{
    SM_TRY(SM_VEC_COVER(&fetch->frames, (size_t)fetch->frame_ids.count));
    for (uint32_t row = 0; row < fetch->frame_ids.count; row++)
        SM_TRY(SM_VEC_PUSH(&fetch->wanted, fetch->frame_ids.at[row]));
    SM_TRY(fetch_wanted(fetch, SM_CH_FRAMES, ANY_LEVEL, error));
    for (uint32_t row = 0; row < fetch->frame_ids.count; row++)
        if (!fetch->frames.at[row])
            return sm_ch_lacks(fetch->ch, "frame", fetch->frame_ids.at[row], error);
    return SM_OK;
}

static sm_status intern_segment(fetching *fetch, segment *found)
{
    found->stack = fetch->segments.at[found->parent].stack;
    for (uint32_t i = 0; i < found->frame_count; i++) {
        sm_frame_id frame = {fetch->frames.at[fetch->frame_rows.at[found->first_frame + i]] - 1};
        SM_TRY(sm_profile_stack(fetch->summing->profile, found->stack, frame, &found->stack));
    }
    return SM_OK;
}

static sm_status intern_segments(fetching *fetch)
{
    size_t left = fetch->segments.count;
    for (unsigned level = 0; left; level++) {
        for (size_t row = 0; row < fetch->segments.count; row++) {
            if (fetch->segments.at[row].level == level) {
                SM_TRY(intern_segment(fetch, &fetch->segments.at[row]));
                left--;
            }
        }
    }
    return SM_OK;
}

static sm_status fetch_all(fetching *fetch, const sm_ch_id_set *ids, sm_stack_id *stacks, sm_error *error)
{
    uint32_t row;
    SM_TRY(find_segment(fetch, 0, &row));
    for (uint32_t i = 0; i < ids->count; i++)
        SM_TRY(find_segment(fetch, ids->at[i], &row));
    SM_TRY(fetch_segments(fetch, error));
    SM_TRY(fetch_frames(fetch, error));
    SM_TRY(intern_segments(fetch));
    for (uint32_t i = 0; i < ids->count; i++)
        stacks[i] = fetch->segments.at[SM_DICT_FIND(&fetch->stack_ids, &ids->at[i])].stack;
    return SM_OK;
}

sm_status sm_ch_fetch_stacks(sm_ch *ch, const sm_summing *summing, const sm_ch_id_set *ids,
                             sm_stack_id *stacks, sm_error *error)
{
    fetching fetch = {.ch = ch, .summing = summing};
    sm_status status = fetch_all(&fetch, ids, stacks, error);
    SM_DICT_FINI(&fetch.stack_ids);
    SM_VEC_FINI(&fetch.segments);
    for (size_t level = 0; level < LEVEL_COUNT; level++)
        SM_VEC_FINI(&fetch.parents[level]);
    SM_DICT_FINI(&fetch.frame_ids);
    SM_VEC_FINI(&fetch.frame_rows);
    SM_VEC_FINI(&fetch.frames);
    SM_VEC_FINI(&fetch.wanted);
    return status;
}

sm_status sm_ch_describe_kind(sm_ch *ch, sm_kind *kind, sm_error *error)
{
    sm_reply reply;
    sm_ch_sql(ch, "SELECT any(description) FROM ");
    sm_ch_sql_table(ch, SM_CH_KINDS);
    sm_ch_sql(ch, " WHERE id = %" PRIu64 " GROUP BY id", kind->id);
    SM_TRY(sm_ch_select(ch, &reply, error));
    sm_slice file = sm_reply_text(&reply);
    sm_status status = reply.is_bad ? SM_ERR_FORMAT : sm_kind_decode(file, &kind->description, error);
    return status == SM_ERR_FORMAT ? sm_ch_lacks(ch, "kind", kind->id, error) : status;
}
