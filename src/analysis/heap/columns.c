/* The columns `live` and `at_peak`, and the metrics of the peak and of temporary allocations. */
#include "analysis/heap/columns.h"

#include "model/event_sums.h"
#include "read/common/heap_tracker.h"

/* heapprofd sees no frees on the Java heap, and with dump_at_max it reports the peak and nothing else. */
static void judge_dumps(const sm_profile *profile, const sm_events *table, sm_heap_knowledge *known)
{
    uint32_t heap = sm_profile_find_column(profile, table, SM_SLICE("heap"));
    uint32_t at_max = sm_profile_find_column(profile, table, SM_SLICE("dump_at_max"));
    for (uint32_t row = 0; heap != SM_NO_COLUMN && at_max != SM_NO_COLUMN && row < table->count; row++) {
        int64_t name = sm_events_get(table, heap, row);
        if (name == SM_NULL)
            continue;
        bool is_peak = sm_events_get(table, at_max, row) > 0;
        bool is_java =
            sm_slice_is(sm_profile_text(profile, (sm_string_id){(uint32_t)name}), "com.android.art");
        known->allocated &= !is_peak;
        known->peak &= is_peak;
        known->leaked &= !is_peak && !is_java;
    }
}

/* The rule by which a source's sizes add up. Its factor is the source's weight. */
static const sm_event_rule *size_rule(const sm_events *table, uint32_t source)
{
    for (size_t n = 0; n < table->rules.count; n++) {
        const sm_event_rule *rule = &table->rules.at[n];
        if (rule->column == SM_EVENT_COMMON + SM_HEAP_SIZE && !rule->counts && source >= rule->first_source &&
            source <= rule->last_source)
            return rule;
    }
    return NULL;
}

static sm_metric_id find_metric(const sm_profile *profile, const char *name)
{
    sm_metric_id metric;
    return sm_metric_choose(profile, name, &metric, &(sm_error){0}) ? SM_NO_METRIC : metric;
}

sm_heap_knowledge sm_heap_known(const sm_profile *profile)
{
    const sm_events *table = sm_heap_table(profile);
    sm_metric_id peak = find_metric(profile, SM_HEAP_PEAK_METRIC);
    sm_heap_knowledge known = {true, table || peak.row != SM_NO_METRIC.row, true};
    for (uint32_t source = 0; source < profile->sources.count; source++)
        known.peak &= !profile->sources.at[source].runs || (table && size_rule(table, source)) ||
                      !sm_metric_is_lacking(profile, peak, source);
    if (!table)
        return known;
    /* With no row left to say how it was recorded, a dump is taken for the usual kind. */
    known.peak &= table->count || sm_profile_find_column(profile, table, SM_SLICE("heap")) == SM_NO_COLUMN;
    judge_dumps(profile, table, &known);
    return known;
}

static sm_events *own_table(sm_profile *profile)
{
    const sm_events *table = sm_heap_table(profile);
    return table ? &profile->tables.at[table - profile->tables.at] : NULL;
}

static sm_status add_column(sm_profile *profile, const sm_column_spec *spec, uint32_t *column)
{
    SM_TRY(
        sm_events_declare_column(profile, (uint32_t)(own_table(profile) - profile->tables.at), spec, column));
    *column += SM_EVENT_COMMON;
    return SM_OK;
}

/* A column that the table has already is filled again. */
static sm_status fill_at_peak(sm_profile *profile, const sm_rowset *view, const sm_heap_peaks *peaks,
                              uint32_t *column)
{
    sm_events *table = own_table(profile);
    SM_TRY(add_column(profile, &sm_heap_at_peak, column));
    if (!sm_heap_known(profile).peak)
        return SM_OK;
    sm_cells_fini(&table->columns.at[*column].cells);
    table->columns.at[*column].cells = (sm_cells){0};
    for (size_t i = 0; i < peaks->count; i++) {
        const sm_heap_peak *peak = &peaks->at[i];
        for (uint32_t row = peak->begin; row < peak->end; row++)
            SM_TRY(sm_events_set(table, *column, row, sm_heap_held(view, peak, row)));
    }
    return SM_OK;
}

