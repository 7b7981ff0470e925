/* Collecting the edges or samples of a run. */
#include "read/xhprof/run.h"

sm_status sm_xhprof_begin(sm_xhprof_run *run)
{
    run->offset = run->sink->place;
    for (size_t i = 1; i < run->nodes.count; i++)
        run->node_of.at[run->nodes.at[i].name.row] = 0;
    run->edges.count = run->samples.count = run->nodes.count = 0;
    run->present = run->main_present = 0;
    for (size_t i = 0; i < run->column_count; i++)
        run->columns[i].values.count = run->columns[i].places = 0;
    return SM_VEC_PUSH(&run->nodes, (sm_xhprof_node){0});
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

static sm_status add_node(sm_xhprof_run *run, sm_string_id marked_name)
{
    sm_profile *profile = run->sink->profile;
    sm_slice name = sm_profile_text(profile, marked_name), level = level_of(name);
    sm_function function = {.name = marked_name};
    sm_frame frame = {0};
    if (level.size) {
        SM_TRY(sm_profile_string(profile, sm_slice_head(name, name.size - level.size), &function.name));
        SM_TRY(sm_profile_string(profile, level, &frame.level));
    }
    sm_xhprof_node node = {.name = marked_name};
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    SM_TRY(sm_profile_frame(profile, &frame, &node.frame));
    SM_TRY(sm_profile_stack(profile, SM_STACK_ROOT, node.frame, &node.stack));
    run->node_of.at[marked_name.row] = (uint32_t)run->nodes.count;
    return SM_VEC_PUSH(&run->nodes, node);
}

static sm_status find_node(sm_xhprof_run *run, sm_slice name, uint32_t *node)
{
    sm_profile *profile = run->sink->profile;
    sm_string_id id;
    if (!name.size)
        return sm_sink_fail(run->sink, SM_ERR_FORMAT, "a function has no name");
    SM_TRY(sm_profile_string(profile, name, &id));
    SM_TRY(SM_VEC_COVER(&run->node_of, profile->strings.count));
    if (!run->node_of.at[id.row])
        SM_TRY(add_node(run, id));
    *node = run->node_of.at[id.row];
    return SM_OK;
}

/* Takes what is before the first "==>" off the text, with the arrow. Names seldom hold a '>', which makes
 * this faster than memmem() in the merge benchmark. */
static bool take_caller(sm_slice *text, sm_slice *caller)
{
    const char *end = sm_slice_end(*text);
    for (const char *at = text->at; (at = memchr(at, '>', (size_t)(end - at))); at++) {
        if (at - text->at >= 2 && at[-1] == '=' && at[-2] == '=') {
            *caller = sm_slice_between(text->at, at - 2);
            *text = sm_slice_between(at + 1, end);
            return true;
        }
    }
    return false;
}

static inline sm_status find_likely_node(sm_xhprof_run *run, sm_slice name, uint32_t likely, uint32_t *node)
{
    *node = likely;
    bool is_it =
        likely && sm_slice_equal(name, sm_profile_text(run->sink->profile, run->nodes.at[likely].name));
    return is_it ? SM_OK : find_node(run, name, node);
}

sm_status sm_xhprof_add_edge(sm_xhprof_run *run, sm_slice key)
{
    sm_xhprof_edge edge = {0};
    sm_slice caller;
    /* Edges are written as calls return, so an edge's caller or callee is often the caller of the last. */
    uint32_t likely = run->edges.count ? run->edges.at[run->edges.count - 1].caller : 0;
    if (take_caller(&key, &caller))
        SM_TRY(find_likely_node(run, caller, likely, &edge.caller));
    SM_TRY(find_likely_node(run, key, likely, &edge.callee));
    run->in_main = !edge.caller && sm_slice_is(key, "main()");
    return SM_VEC_PUSH(&run->edges, edge);
}

sm_status sm_xhprof_add_sample(sm_xhprof_run *run, sm_slice stack)
{
    sm_stack_id id = SM_STACK_ROOT;
    for (bool has_more = true; has_more;) {
        sm_slice name = stack;
        uint32_t node;
        has_more = take_caller(&stack, &name);
        SM_TRY(find_node(run, name, &node));
        SM_TRY(sm_profile_stack(run->sink->profile, id, run->nodes.at[node].frame, &id));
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
