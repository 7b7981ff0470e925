/* Collecting the edges or samples of a run. */
#include "read/formats/xhprof/run.h"

enum { MAX_EXPECTED_EDGES = 16 * 1024 };

sm_status sm_xhprof_begin(sm_xhprof_run *run, uint64_t entries)
{
    run->offset = run->sink->place;
    for (size_t i = 1; i < run->nodes.count; i++)
        run->node_of.at[run->nodes.at[i].row] = 0;
    run->edges.count = run->samples.count = run->nodes.count = 0;
    run->present = run->main_present = 0;
    /* Growing step by step shows in the merge benchmark. */
    SM_TRY(SM_VEC_RESERVE(&run->edges, entries < MAX_EXPECTED_EDGES ? entries : MAX_EXPECTED_EDGES));
    for (size_t i = 0; i < run->column_count; i++)
        run->columns[i].values.count = run->columns[i].places = 0;
    return SM_VEC_PUSH(&run->nodes, SM_STACK_ROOT);
}

/* The "@2" at the end of a name, or nothing. An anonymous class has an @ too, but no number. */
static sm_slice level_of(sm_slice name)
{
    size_t at = name.size;
    while (at && sm_is_digit(name.at[at - 1]))
        at--;
    bool is_marked = at > 1 && at < name.size && name.at[at - 1] == '@';
    return sm_slice_from(name, is_marked ? at - 1 : name.size);
}

static sm_status find_frame(sm_sink *sink, sm_slice name, sm_frame_id *id)
{
    if (!name.size)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "a function has no name");
    sm_slice level = level_of(name);
    sm_function function = {0};
    sm_frame frame = {0};
    SM_TRY(sm_profile_string(sink->profile, sm_slice_head(name, name.size - level.size), &function.name));
    SM_TRY(sm_profile_string(sink->profile, level, &frame.level));
    SM_TRY(sm_profile_function(sink->profile, &function, &frame.function));
    return sm_profile_frame(sink->profile, &frame, id);
}

/* Takes what is before the first "==>" off the text, with the arrow. */
static bool take_caller(sm_slice *text, sm_slice *caller)
{
    const char *arrow = sm_slice_find(*text, "==>");
    if (!arrow)
        return false;
    *caller = sm_slice_between(text->at, arrow);
    *text = sm_slice_from(*text, caller->size + strlen("==>"));
    return true;
}

static sm_status find_stacks(sm_sink *sink, sm_slice key, sm_edge_stacks *stacks)
{
    sm_slice caller;
    sm_frame_id frame;
    if (take_caller(&key, &caller)) {
        SM_TRY(find_frame(sink, caller, &frame));
        SM_TRY(sm_profile_stack(sink->profile, SM_STACK_ROOT, frame, &stacks->caller));
    }
    SM_TRY(find_frame(sink, key, &frame));
    SM_TRY(sm_profile_stack(sink->profile, SM_STACK_ROOT, frame, &stacks->callee));
    return sm_profile_stack(sink->profile, stacks->caller, frame, &stacks->edge);
}

/* Runs of one program list their edges in much the same order, so the next string is tried first. */
static inline sm_status find_key(sm_xhprof_run *run, sm_slice key, sm_string_id *id)
{
    sm_profile *profile = run->sink->profile;
    id->row = run->last_key.row + 1;
    if (id->row >= profile->strings.count || !sm_slice_equal(sm_profile_text(profile, *id), key))
        SM_TRY(sm_profile_string(profile, key, id));
    run->last_key = *id;
    return SM_OK;
}

/* Makes the profile's `edge_of_text` know the keys. Their names are interned after all of them, which keeps
 * the keys next to each other for find_key(). */
static sm_status find_keys(sm_xhprof_run *run, const sm_slice *keys, size_t count, sm_string_id *ids)
{
    sm_profile *profile = run->sink->profile;
    for (size_t i = 0; i < count; i++)
        SM_TRY(find_key(run, keys[i], &ids[i]));
    SM_TRY(SM_VEC_COVER(&profile->edge_of_text, profile->strings.count));
    for (size_t i = 0; i < count; i++) {
        sm_edge_stacks *stacks = &profile->edge_of_text.at[ids[i].row];
        if (!stacks->edge.row)
            SM_TRY(find_stacks(run->sink, keys[i], stacks));
    }
    return SM_OK;
}

/* No branch asks whether the node is new, since that cannot be predicted. There must be room for it. */
static inline uint32_t find_node(sm_xhprof_run *run, sm_stack_id stack, uint32_t *node_count)
{
    uint32_t *node = &run->node_of.at[stack.row], is_new = !*node & (stack.row != 0);
    uint32_t found = *node += is_new * *node_count;
    run->nodes.at[*node_count] = stack;
    *node_count += is_new;
    return found;
}

