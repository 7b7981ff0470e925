/* Sorting events into buckets of time. */
#include "report/series.h"

#include "analysis/heap/columns.h"
#include "model/event_sums.h"
#include "model/event_tables.h"

static sm_status divide_time(sm_series *series, const sm_query *query, sm_time_range range, int64_t buckets)
{
    int64_t start = 0, end = query->dataset->events_end_ns;
    if (range.is_set) {
        start = sm_clamp(range.from_ns, 0, end);
        end = sm_clamp(range.to_ns, start, end);
    }
    int64_t step = sm_clamp((end - start + buckets - 1) / buckets, 1, SM_MAX_TIME_NS);
    *series = (sm_series){start, end, step, .count = (size_t)((end - start + step - 1) / step)};
    return (series->values = SM_NEW_ARRAY(int64_t, series->count)) ? SM_OK : SM_ERR_MEMORY;
}

static size_t bucket_of(const sm_series *series, int64_t ts)
{
    return (size_t)((ts - series->start_ns) / series->step_ns);
}

static sm_status add_rows(const sm_rowset *rowset, sm_metric_id metric, sm_series *series)
{
    int64_t times[SM_BLOCK_ROWS], values[SM_BLOCK_ROWS];
    /* Rows are mostly in order, so remembering the bucket spares nearly every division. */
    int64_t low = 0, high = 0, sum = series->total;
    size_t bucket = 0;
    const sm_series own = *series; /* a copy, which no store to a bucket can change */
    for (size_t first = 0; first < rowset->count; first += SM_BLOCK_ROWS) {
        size_t count = sm_block_size(first, rowset->count);
        sm_rowset_load(rowset, SM_EVENT_TS, first, count, times);
        SM_TRY(sm_events_values(rowset->profile, rowset->table, metric,
                                rowset->rows ? rowset->rows + first : NULL, first, count, values));
        for (size_t i = 0; i < count; i++) {
            if (__builtin_add_overflow(sum, values[i], &sum))
                return SM_ERR_LIMIT;
            if (times[i] < low || times[i] >= high) {
                if (times[i] < own.start_ns || times[i] >= own.end_ns)
                    continue;
                bucket = bucket_of(&own, times[i]);
                low = own.start_ns + (int64_t)bucket * own.step_ns;
                high = sm_clamp(low + own.step_ns, low, own.end_ns);
            }
            if (__builtin_add_overflow(own.values[bucket], values[i], &own.values[bucket]))
                return SM_ERR_LIMIT;
        }
    }
    series->total = sum;
    return SM_OK;
}

sm_status sm_report_cost_series(sm_series *series, sm_query *query, int64_t buckets)
{
    sm_status status = divide_time(series, query, (sm_time_range){0}, buckets);
    for (size_t i = 0; !status && i < query->profile->tables.count; i++) {
        if (!sm_events_adds_to(&query->profile->tables.at[i], query->metric))
            continue;
        sm_rowset rows;
        status = sm_query_events(query, &query->profile->tables.at[i], false, &rows);
        if (!status && add_rows(&rows, query->metric, series))
            status = sm_fail(&query->user.error, SM_ERR_LIMIT, "the events are too large to add up");
        sm_rowset_fini(&rows);
    }
    return status;
}

typedef struct curve {
    sm_series *series;
    sm_rowset rows;
    int64_t *live; /* by position */
    sm_heap_peak process;
} curve;

static bool is_plain_free(const sm_events *table, uint32_t row)
{
    return !sm_events_get(table, SM_EVENT_COMMON + SM_HEAP_SIZE, row) &&
           sm_events_get(table, SM_EVENT_COMMON + SM_HEAP_LEAKED, row) != SM_NULL;
}

/* Frees change no total, since allocations bring their own, but they are the moments at which it falls. */
static sm_status add_frees(sm_rowset *rowset)
{
    if (!rowset->rows)
        return SM_OK;
    uint32_t *rows = SM_NEW_ARRAY(uint32_t, rowset->table->count), count = 0;
    if (!rows)
        return SM_ERR_MEMORY;
    for (uint32_t row = 0, position = 0; row < rowset->table->count; row++) {
        bool is_kept = position < rowset->count && rowset->rows[position] == row;
        position += is_kept;
        if (is_kept || is_plain_free(rowset->table, row))
            rows[count++] = row;
    }
    sm_status status = sm_rowset_set_rows(rowset, rows, count);
    free(rows);
    return status;
}

static sm_status replay(curve *c)
{
    sm_heap_peaks peaks = {0};
    sm_status status = sm_heap_replay(&c->rows, c->live, &peaks);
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
    from = from < c->series->start_ns ? c->series->start_ns : from;
    last = last < c->series->end_ns ? last : c->series->end_ns - 1;
    if (from > last)
        return;
    for (size_t i = bucket_of(c->series, from), end = bucket_of(c->series, last); i <= end; i++)
        c->series->values[i] = bytes > c->series->values[i] ? bytes : c->series->values[i];
    if (bytes > c->series->peak) {
        c->series->peak = bytes;
        c->series->peak_ts = from;
    }
}

