/* A short cut to the chart of calls on one thread of each run, which passes over all that is inside a call
 * too brief or too far away to be seen. It places calls by the clock alone, and gives up if that does not
 * account for a call's self time, as with a suspended Fiber. */
#include "analysis/timeline.h"
#include "model/event_tables.h"
#include "viewer/event_chart.h"

enum { DURATION = SM_EVENT_COMMON + SM_CALL_DURATION, SELF = SM_EVENT_COMMON + SM_CALL_SELF };

typedef struct call {
    uint32_t stack;
    int64_t end, unspent;
} call;

typedef struct skimmer {
    sm_span_nest nest;
    const sm_events *table;
    SM_VEC(call) calls; /* those that have not returned */
    int64_t tick_ns;    /* of a position */
    int64_t now;
} skimmer;

static sm_status run_until(skimmer *s, int64_t time)
{
    int64_t since = s->now;
    if (time < since)
        return SM_ERR_NOT_FOUND;
    s->now = time;
    if (!s->calls.count)
        return SM_OK;
    call *running = &s->calls.at[s->calls.count - 1];
    running->unspent -= time - since;
    return sm_span_nest_add(&s->nest, running->stack, since, time - since);
}

static sm_status leave_calls(skimmer *s, int64_t time)
{
    for (; s->calls.count && s->calls.at[s->calls.count - 1].end <= time; s->calls.count--) {
        SM_TRY(run_until(s, s->calls.at[s->calls.count - 1].end));
        if (s->calls.at[s->calls.count - 1].unspent)
            return SM_ERR_NOT_FOUND;
    }
    return SM_OK;
}

/* Moves `*next`, in ns, past the call if what is inside it does not matter. */
static sm_status enter_call(skimmer *s, uint32_t row, int64_t start, int64_t *next)
{
    const sm_timeline_options *options = &s->nest.options;
    int64_t duration = sm_events_get(s->table, DURATION, row), self = sm_events_get(s->table, SELF, row), end;
    uint32_t stack = sm_events_stack(s->table, row).row;
    if (duration < 0 || self < 0 || __builtin_add_overflow(start, duration, &end))
        return SM_ERR_NOT_FOUND;
    int64_t end_ns = end;
    start /= s->tick_ns;
    end /= s->tick_ns;
    SM_TRY(leave_calls(s, start));
    SM_TRY(run_until(s, start));
    if (stack != (s->calls.count ? s->calls.at[s->calls.count - 1].stack : 0))
        sm_span_nest_close(&s->nest, s->nest.depths[stack] - 1);
    bool is_seen = end - start >= options->min_width && end > options->from && start < options->to;
    if (!is_seen)
        *next = end_ns;
    return SM_VEC_PUSH(&s->calls, (call){stack, end, is_seen ? self / s->tick_ns : end - start});
}

/* The first row after `row` whose cell is at least `least`, where the column does not fall. Most are near. */
static uint32_t gallop(const sm_cells *cells, uint32_t row, uint32_t end, int64_t least)
{
    uint64_t stride = 1;
    for (; stride < end - row && sm_cells_get(cells, row + stride) < least; stride *= 2)
        row += (uint32_t)stride;
    while (stride /= 2) {
        if (stride < end - row && sm_cells_get(cells, row + stride) < least)
            row += (uint32_t)stride;
    }
    return row + 1;
}

static sm_status skim_run(skimmer *s, uint32_t first, uint32_t end)
{
    const sm_cells *times = &s->table->columns.at[SM_EVENT_TS].cells;
    int64_t next = INT64_MIN;
    s->now = 0;
    for (uint32_t row = first; row < end; row = gallop(times, row, end, next))
        SM_TRY(enter_call(s, row, sm_cells_get(times, row), &next));
    SM_TRY(leave_calls(s, INT64_MAX));
    return sm_span_nest_end_track(&s->nest, (sm_track){s->table, first, .has_calls = true});
}

static sm_status skim(skimmer *s)
{
    const sm_cells *runs = &s->table->columns.at[SM_EVENT_RUN].cells;
    for (uint32_t first = 0, end; first < s->table->count; first = end) {
        end = gallop(runs, first, s->table->count, sm_cells_get(runs, first) + 1);
        SM_TRY(skim_run(s, first, end));
    }
    return SM_OK;
}

static bool is_self_time(const sm_events *table, sm_metric_id metric, double tick_ns)
{
    for (size_t n = 0; n < table->rules.count; n++) {
        const sm_event_rule *rule = &table->rules.at[n];
        if (rule->metric.row == metric.row &&
            (rule->column != SELF || rule->factor != 1 || (double)rule->divisor != tick_ns))
            return false;
    }
    return true;
}

sm_status sm_chart_skim(sm_chart *chart, const sm_rowset *view, sm_metric_id metric,
                        const sm_timeline_options *options)
{
    const sm_events *table = view->table;
    if (!chart->by_clock || view->rows || !view->count ||
        table != sm_profile_find_table(view->profile, SM_SLICE("calls")) ||
        !is_self_time(table, metric, chart->scale) || table->columns.at[SM_EVENT_THREAD_INDEX].cells.width)
        return SM_ERR_NOT_FOUND;
    size_t span_count = chart->timeline.spans.count, track_count = chart->timeline.tracks.count;
    skimmer s = {.nest = {&chart->timeline, view->profile, *options},
                 .table = table,
                 .tick_ns = (int64_t)chart->scale};
    sm_status status = sm_span_nest_init(&s.nest);
    if (!status)
        status = skim(&s);
    if (status) {
        chart->timeline.spans.count = span_count;
        chart->timeline.tracks.count = track_count;
    }
    sm_span_nest_fini(&s.nest);
    SM_VEC_FINI(&s.calls);
    return status;
}