static sm_status add_live(sm_profile *profile, sm_events *table, int64_t *live, sm_heap_peaks *peaks)
{
    static const sm_column_spec spec = {"live", SM_TYPE_INTEGER,
                                        "Memory that its process holds afterwards, of the rows kept",
                                        .unit = "bytes"};
    sm_rowset view = sm_rowset_of(profile, table, 1);
    SM_TRY(sm_heap_replay(&view, live, peaks));
    uint32_t column;
    SM_TRY(add_column(profile, &spec, &column));
    for (uint32_t row = 0; row < table->count; row++)
        SM_TRY(sm_events_set(table, column, row, live[row]));
    return fill_at_peak(profile, &view, peaks, &column);
}

sm_status sm_heap_add_live(sm_profile *profile)
{
    sm_events *table = own_table(profile);
    if (!table || sm_profile_find_column(profile, table, SM_SLICE("live")) != SM_NO_COLUMN)
        return SM_OK;
    int64_t *live = SM_NEW_ARRAY(int64_t, table->count);
    sm_heap_peaks peaks = {0};
    sm_status status = live ? add_live(profile, table, live, &peaks) : SM_ERR_MEMORY;
    free(live);
    SM_VEC_FINI(&peaks);
    return status;
}

/* Offers stay in order of their sources. One that has the metric, or has no sizes, is left alone. */
static sm_status offer(sm_profile *profile, sm_metric_id metric, uint32_t column)
{
    sm_events *table = own_table(profile);
    size_t capacity = profile->offers.count + profile->sources.count, count = 0;
    sm_offer *offers = SM_NEW_ARRAY(sm_offer, capacity);
    if (!offers)
        return SM_ERR_MEMORY;
    sm_status status = SM_OK;
    for (size_t i = 0, first_rule = table->rules.count; !status && i < profile->offers.count; i++) {
        uint32_t source = (offers[count++] = profile->offers.at[i]).source;
        bool is_last = i + 1 == profile->offers.count || profile->offers.at[i + 1].source != source;
        const sm_event_rule *sizes = is_last ? size_rule(table, source) : NULL;
        if (!sizes || !sm_metric_is_lacking(profile, metric, source))
            continue;
        offers[count++] = (sm_offer){source, metric};
        sm_event_rule rule = {metric,
                              column,
                              .divisor = 1,
                              .factor = sizes->factor,
                              .first_source = source,
                              .last_source = source};
        sm_event_rule *last = &table->rules.at[table->rules.count - 1];
        if (table->rules.count > first_rule && last->last_source + 1 == source && last->factor == rule.factor)
            last->last_source = source;
        else
            status = SM_VEC_PUSH(&table->rules, rule);
    }
    free(profile->offers.at);
    profile->offers = (__typeof__(profile->offers)){offers, count, capacity};
    return status;
}

typedef struct deriving {
    sm_profile *profile;
    bool keep_labels, keep_runs;
    sm_metric_id metric;
} deriving;

static sm_status add_row(const deriving *d, const sm_events *table, uint32_t row, int64_t value)
{
    sm_sum_key key = {sm_events_stack(table, row),
                      {d->keep_labels ? (uint32_t)sm_events_get(table, SM_EVENT_LABELS, row) : 0},
                      d->keep_runs ? (uint32_t)sm_events_get(table, SM_EVENT_RUN, row) : 0};
    uint32_t sum;
    SM_TRY(sm_profile_row(d->profile, SM_PART_SAMPLES, key, &sum));
    return sm_profile_add(d->profile, SM_PART_SAMPLES, sum, d->metric, value);
}