static sm_status add_edges(sm_xhprof_run *run, const sm_slice *keys, size_t count)
{
    const sm_profile *profile = run->sink->profile;
    sm_string_id ids[SM_XHPROF_BATCH_EDGES];
    SM_TRY(find_keys(run, keys, count, ids));
    SM_TRY(SM_VEC_COVER(&run->node_of, profile->stacks.count));
    SM_TRY(SM_VEC_RESERVE(&run->nodes, run->nodes.count + 2 * count));
    SM_TRY(SM_VEC_RESERVE(&run->edges, run->edges.count + count));
    uint32_t node_count = (uint32_t)run->nodes.count;
    for (size_t i = 0; i < count; i++) {
        sm_edge_stacks stacks = profile->edge_of_text.at[ids[i].row];
        uint32_t caller = find_node(run, stacks.caller, &node_count);
        run->edges.at[run->edges.count++] =
            (sm_xhprof_edge){stacks.edge, caller, find_node(run, stacks.callee, &node_count)};
    }
    run->nodes.count = node_count;
    return SM_OK;
}

sm_status sm_xhprof_add_edge(sm_xhprof_run *run, sm_slice key)
{
    run->in_main = sm_slice_is(key, "main()");
    return add_edges(run, &key, 1);
}

sm_status sm_xhprof_add_batch(sm_xhprof_run *run, const sm_xhprof_batch *batch)
{
    size_t first = run->edges.count, count = batch->edge_count;
    SM_TRY(add_edges(run, batch->keys, count));
    uint64_t present = 0;
    for (size_t i = 0; i < batch->column_count; i++) {
        sm_xhprof_column *column = &run->columns[batch->columns[i]];
        SM_TRY(SM_VEC_RESERVE(&column->values, run->edges.capacity));
        SM_TRY(SM_VEC_COVER(&column->values, first));
        column->values.count = first + count;
        int64_t *values = memcpy(column->values.at + first, batch->values[i], count * sizeof *values);
        for (size_t k = 0; column->places && k < count; k++) {
            if (__builtin_mul_overflow(values[k], sm_power_of_ten(column->places), &values[k]))
                return sm_sink_overflow(run->sink);
        }
        present |= (uint64_t)1 << batch->columns[i];
    }
    run->present |= present;
    for (size_t k = 0; k < count; k++)
        run->main_present |= sm_slice_is(batch->keys[k], "main()") ? present : 0;
    return SM_OK;
}

sm_status sm_xhprof_add_sample(sm_xhprof_run *run, sm_slice stack)
{
    sm_stack_id id = SM_STACK_ROOT;
    for (bool has_more = true; has_more;) {
        sm_slice name = stack;
        sm_frame_id frame;
        has_more = take_caller(&stack, &name);
        SM_TRY(find_frame(run->sink, name, &frame));
        SM_TRY(sm_profile_stack(run->sink->profile, id, frame, &id));
    }
    return SM_VEC_PUSH(&run->samples, id);
}

sm_status sm_xhprof_column_of(sm_xhprof_run *run, sm_slice key, unsigned *column)
{
    for (*column = 0; *column < run->column_count; ++*column) {
        if (sm_slice_equal(run->columns[*column].key, key))
            return SM_OK;
    }
    if (*column == SM_XHPROF_MAX_COLUMNS)
        return sm_sink_fail(run->sink, SM_ERR_LIMIT, "more than %d metrics", SM_XHPROF_MAX_COLUMNS);
    sm_string_id id;
    SM_TRY(sm_profile_string(run->sink->profile, key, &id));
    run->columns[run->column_count++].key = sm_profile_text(run->sink->profile, id);
    return SM_OK;
}

sm_status sm_xhprof_parse_value(sm_xhprof_run *run, sm_slice text, sm_decimal *value)
{
    sm_status status = sm_parse_decimal(text, 0, SM_MAX_PLACES, value);
    if (status == SM_ERR_LIMIT)
        return sm_sink_fail(run->sink, status, "the value overflows: it does not fit in 64 bits");
    return status ? sm_sink_fail(run->sink, status, "the value is not a finite number") : SM_OK;
}

sm_status sm_xhprof_align(sm_xhprof_run *run, sm_xhprof_column *column, sm_decimal *value)
{
    bool overflows = false;
    if (value->places > column->places) {
        int64_t factor = sm_power_of_ten(value->places - column->places);
        for (size_t i = 0; i < column->values.count; i++)
            overflows |= __builtin_mul_overflow(column->values.at[i], factor, &column->values.at[i]);
        column->places = value->places;
    }
    overflows |= __builtin_mul_overflow(value->digits, sm_power_of_ten(column->places - value->places),
                                        &value->digits);
    return overflows ? sm_sink_overflow(run->sink) : SM_OK;
}

void sm_xhprof_fini(sm_xhprof_run *run)
{
    SM_VEC_FINI(&run->nodes);
    SM_VEC_FINI(&run->node_of);
    for (size_t i = 0; i < run->column_count; i++)
        SM_VEC_FINI(&run->columns[i].values);
    SM_VEC_FINI(&run->edges);
    SM_VEC_FINI(&run->samples);
    SM_VEC_FINI(&run->edge_rows);
    SM_VEC_FINI(&run->cost_rows);
    SM_VEC_FINI(&run->self);
}

bool sm_xhprof_is_timestamp(sm_slice key)
{
    sm_slice microseconds;
    uint64_t number;
    return sm_slice_cut_last(&key, '.', &microseconds) && sm_parse_u64(key, &number) &&
           sm_parse_u64(microseconds, &number);
}
