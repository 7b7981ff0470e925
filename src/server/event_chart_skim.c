/* A short cut to the chart of one thread's calls, which passes over all that is inside a call too brief or
 * too far away to be seen. It places calls by the clock alone, and gives up if that does not account for a
 * call's self time, as with a suspended Fiber. */
#include "analysis/timeline_spans.h"
#include "model/event_tables.h"
#include "server/event_chart.h"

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

static sm_status skim(skimmer *s)
{
    const sm_cells *times = &s->table->columns.at[SM_EVENT_TS].cells;
    int64_t next = INT64_MIN;
    for (uint32_t row = 0; row < s->table->count; row++) {
        int64_t start = sm_cells_get(times, row);
        if (start >= next)
            SM_TRY(enter_call(s, row, start, &next));
    }
    SM_TRY(leave_calls(s, INT64_MAX));
    return sm_span_nest_end_track(&s->nest, (sm_track){s->table, .has_calls = true});
}

static bool is_self_time(const sm_events *table, sm_metric_id metric, double tick_ns)
{
    for (const sm_event_rule *rule = table->rules.at; rule < table->rules.at + table->rules.count; rule++) {
        if (rule->metric.row == metric.row &&
            (rule->column != SELF || rule->factor != 1 || (double)rule->divisor != tick_ns))
            return false;
    }
    return true;
}

sm_status sm_chart_skim(sm_chart *chart, const sm_view *view, sm_metric_id metric,
                        const sm_timeline_options *options)
{
    const sm_events *table = view->table;
    if (!chart->by_clock || view->rows || !view->count ||
        table != sm_profile_find_table(view->profile, SM_SLICE("calls")) ||
        !is_self_time(table, metric, chart->scale) || table->columns.at[SM_EVENT_THREAD_INDEX].cells.width ||
        table->columns.at[SM_EVENT_RUN].cells.width)
        return SM_ERR_NOT_FOUND;
    size_t span_count = chart->timeline.spans.count;
    skimmer s = {.nest = {&chart->timeline, view->profile, *options},
                 .table = table,
                 .tick_ns = (int64_t)chart->scale};
    sm_status status = sm_span_nest_init(&s.nest);
    if (!status)
        status = skim(&s);
    if (status)
        chart->timeline.spans.count = span_count;
    sm_span_nest_fini(&s.nest);
    SM_VEC_FINI(&s.calls);
    return status;
}