/* Adds what the rows give by the metric's rules, times `sign`, to its sums. */
static sm_status add_rows(const deriving *d, int sign)
{
    sm_profile *profile = d->profile;
    const sm_events *table = sm_heap_table(profile);
    int64_t values[SM_BLOCK_ROWS];
    for (size_t first = 0; first < table->count && sm_events_adds_to(table, d->metric);
         first += SM_BLOCK_ROWS) {
        size_t count = sm_block_size(first, table->count);
        SM_TRY(sm_events_values(profile, table, d->metric, NULL, first, count, values));
        for (size_t i = 0; i < count; i++)
            SM_TRY(values[i] ? add_row(d, table, (uint32_t)(first + i), sign * values[i]) : SM_OK);
    }
    return SM_OK;
}

/* Declares the metric, or if an input brought it takes out what that one's rows gave. */
static sm_status begin_metric(deriving *d, const char *name, const char *unit)
{
    sm_profile *profile = d->profile;
    if ((d->metric = find_metric(profile, name)).row != SM_NO_METRIC.row)
        return add_rows(d, -1);
    sm_metric declared = {0};
    SM_TRY(sm_profile_string(profile, sm_slice_of(name), &declared.name));
    SM_TRY(sm_profile_string(profile, sm_slice_of(unit), &declared.unit));
    d->metric.row = (uint32_t)profile->metrics.count;
    return SM_VEC_PUSH(&profile->metrics, declared);
}

static sm_status end_metric(const deriving *d, uint32_t column)
{
    SM_TRY(offer(d->profile, d->metric, column));
    return add_rows(d, 1);
}

static sm_status replay_peak(deriving *d, sm_heap_peaks *peaks)
{
    sm_rowset view = sm_rowset_of(d->profile, sm_heap_table(d->profile), 1);
    uint32_t column;
    SM_TRY(begin_metric(d, SM_HEAP_PEAK_METRIC, "bytes"));
    SM_TRY(sm_heap_replay(&view, NULL, peaks));
    SM_TRY(fill_at_peak(d->profile, &view, peaks, &column));
    return end_metric(d, column);
}

sm_status sm_heap_add_peak(sm_profile *profile, bool keep_labels, bool keep_runs, sm_metric_id *metric,
                           sm_heap_peak *highest, sm_error *error)
{
    *highest = (sm_heap_peak){0};
    if (!sm_heap_known(profile).peak)
        return sm_fail(error, SM_ERR_NOT_FOUND,
                       "the input cannot tell its peak: '" SM_HEAP_PEAK_METRIC
                       "' needs stackmill.alloc_interval, heaptrack, massif, DHAT, gprofng's heap "
                       "tracing (-H on) or heapprofd's dump_at_max");
    deriving d = {profile, keep_labels, keep_runs, find_metric(profile, SM_HEAP_PEAK_METRIC)};
    sm_heap_peaks peaks = {0};
    sm_status status = sm_heap_table(profile) ? replay_peak(&d, &peaks) : SM_OK;
    for (size_t i = 0; i < peaks.count; i++) {
        if (peaks.at[i].bytes > highest->bytes)
            *highest = peaks.at[i];
    }
    SM_VEC_FINI(&peaks);
    *metric = d.metric;
    return status;
}

sm_status sm_heap_add_temporary(sm_profile *profile, bool keep_labels, bool keep_runs)
{
    const sm_events *table = sm_heap_table(profile);
    uint32_t column = table ? sm_profile_find_column(profile, table, SM_SLICE("temporary")) : SM_NO_COLUMN;
    if (column == SM_NO_COLUMN)
        return SM_OK;
    /* Rows from an input that lacks the column have nothing in it. */
    const sm_cells *cells = &table->columns.at[column].cells;
    for (uint32_t row = 0; (cells->width != 1 || cells->has_nulls) && row < table->count; row++) {
        if (sm_cells_get(cells, row) == SM_NULL)
            return SM_OK;
    }
    deriving d = {profile, keep_labels, keep_runs, SM_NO_METRIC};
    SM_TRY(begin_metric(&d, SM_HEAP_TEMPORARY_METRIC, "count"));
    return end_metric(&d, column);
}
