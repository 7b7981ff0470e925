/* Writing a row for each sample of `perf script`. The columns of other events than its own are null. */
#include "read/formats/perf/rows.h"

#include "read/sink_events.h"

enum { EVENT = SM_SAMPLE_CELLS, PERIOD, SAMPLES };

static sm_status declare_columns(sm_perf_rows *rows, sm_sink *sink)
{
    static const sm_column_spec event = {"event", SM_TYPE_STRING, "What perf counted", .unit = NULL};
    uint32_t cell;
    if (!rows->cells.count) {
        sink->rows_are_final = true;
        SM_TRY(sm_sink_table(sink, SM_TABLE_SAMPLES, &rows->table));
        SM_TRY(sm_sink_column(sink, rows->table, &event, &cell));
    }
    for (sm_metric_id m = {(uint32_t)rows->cell_of.count}; m.row < sink->profile->metrics.count; m.row++) {
        SM_TRY(sm_sink_metric_column(sink, rows->table, m, &cell));
        SM_TRY(SM_VEC_PUSH(&rows->cell_of, cell));
    }
    while (SM_EVENT_COMMON + rows->cells.count < sink->profile->tables.at[rows->table].columns.count)
        SM_TRY(SM_VEC_PUSH(&rows->cells, SM_NULL));
    return SM_OK;
}

static int64_t time_from_start(sm_perf_rows *rows, int64_t time_ns)
{
    if (time_ns == SM_PERF_ABSENT)
        return SM_NULL;
    if (!rows->has_start)
        rows->start_ns = time_ns;
    rows->has_start = true;
    return time_ns - rows->start_ns;
}

static void set_periods(sm_perf_rows *rows, sm_perf_metrics metrics, int64_t period)
{
    if (metrics.own.row != SM_NO_METRIC.row)
        rows->cells.at[rows->cell_of.at[metrics.own.row]] = period;
    if (metrics.all_cores.row != SM_NO_METRIC.row)
        rows->cells.at[rows->cell_of.at[metrics.all_cores.row]] = period;
}

static sm_status add_row(sm_perf_rows *rows, const sm_perf_totals *totals, sm_sink *sink,
                         const sm_perf_row *row)
{
    const sm_perf_fields *fields = &row->fields;
    int64_t *cells = rows->cells.at, period = fields->period == SM_PERF_ABSENT ? 1 : fields->period;
    uint32_t name = totals->events.at[row->key.event].row;
    sm_perf_metrics metrics = totals->metrics.at[row->key.event];
    cells[SM_SAMPLE_CPU_ID] = fields->cpu;
    cells[EVENT] = name ? name : SM_NULL;
    cells[PERIOD] = metrics.is_chosen ? period : SM_NULL;
    cells[SAMPLES] = metrics.is_chosen ? 1 : SM_NULL;
    set_periods(rows, metrics, period);
    sm_event event = {time_from_start(rows, fields->time_ns), fields->pid, fields->tid, row->key.stack,
                      .labels = row->key.labels};
    SM_TRY(sm_sink_event(sink, rows->table, &event, cells));
    set_periods(rows, metrics, SM_NULL);
    return SM_OK;
}

sm_status sm_perf_rows_flush(sm_perf_rows *rows, const sm_perf_totals *totals, sm_sink *sink)
{
    SM_TRY(declare_columns(rows, sink));
    for (size_t i = 0; i < rows->waiting.count; i++)
        SM_TRY(add_row(rows, totals, sink, &rows->waiting.at[i]));
    rows->waiting.count = 0;
    return SM_OK;
}

void sm_perf_rows_fini(sm_perf_rows *rows)
{
    SM_VEC_FINI(&rows->waiting);
    SM_VEC_FINI(&rows->cell_of);
    SM_VEC_FINI(&rows->cells);
}
