/* Writing a row for each call of a trace. */
#include "read/formats/xdebug/rows.h"

#include "model/rewrite.h"

enum { SELF_MEMORY = SM_CALL_CELLS, IS_LEAF, CELLS };
enum { NS_PER_US = 1000 };

sm_status sm_xdebug_rows_init(sm_xdebug_rows *rows, sm_sink *sink,
                              const sm_metric_id metrics[SM_XDEBUG_METRICS])
{
    static const sm_column_spec columns[] = {
        {"self_memory", SM_TYPE_INTEGER, "Change in memory use in the function's own code", .unit = "bytes"},
        {"is_leaf", SM_TYPE_INTEGER, "1 if it made no call", .is_hidden = true}};
    const sm_event_rule rules[] = {
        {.metric = metrics[SM_XDEBUG_TIME], .column = SM_CALL_SELF, .divisor = NS_PER_US},
        {.metric = metrics[SM_XDEBUG_CALLS], .column = SM_NO_COLUMN},
        {.metric = metrics[SM_XDEBUG_LEAF_CALLS], .column = IS_LEAF},
        {.metric = metrics[SM_XDEBUG_MEMORY], .column = SELF_MEMORY}};
    rows->has_exits = metrics[SM_XDEBUG_TIME].row != SM_NO_METRIC.row;
    SM_TRY(sm_sink_table(sink, SM_TABLE_CALLS, &rows->table));
    for (size_t i = 0; i < SM_COUNT(columns); i++)
        SM_TRY(sm_sink_column(sink, rows->table, &columns[i], &(uint32_t){0}));
    for (size_t i = !rows->has_exits; i < SM_COUNT(rules); i++)
        SM_TRY(sm_sink_rule(sink, rows->table, rules[i]));
    sink->rows_are_final = sink->options->events == SM_EVENTS_FILTER;
    sink->calls_in_order = true;
    return SM_VEC_COVER(&rows->calls, 1);
}

/* Returns whether a time overflowed. */
static bool describe(const sm_xdebug_rows *rows, const sm_xdebug_call_row *call, int64_t *ts, int64_t *cells)
{
    cells[SM_CALL_DURATION] = cells[SM_CALL_SELF] = cells[SM_CALL_MEMORY] = SM_NULL;
    cells[SM_CALL_DEPTH] = call->depth;
    cells[SM_CALL_FILE] = call->site.file.row ? call->site.file.row : SM_NULL;
    cells[SM_CALL_LINE] = call->site.line ? call->site.line : SM_NULL;
    cells[SELF_MEMORY] = call->self.memory_bytes;
    cells[IS_LEAF] = !call->has_called;
    bool overflows = __builtin_mul_overflow(call->entry.time_us, NS_PER_US, ts);
    if (!rows->has_exits)
        return overflows;
    cells[SM_CALL_MEMORY] = call->exit.memory_bytes - call->entry.memory_bytes;
    return overflows || __builtin_mul_overflow(call->self.time_us, NS_PER_US, &cells[SM_CALL_SELF]) ||
           __builtin_mul_overflow(call->exit.time_us - call->entry.time_us, NS_PER_US,
                                  &cells[SM_CALL_DURATION]);
}

static sm_status add_row(const sm_xdebug_rows *rows, sm_sink *sink, sm_xdebug_call_row *call)
{
    sm_event event = {.pid = SM_NULL, .tid = SM_NULL, .stack = call->stack, .thread_index = 1};
    int64_t cells[CELLS];
    if (describe(rows, call, &event.ts, cells))
        return sm_sink_overflow(sink);
    call->row = sink->profile->tables.at[rows->table].count;
    return sm_sink_event(sink, rows->table, &event, cells);
}

static sm_status amend_row(const sm_xdebug_rows *rows, sm_sink *sink, const sm_xdebug_call_row *call)
{
    static const uint32_t late[] = {SM_CALL_DURATION, SM_CALL_SELF, SM_CALL_MEMORY, SELF_MEMORY, IS_LEAF};
    sm_events *table = &sink->profile->tables.at[rows->table];
    int64_t ts, cells[CELLS];
    if (describe(rows, call, &ts, cells))
        return sm_sink_overflow(sink);
    for (size_t i = 0; i < SM_COUNT(late); i++)
        SM_TRY(sm_events_set(table, SM_EVENT_COMMON + late[i], call->row, cells[late[i]]));
    return SM_OK;
}

static sm_status finish_row(const sm_xdebug_rows *rows, sm_sink *sink, sm_xdebug_call_row *call,
                            sm_xdebug_moment now)
{
    if (!call->is_pending)
        return SM_OK;
    call->is_pending = false;
    if (!call->has_exit)
        call->exit = now;
    return sink->rows_are_final ? add_row(rows, sink, call) : amend_row(rows, sink, call);
}

sm_status sm_xdebug_rows_enter(sm_xdebug_rows *rows, sm_sink *sink, const sm_xdebug_calls *calls,
                               const sm_xdebug_site *site, sm_stack_id stack, sm_xdebug_moment now)
{
    SM_TRY(SM_VEC_COVER(&rows->calls, (size_t)calls->current + 1));
    sm_xdebug_call_row *call = &rows->calls.at[calls->current];
    SM_TRY(finish_row(rows, sink, call, now));
    sm_xdebug_call_row *parent = &rows->calls.at[calls->at[calls->current].parent];
    parent->has_called = true;
    *call = (sm_xdebug_call_row){.entry = now,
                                 .exit = now,
                                 .site = *site,
                                 .stack = stack,
                                 .depth = parent->is_pending ? parent->depth + 1 : 0,
                                 .is_pending = true};
    /* A row that is kept takes its place at once, since many calls can start in one microsecond. */
    return sink->rows_are_final ? SM_OK : add_row(rows, sink, call);
}

sm_status sm_xdebug_rows_flush(sm_xdebug_rows *rows, sm_sink *sink, sm_xdebug_moment now)
{
    for (size_t i = 1; i < rows->calls.count; i++)
        SM_TRY(finish_row(rows, sink, &rows->calls.at[i], now));
    return SM_OK;
}

static sm_status replace_frame(void *tree, sm_profile *profile, sm_frame_id frame, sm_u32_vec *frames)
{
    SM_TRY(sm_xdebug_tree_final_frame(tree, profile, &frame));
    return SM_VEC_PUSH(frames, frame.row);
}

sm_status sm_xdebug_rows_settle(sm_xdebug_tree *tree, sm_sink *sink)
{
    /* The filter holds the sums of the rows that it has seen, and they have early frames too. */
    if (sink->where)
        SM_TRY(sm_sink_finish_filter(sink));
    sm_profile *profile = sink->profile;
    uint32_t early_count = profile->functions.count;
    SM_TRY(sm_profile_replace_frames(profile, replace_frame, tree));
    /* Early functions stay in the dictionary, where they would pass for others of the same name. */
    SM_TRY(SM_VEC_COVER(&profile->same_as, profile->functions.count));
    for (uint32_t row = 1; row < early_count; row++) {
        sm_frame_id final = tree->functions.at[profile->functions.at[row].name.row].frame;
        uint32_t function = profile->frames.at[final.row].function.row;
        profile->same_as.at[row] = function == row ? 0 : function;
    }
    return SM_OK;
}
