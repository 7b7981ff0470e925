/* The endpoint `memory`: the heap over time, of the process that held the most.
 *
 * A range only chooses what is shown: what was allocated before it is still held within it. */
#include <inttypes.h>

#include "analysis/heap/columns.h"
#include "viewer/event_axis.h"

typedef struct curve {
    sm_axis axis;
    sm_rowset view;
    int64_t *live; /* by position */
    sm_heap_peak process;
    int64_t *highest; /* by bucket */
    int64_t peak, peak_ts;
} curve;

static bool is_plain_free(const sm_events *table, uint32_t row)
{
    return !sm_events_get(table, SM_EVENT_COMMON + SM_HEAP_SIZE, row) &&
           sm_events_get(table, SM_EVENT_COMMON + SM_HEAP_LEAKED, row) != SM_NULL;
}

/* Frees change no total, since allocations bring their own, but they are the moments at which it falls. */
static sm_status add_frees(sm_rowset *view)
{
    if (!view->rows)
        return SM_OK;
    uint32_t *rows = SM_NEW_ARRAY(uint32_t, view->table->count), count = 0;
    if (!rows)
        return SM_ERR_MEMORY;
    for (uint32_t row = 0, position = 0; row < view->table->count; row++) {
        bool is_kept = position < view->count && view->rows[position] == row;
        position += is_kept;
        if (is_kept || is_plain_free(view->table, row))
            rows[count++] = row;
    }
    sm_status status = sm_rowset_set_rows(view, rows, count);
    free(rows);
    return status;
}

static sm_status replay(curve *c)
{
    sm_heap_peaks peaks = {0};
    sm_status status = sm_heap_replay(&c->view, c->live, &peaks);
    for (size_t i = 0; i < peaks.count; i++) {
        if (peaks.at[i].bytes > c->process.bytes)
            c->process = peaks.at[i];
    }
    SM_VEC_FINI(&peaks);
    return status;
}

/* Notes that `bytes` were held from `from` until `to`, which may be the same moment. */
static void hold(curve *c, int64_t bytes, int64_t from, int64_t to)
{
    int64_t last = to > from ? to - 1 : from;
    from = from < c->axis.start_ns ? c->axis.start_ns : from;
    last = last < c->axis.end_ns ? last : c->axis.end_ns - 1;
    if (from > last)
        return;
    for (size_t i = sm_axis_bucket(&c->axis, from), end = sm_axis_bucket(&c->axis, last); i <= end; i++)
        c->highest[i] = bytes > c->highest[i] ? bytes : c->highest[i];
    if (bytes > c->peak) {
        c->peak = bytes;
        c->peak_ts = from;
    }
}

static void trace(curve *c)
{
    int64_t bytes = 0, since = 0;
    for (uint32_t position = c->process.begin; c->process.bytes && position < c->view.count; position++) {
        uint32_t row = sm_rowset_row(&c->view, position);
        int64_t ts = sm_events_get(c->view.table, SM_EVENT_TS, row);
        if (sm_events_get(c->view.table, SM_EVENT_RUN, row) != c->process.run)
            break;
        if (ts == SM_NULL || sm_events_get(c->view.table, SM_EVENT_PID, row) != c->process.pid)
            continue;
        hold(c, bytes, since, ts);
        bytes = c->live[position];
        since = ts;
    }
    hold(c, bytes, since, c->axis.end_ns);
}

static void write_optional(sm_buffer *reply, const char *name, bool is_known, int64_t value)
{
    if (is_known)
        sm_buffer_printf(reply, ",\"%s\":%" PRId64, name, value);
    else
        sm_buffer_printf(reply, ",\"%s\":null", name);
}

static void write_reply(sm_buffer *reply, const curve *c)
{
    bool has_peak = c->peak && sm_heap_known(c->view.profile).peak;
    sm_buffer_char(reply, '{');
    sm_axis_reply(reply, &c->axis);
    write_optional(reply, "peak", has_peak, c->peak);
    write_optional(reply, "peak_ts", has_peak, c->peak_ts);
    write_optional(reply, "pid", c->process.bytes && c->process.pid != SM_NULL, c->process.pid);
    sm_buffer_text(reply, ",\"values\":[");
    for (size_t i = 0; i < c->axis.buckets; i++)
        sm_buffer_printf(reply, "%s%" PRId64, i ? "," : "", c->highest[i]);
    sm_buffer_text(reply, "]}");
}

static sm_status measure(sm_request *request, const sm_events *table, curve *c)
{
    SM_TRY(sm_axis_read(request, true, &c->axis));
    SM_TRY(sm_request_view(request, table, SM_SCOPE_WHERE | SM_SCOPE_FOCUS, &c->view));
    SM_TRY(add_frees(&c->view));
    c->live = SM_NEW_ARRAY(int64_t, c->view.count);
    c->highest = SM_NEW_ARRAY(int64_t, c->axis.buckets);
    if (!c->live || !c->highest)
        return SM_ERR_MEMORY;
    SM_TRY(replay(c));
    trace(c);
    write_reply(&request->reply, c);
    return SM_OK;
}

static sm_status answer(sm_request *request)
{
    const sm_events *table = sm_heap_table(request->scope.profile);
    if (!table)
        return sm_fail(&request->error, SM_ERR_NOT_FOUND, "the input has no allocations with their times");
    curve c = {0};
    sm_status status = measure(request, table, &c);
    sm_rowset_fini(&c.view);
    free(c.live);
    free(c.highest);
    return status;
}

const sm_endpoint sm_endpoint_memory = {"memory", true, answer};