static void trace(curve *c)
{
    int64_t bytes = 0, since = 0;
    for (uint32_t position = c->process.begin; c->process.bytes && position < c->rows.count; position++) {
        uint32_t row = sm_rowset_row(&c->rows, position);
        int64_t ts = sm_events_get(c->rows.table, SM_EVENT_TS, row);
        if (sm_events_get(c->rows.table, SM_EVENT_RUN, row) != c->process.run)
            break;
        if (ts == SM_NULL || sm_events_get(c->rows.table, SM_EVENT_PID, row) != c->process.pid)
            continue;
        hold(c, bytes, since, ts);
        bytes = c->live[position];
        since = ts;
    }
    hold(c, bytes, since, c->series->end_ns);
}

/* A column that tells the memory in use at each row's moment, if the table has one. */
static uint32_t gauge_of(const sm_profile *profile, const sm_events *table)
{
    uint32_t column = sm_profile_find_column(profile, table, SM_SLICE(SM_COLUMN_MEMORY_USAGE));
    return column != SM_NO_COLUMN ? column
                                  : sm_profile_find_column(profile, table, SM_SLICE(SM_METRIC_PEAK_MEMORY));
}

static bool has_gauge(const sm_profile *profile)
{
    const sm_events *peaks = sm_profile_find_table(profile, SM_SLICE(SM_TABLE_NAME_PEAKS));
    return peaks && peaks->count && gauge_of(profile, peaks) != SM_NO_COLUMN;
}

bool sm_report_has_heap_series(const sm_profile *profile)
{
    return sm_heap_table(profile) || has_gauge(profile);
}

/* A first pass finds the process that had the most, and a second draws it. A sample's reading holds until the
 * next, and a peak is for its moment. */
static void read_gauge(curve *c, uint32_t column, bool draws)
{
    const sm_events *table = c->rows.table;
    bool is_peaks = table == sm_profile_find_table(c->rows.profile, SM_SLICE(SM_TABLE_NAME_PEAKS));
    int64_t held = 0, since = 0;
    for (uint32_t position = 0; position < c->rows.count; position++) {
        uint32_t row = sm_rowset_row(&c->rows, position);
        sm_heap_peak now = {sm_events_get(table, column, row), sm_events_get(table, SM_EVENT_TS, row),
                            sm_events_get(table, SM_EVENT_PID, row),
                            .run = (uint32_t)sm_events_get(table, SM_EVENT_RUN, row)};
        if (!draws && now.bytes > c->process.bytes)
            c->process = now;
        if (!draws || now.bytes <= 0 || now.ts == SM_NULL || now.run != c->process.run ||
            now.pid != c->process.pid)
            continue;
        hold(c, held && !is_peaks ? held : now.bytes, is_peaks ? now.ts : since, now.ts);
        held = now.bytes;
        since = now.ts;
    }
    if (held && !is_peaks)
        hold(c, held, since, c->series->end_ns);
}

static sm_status read_gauges(curve *c, sm_query *query, bool draws)
{
    const sm_profile *profile = query->profile;
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < profile->tables.count; i++) {
        uint32_t column = gauge_of(profile, &profile->tables.at[i]);
        if (column == SM_NO_COLUMN)
            continue;
        status = sm_query_events(query, &profile->tables.at[i], false, &c->rows);
        if (!status)
            read_gauge(c, column, draws);
        sm_rowset_fini(&c->rows);
    }
    return status;
}

static sm_status trace_gauges(sm_series *series, sm_query *query)
{
    curve c = {.series = series};
    sm_status status = read_gauges(&c, query, false);
    status = status ? status : read_gauges(&c, query, true);
    if (!series->peak)
        series->peak = series->peak_ts = SM_NULL;
    series->pid = c.process.bytes ? c.process.pid : SM_NULL;
    return status;
}

sm_status sm_report_heap_series(sm_series *series, sm_query *query, int64_t buckets)
{
    const sm_events *table = sm_heap_table(query->profile);
    SM_TRY(divide_time(series, query, query->options.range, buckets));
    if (has_gauge(query->profile))
        return trace_gauges(series, query);
    if (!table)
        return sm_fail(&query->user.error, SM_ERR_NOT_FOUND, "the input has no allocations with their times");
    curve c = {.series = series};
    sm_status status = sm_query_events(query, table, false, &c.rows);
    status = status ? status : add_frees(&c.rows);
    status = status ? status : (c.live = SM_NEW_ARRAY(int64_t, c.rows.count)) ? replay(&c) : SM_ERR_MEMORY;
    if (!status)
        trace(&c);
    if (!series->peak || !sm_heap_known(query->profile).peak)
        series->peak = series->peak_ts = SM_NULL;
    series->pid = c.process.bytes ? c.process.pid : SM_NULL;
    sm_rowset_fini(&c.rows);
    free(c.live);
    return status;
}
