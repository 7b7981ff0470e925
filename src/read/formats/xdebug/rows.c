/* A sample for each call of a trace. */
#include "read/formats/xdebug/rows.h"

#include "model/rewrite.h"

/* Those before DEPTH are known only when the call has ended. */
enum { DURATION, SELF, MEMORY, SELF_MEMORY, IS_LEAF, DEPTH, CALL_FILE, CALL_LINE, VALUES };
enum { NS_PER_US = 1000 };

sm_status sm_xdebug_rows_init(sm_xdebug_rows *rows, sm_sink *sink, bool has_exits)
{
    static const sm_column_spec columns[VALUES] = {
        {.name = "duration"},
        {.name = "self"},
        {.name = "memory"},
        {"self_memory", SM_TYPE_INTEGER, "Change in memory use in the function's own code", .unit = "bytes"},
        {"is_leaf", SM_TYPE_INTEGER, "1 if it made no call", .is_hidden = true},
        {.name = "depth"},
        {"file", .type = SM_TYPE_STRING},
        {.name = "line"}};
    static const struct {
        const char *name, *unit;
        unsigned roles;
        sm_event_rule rule;
    } metrics[SM_XDEBUG_METRICS] = {{"time", "us", SM_ROLE_TIME, {.column = SELF, .divisor = NS_PER_US}},
                                    {"calls", "count", SM_ROLE_CALLS, {.column = SM_NO_COLUMN}},
                                    {"leaf_calls", "count", 0, {.column = IS_LEAF}},
                                    {"memory", "bytes", SM_ROLE_MEMORY, {.column = SELF_MEMORY}}};
    rows->has_exits = has_exits;
    SM_TRY(sm_sink_type(sink, SM_TABLE_CALLS, &rows->type));
    for (size_t i = 0; i < VALUES; i++)
        SM_TRY(sm_sink_type_column(sink, rows->type, &columns[i]));
    for (size_t i = !has_exits; i < SM_XDEBUG_METRICS; i++)
        SM_TRY(sm_sink_type_rule(sink, rows->type, sm_slice_of(metrics[i].name), sm_slice_of(metrics[i].unit),
                                 metrics[i].roles, metrics[i].rule));
    sink->rows_are_final = sink->options->events == SM_EVENTS_FILTER;
    sink->calls_in_order = true;
    return SM_VEC_COVER(&rows->calls, 1);
}

/* A row that is kept takes its place when the call begins, since many can begin in one microsecond. */
static sm_status report(const sm_xdebug_rows *rows, sm_sink *sink, sm_xdebug_call_row *call)
{
    sm_event event = sm_event_of(call->stack);
    int64_t values[VALUES] = {SM_NULL,
                              SM_NULL,
                              SM_NULL,
                              call->self.memory_bytes,
                              !call->has_called,
                              call->depth,
                              call->site.file.row ? call->site.file.row : SM_NULL,
                              call->site.line ? call->site.line : SM_NULL};
    bool overflows = __builtin_mul_overflow(call->entry.time_us, NS_PER_US, &event.ts);
    if (rows->has_exits) {
        values[MEMORY] = call->exit.memory_bytes - call->entry.memory_bytes;
        overflows |= __builtin_mul_overflow(call->self.time_us, NS_PER_US, &values[SELF]);
        overflows |=
            __builtin_mul_overflow(call->exit.time_us - call->entry.time_us, NS_PER_US, &values[DURATION]);
    }
    if (overflows)
        return sm_sink_overflow(sink);
    if (sink->rows_are_final)
        return sm_sink_sample(sink, rows->type, &event, values);
    return call->is_pending ? sm_sink_begin_sample(sink, rows->type, &event, values, &call->row)
                            : sm_sink_end_sample(sink, rows->type, &event, values, DEPTH, call->row);
}

static sm_status finish_row(const sm_xdebug_rows *rows, sm_sink *sink, sm_xdebug_call_row *call,
                            sm_xdebug_moment now)
{
    if (!call->is_pending)
        return SM_OK;
    call->is_pending = false;
    if (!call->has_exit)
        call->exit = now;
    return report(rows, sink, call);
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
    return sink->rows_are_final ? SM_OK : report(rows, sink, call);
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
