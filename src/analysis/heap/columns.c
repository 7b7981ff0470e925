/* The columns `live` and `at_peak`, and the metric of the peak. */
#include "analysis/heap/columns.h"

#include "model/event_sums.h"
#include "read/sink_events.h"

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

sm_heap_knowledge sm_heap_known(const sm_profile *profile)
{
    const sm_events *table = sm_heap_table(profile);
    sm_heap_knowledge known = {true, table != NULL, true};
    if (!table)
        return known;
    for (uint32_t source = 0; source < profile->sources.count; source++)
        known.peak &= !profile->sources.at[source].runs || size_rule(table, source);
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

/* The new column is the table's last. */
static sm_status add_column(sm_profile *profile, const char *name, const char *description, bool is_hidden)
{
    sm_event_column column = {.type = SM_TYPE_INTEGER, .is_hidden = is_hidden};
    SM_TRY(sm_profile_string(profile, sm_slice_of(name), &column.name));
    SM_TRY(sm_profile_string(profile, sm_slice_of(description), &column.description));
    SM_TRY(sm_profile_string(profile, SM_SLICE("bytes"), &column.unit));
    return sm_events_add_column(own_table(profile), column);
}

/* A column that the table has already is filled again. */
static sm_status fill_at_peak(sm_profile *profile, const sm_rowset *view, const sm_heap_peaks *peaks,
                              uint32_t *column)
{
    sm_events *table = own_table(profile);
    if (sm_profile_find_column(profile, table, SM_SLICE("at_peak")) == SM_NO_COLUMN)
        SM_TRY(add_column(profile, "at_peak", "How much of it was held at its run's peak", true));
    *column = sm_profile_find_column(profile, table, SM_SLICE("at_peak"));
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
    sm_rowset view = sm_rowset_of(profile, table, 1);
    SM_TRY(sm_heap_replay(&view, live, peaks));
    uint32_t column = (uint32_t)table->columns.count;
    SM_TRY(add_column(profile, "live", "Memory that its process holds afterwards, of the rows kept", false));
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

/* Offers stay in order of their sources. */
static sm_status offer_everywhere(sm_profile *profile, sm_metric_id metric)
{
    size_t from = profile->offers.count, to = from;
    for (size_t i = 0; i < from; i++)
        to += i + 1 == from || profile->offers.at[i + 1].source != profile->offers.at[i].source;
    SM_TRY(SM_VEC_COVER(&profile->offers, to));
    for (uint32_t source = UINT32_MAX; from--;) {
        sm_offer offer = profile->offers.at[from];
        if (offer.source != source)
            profile->offers.at[--to] = (sm_offer){offer.source, metric};
        profile->offers.at[--to] = offer;
        source = offer.source;
    }
    return SM_OK;
}

static sm_status declare_peak(sm_profile *profile, uint32_t column, sm_metric_id *metric)
{
    sm_metric declared = {0};
    SM_TRY(sm_profile_string(profile, SM_SLICE(SM_HEAP_PEAK_METRIC), &declared.name));
    SM_TRY(sm_profile_string(profile, SM_SLICE("bytes"), &declared.unit));
    metric->row = (uint32_t)profile->metrics.count;
    SM_TRY(SM_VEC_PUSH(&profile->metrics, declared));
    sm_events *table = own_table(profile);
    for (uint32_t source = 0; source < profile->sources.count; source++) {
        const sm_event_rule *sizes = size_rule(table, source);
        if (!sizes)
            continue;
        sm_event_rule rule = {*metric,
                              column,
                              .divisor = 1,
                              .factor = sizes->factor,
                              .first_source = source,
                              .last_source = sizes->last_source};
        SM_TRY(SM_VEC_PUSH(&table->rules, rule));
        source = rule.last_source;
    }
    return offer_everywhere(profile, *metric);
}

static sm_status add_peak(sm_profile *profile, bool keep_labels, bool keep_runs, sm_metric_id *metric,
                          sm_heap_peaks *peaks)
{
    const sm_events *table = sm_heap_table(profile);
    sm_rowset view = sm_rowset_of(profile, table, 1);
    uint32_t column;
    SM_TRY(sm_heap_replay(&view, NULL, peaks));
    SM_TRY(fill_at_peak(profile, &view, peaks, &column));
    SM_TRY(declare_peak(profile, column, metric));
    for (uint32_t row = 0; row < table->count; row++) {
        if (!sm_events_get(table, column, row))
            continue;
        sm_sum_key key = {sm_events_stack(table, row),
                          {keep_labels ? (uint32_t)sm_events_get(table, SM_EVENT_LABELS, row) : 0},
                          keep_runs ? (uint32_t)sm_events_get(table, SM_EVENT_RUN, row) : 0};
        uint32_t sum;
        int64_t value;
        SM_TRY(sm_events_values(profile, table, *metric, NULL, row, 1, &value));
        SM_TRY(sm_profile_row(profile, SM_PART_SAMPLES, key, &sum));
        SM_TRY(sm_profile_add(profile, SM_PART_SAMPLES, sum, *metric, value));
    }
    return SM_OK;
}

sm_status sm_heap_add_peak(sm_profile *profile, bool keep_labels, bool keep_runs, sm_metric_id *metric,
                           sm_heap_peak *highest, sm_error *error)
{
    *highest = (sm_heap_peak){0};
    if (!sm_heap_known(profile).peak)
        return sm_fail(error, SM_ERR_NOT_FOUND,
                       "the input cannot tell its peak: '" SM_HEAP_PEAK_METRIC "' needs gprofng's heap "
                       "tracing (-H on) or heapprofd's dump_at_max");
    sm_heap_peaks peaks = {0};
    sm_status status = add_peak(profile, keep_labels, keep_runs, metric, &peaks);
    for (size_t i = 0; i < peaks.count; i++) {
        if (peaks.at[i].bytes > highest->bytes)
            *highest = peaks.at[i];
    }
    SM_VEC_FINI(&peaks);
    return status;
}
