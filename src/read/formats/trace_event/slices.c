/* Pairing B and E events, and nesting slices by time. */
#include "read/formats/trace_event/slices.h"

typedef struct open_slice {
    int64_t start_ns, end_ns, self_ns;
    sm_stack_id stack;
} open_slice;

typedef struct nesting {
    sm_sink *sink;
    sm_metric_id wall;
    sm_event thread;
    uint32_t table;
    SM_VEC(open_slice) open;
} nesting;

void sm_trace_slices_fini(sm_trace_slices *slices)
{
    SM_VEC_FINI(&slices->whole);
    SM_VEC_FINI(&slices->marks);
}

sm_status sm_trace_slices_add(sm_trace_slices *slices, sm_trace_slice slice, bool is_mark)
{
    slice.order = (uint32_t)(slices->whole.count + slices->marks.count);
    if (slice.order == UINT32_MAX)
        return SM_ERR_MEMORY;
    if (!slice.order || slice.end_ns > slices->latest_ns)
        slices->latest_ns = slice.end_ns;
    return SM_VEC_PUSH(is_mark ? &slices->marks : &slices->whole, slice);
}

/* Parents come before their children. */
static int compare_slices(const void *left, const void *right)
{
    const sm_trace_slice *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return SM_ORDER(a->start_ns, b->start_ns);
    return a->end_ns != b->end_ns ? SM_ORDER(b->end_ns, a->end_ns) : SM_ORDER(a->order, b->order);
}

static void sort_slices(sm_trace_slice_vec *slices)
{
    for (size_t i = 1; i < slices->count; i++) {
        if (compare_slices(&slices->at[i - 1], &slices->at[i]) > 0) {
            qsort(slices->at, slices->count, sizeof *slices->at, compare_slices);
            return;
        }
    }
}

/* An E closes the latest open B, whatever its name. A B that is never closed lasts as long as its thread. */
static sm_status pair_marks(sm_trace_slices *slices)
{
    sm_u32_vec open = {0};
    sm_status status = SM_OK;
    sort_slices(&slices->marks);
    for (size_t i = 0; !status && i < slices->marks.count; i++) {
        sm_trace_slice mark = slices->marks.at[i];
        if (mark.frame.row) {
            mark.end_ns = slices->latest_ns;
            status = SM_VEC_PUSH(&open, (uint32_t)slices->whole.count);
            if (!status)
                status = SM_VEC_PUSH(&slices->whole, mark);
        } else if (open.count) {
            slices->whole.at[open.at[--open.count]].end_ns = mark.start_ns;
        }
    }
    SM_VEC_FINI(&open);
    SM_VEC_FINI(&slices->marks);
    return status;
}

static sm_status close_slice(nesting *n)
{
    open_slice slice = n->open.at[--n->open.count];
    uint32_t row;
    SM_TRY(sm_sink_row(n->sink, SM_PART_SAMPLES, slice.stack, n->thread.labels, &row));
    SM_TRY(sm_sink_add(n->sink, SM_PART_SAMPLES, row, n->wall, slice.self_ns));
    if (!n->sink->options->events)
        return SM_OK;
    sm_event event = n->thread;
    event.ts = slice.start_ns;
    event.stack = slice.stack;
    const int64_t cells[SM_CALL_CELLS] = {[SM_CALL_DURATION] = slice.end_ns - slice.start_ns,
                                          [SM_CALL_SELF] = slice.self_ns,
                                          [SM_CALL_DEPTH] = (int64_t)n->open.count,
                                          [SM_CALL_MEMORY] = SM_NULL,
                                          [SM_CALL_FILE] = SM_NULL,
                                          [SM_CALL_LINE] = SM_NULL};
    return sm_sink_event(n->sink, n->table, &event, cells);
}

static sm_status enter_slice(nesting *n, sm_trace_slice slice)
{
    while (n->open.count && n->open.at[n->open.count - 1].end_ns <= slice.start_ns)
        SM_TRY(close_slice(n));
    sm_stack_id stack = SM_STACK_ROOT;
    if (n->open.count) {
        open_slice *parent = &n->open.at[n->open.count - 1];
        if (slice.end_ns > parent->end_ns)
            slice.end_ns = parent->end_ns;
        parent->self_ns -= slice.end_ns - slice.start_ns;
        stack = parent->stack;
    }
    SM_TRY(sm_profile_stack(n->sink->profile, stack, slice.frame, &stack));
    return SM_VEC_PUSH(&n->open,
                       (open_slice){slice.start_ns, slice.end_ns, slice.end_ns - slice.start_ns, stack});
}

static sm_status nest(nesting *n, const sm_trace_slice_vec *slices)
{
    if (n->sink->options->events) {
        SM_TRY(sm_sink_table(n->sink, SM_TABLE_CALLS, &n->table));
        SM_TRY(sm_sink_rule(n->sink, n->table, (sm_event_rule){.metric = n->wall, .column = SM_CALL_SELF}));
    }
    for (size_t i = 0; i < slices->count; i++)
        SM_TRY(enter_slice(n, slices->at[i]));
    while (n->open.count)
        SM_TRY(close_slice(n));
    return SM_OK;
}

sm_status sm_trace_slices_report(sm_trace_slices *slices, sm_sink *sink, sm_metric_id wall, sm_event thread)
{
    SM_TRY(pair_marks(slices));
    sort_slices(&slices->whole);
    nesting n = {.sink = sink, .wall = wall, .thread = thread};
    sm_status status = nest(&n, &slices->whole);
    SM_VEC_FINI(&n.open);
    return status;
}
