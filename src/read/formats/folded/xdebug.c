/* Recognising Xdebug's folded traces, and undoing two faults of theirs.
 *
 * Values are cut to 32 bits, so a call of over 2.1 s is negative.
 *
 * A Fiber's function is written as if {main} had called it. The Fiber's cost is then also that of
 * Fiber->start, resume and throw, and what ran while it waited is also that of Fiber::suspend. When the
 * function returns, all of this is taken off {main}. So those four get no cost, and {main} gets it back. */
#include "read/formats/folded/xdebug.h"

#include "read/formats/folded/lines.h"

enum {
    SHORTEST_NS = 10, /* Xdebug's clock moves at least this far between two readings */
    BLOCK_BYTES = 8,  /* PHP's blocks are multiples of this */
    ENOUGH_LINES = 8  /* that times are not all such multiples by chance */
};

/* In order of return, the next stack is a call's parent or lies below it. Only a Fiber breaks that. A file
 * that is sorted backwards looks the same. */
static bool is_in_order_of_return(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    sm_slice last, callee;
    if (!sm_folded_next_stack(&lines, &last, &(sm_decimal){0}) || !sm_slice_starts(last, "{main};"))
        return false;
    size_t returns = 0, jumps = 0;
    bool ever_rises = false;
    for (sm_slice stack; sm_folded_next_stack(&lines, &stack, &(sm_decimal){0}); last = stack) {
        ever_rises |= sm_slice_compare(stack, last) >= 0;
        /* The path of an included file can hold a semicolon. */
        if (!sm_slice_cut_last(&last, ';', &callee) ||
            (sm_slice_ends(callee, "}") && !sm_slice_find(callee, "{")))
            continue;
        returns += sm_slice_equal(stack, last);
        jumps += !sm_slice_equal(sm_slice_head(stack, last.size), last);
    }
    return ever_rises && returns && (sm_slice_find(head, ";Fiber") ? jumps < 2 * returns : !jumps);
}

/* NULL if the values do not tell. */
static const char *find_metric(sm_slice head)
{
    bool can_be_time = true, can_be_memory = true, are_microseconds = true;
    sm_head_lines lines = {head, 0};
    sm_decimal value;
    for (sm_slice stack; sm_folded_next_stack(&lines, &stack, &value) && lines.rest.at;) {
        can_be_time &= !value.places && sm_magnitude(value.digits) >= SHORTEST_NS;
        can_be_memory &= !value.places && value.digits % BLOCK_BYTES == 0;
        are_microseconds &= value.digits % 1000 == 0;
    }
    if (can_be_time && (!can_be_memory || are_microseconds))
        return "time";
    return can_be_memory && (!can_be_time || lines.count >= ENOUGH_LINES) ? "memory" : NULL;
}

sm_status sm_xdebug_flame_start(sm_xdebug_flame *trace, sm_sink *sink, sm_slice head)
{
    const char *metric = is_in_order_of_return(head) ? find_metric(head) : NULL;
    if (!metric)
        return SM_OK;
    trace->is_time = strcmp(metric, "time") == 0;
    SM_TRY(sm_sink_type(sink, SM_TABLE_SAMPLES, &trace->type));
    SM_TRY(sm_sink_type_metric(sink, trace->type, sm_slice_of(metric),
                               trace->is_time ? SM_SLICE("ns") : SM_SLICE("bytes"),
                               trace->is_time ? SM_ROLE_TIME : SM_ROLE_MEMORY));
    SM_TRY(sm_sink_type_metric(sink, trace->type, SM_SLICE("samples"), SM_SLICE("count"), 0));
    return sm_sink_type_metric(sink, trace->type, SM_SLICE("calls"), SM_SLICE("count"), SM_ROLE_CALLS);
}

static sm_slice leaf_name(const sm_profile *profile, sm_stack_id stack)
{
    return sm_profile_frame_name(profile, profile->stacks.at[stack.row].frame);
}

static bool is_main(const sm_profile *profile, sm_stack_id stack)
{
    return !profile->stacks.at[stack.row].parent.row && sm_slice_is(leaf_name(profile, stack), "{main}");
}

/* `inside` is a stack of the Fiber. If that is its function alone, the Fiber has returned. */
static sm_status charge_fiber(sm_xdebug_flame *trace, sm_sink *sink, sm_stack_id inside, int64_t cost)
{
    const sm_stack *stacks = sink->profile->stacks.at;
    sm_stack_id function = inside;
    while (function.row && !is_main(sink->profile, stacks[function.row].parent))
        function = stacks[function.row].parent;
    uint32_t row = sm_id_map_get(&trace->fibers, function.row);
    if (!row) {
        SM_TRY(SM_VEC_PUSH(&trace->unfinished, 0));
        SM_TRY(sm_id_map_set(&trace->fibers, function.row, row = (uint32_t)trace->unfinished.count));
    }
    int64_t *lasted = &trace->unfinished.at[row - 1];
    if (__builtin_add_overflow(*lasted, cost, lasted))
        return sm_sink_overflow(sink);
    /* A Fiber that suspends at once leaves no line, so the line before its start is not its own. */
    if (function.row && function.row == inside.row &&
        !sm_slice_starts(leaf_name(sink->profile, inside), "Fiber")) {
        if (__builtin_add_overflow(trace->finished, *lasted, &trace->finished))
            return sm_sink_overflow(sink);
        *lasted = 0;
    }
    if (trace->has_fibers)
        return SM_OK;
    trace->has_fibers = true;
    return sm_sink_note(
        sink, "fibers",
        "this form of trace does not say who ran a Fiber, so Fibers stand on {main}, whose own "
        "cost is estimated; xdebug.trace_format=1 is exact");
}

sm_status sm_xdebug_flame_sample(sm_xdebug_flame *trace, sm_sink *sink, const sm_event *event,
                                 sm_decimal value)
{
    sm_slice name = leaf_name(sink->profile, event->stack);
    bool suspends = sm_slice_is(name, "Fiber::suspend");
    if (suspends || sm_slice_is(name, "Fiber->start") || sm_slice_is(name, "Fiber->resume") ||
        sm_slice_is(name, "Fiber->throw")) {
        SM_TRY(charge_fiber(trace, sink, suspends ? event->stack : trace->previous, value.digits));
        value.digits = 0;
    } else if (trace->has_fibers && is_main(sink->profile, event->stack)) {
        value.digits = (int32_t)((uint64_t)value.digits + (uint64_t)trace->finished);
        value.digits = trace->is_time && value.digits < 0 ? 0 : value.digits;
        trace->finished = 0;
    } else if (trace->is_time && value.digits < 0 && value.digits >= INT32_MIN) {
        value.digits = (uint32_t)value.digits;
        SM_TRY(
            sm_sink_note(sink, "long_calls",
                         "Xdebug cuts this form's times to 32 bits, so a call of over 4.3 s in its own code "
                         "shows too little; xdebug.trace_format=1 is exact"));
    }
    trace->previous = event->stack;
    return sm_sink_decimal_sample(sink, trace->type, event, (sm_decimal[]){value, value, {1, 0}});
}
