/* The endpoint `timeline`: a metric's cost over time. An event counts wholly at its start, as it does for a
 * range, so the buckets that are selected add up to exactly the total that the other views then show. */
#include "model/event_sums.h"
#include "viewer/event_axis.h"

static sm_status add_view(const sm_rowset *view, sm_metric_id metric, const sm_axis *axis, int64_t *sums,
                          int64_t *total)
{
    int64_t times[SM_AXIS_BLOCK_ROWS], values[SM_AXIS_BLOCK_ROWS];
    /* Rows are mostly in order, so remembering the bucket spares nearly every division. */
    int64_t low = 0, high = 0, sum = *total;
    size_t bucket = 0;
    for (size_t first = 0; first < view->count; first += SM_AXIS_BLOCK_ROWS) {
        size_t count = sm_axis_block(first, view->count);
        sm_rowset_load(view, SM_EVENT_TS, first, count, times);
        SM_TRY(sm_events_values(view->profile, view->table, metric, view->rows ? view->rows + first : NULL,
                                first, count, values));
        for (size_t i = 0; i < count; i++) {
            if (__builtin_add_overflow(sum, values[i], &sum))
                return SM_ERR_LIMIT;
            if (times[i] < axis->start_ns || times[i] >= axis->end_ns)
                continue;
            if (times[i] < low || times[i] >= high) {
                bucket = sm_axis_bucket(axis, times[i]);
                low = axis->start_ns + (int64_t)bucket * axis->step_ns;
                high = low + axis->step_ns;
            }
            if (__builtin_add_overflow(sums[bucket], values[i], &sums[bucket]))
                return SM_ERR_LIMIT;
        }
    }
    *total = sum;
    return SM_OK;
}

static sm_status add_tables(sm_request *request, const sm_axis *axis, int64_t *sums, int64_t *total)
{
    const sm_profile *profile = request->scope.profile;
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < profile->tables.count; i++) {
        if (!sm_events_adds_to(&profile->tables.at[i], request->scope.metric))
            continue;
        sm_rowset view;
        status = sm_request_view(request, &profile->tables.at[i], SM_SCOPE_WHERE | SM_SCOPE_FOCUS, &view);
        if (!status && add_view(&view, request->scope.metric, axis, sums, total))
            status = sm_fail(&request->error, SM_ERR_LIMIT, "the events are too large to add up");
        sm_rowset_fini(&view);
    }
    return status;
}

static void write_reply(sm_request *request, const sm_axis *axis, const int64_t *sums, int64_t total)
{
    const sm_scope *scope = &request->scope;
    sm_buffer *reply = &request->reply;
    sm_buffer_char(reply, '{');
    sm_reply_measure(request, total, sm_metric_measure(scope->profile, scope->metric).estimated);
    sm_buffer_char(reply, ',');
    sm_axis_reply(reply, axis);
    sm_buffer_text(reply, ",\"values\":[");
    for (size_t i = 0; i < axis->buckets; i++) {
        sm_buffer_text(reply, i ? "," : "");
        sm_reply_amount(reply, scope->profile, scope->metric, sums[i]);
    }
    sm_buffer_text(reply, "]}");
}

static sm_status answer(sm_request *request)
{
    sm_axis axis;
    SM_TRY(sm_axis_read(request, false, &axis));
    int64_t *sums = SM_NEW_ARRAY(int64_t, axis.buckets), total = 0;
    sm_status status = sums ? add_tables(request, &axis, sums, &total) : SM_ERR_MEMORY;
    if (!status)
        write_reply(request, &axis, sums, total);
    free(sums);
    return status;
}

const sm_endpoint sm_endpoint_timeline = {"timeline", true, answer};
