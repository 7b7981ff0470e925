/* Choosing among the snapshots of a heap. */
#include "model/snapshots.h"

#include "model/event_tables.h"
#include "model/run_parts.h"

static sm_metric_id find_metric(const sm_profile *profile, const char *name)
{
    for (sm_metric_id metric = {0}; metric.row < profile->metrics.count; metric.row++) {
        if (sm_slice_is(sm_profile_text(profile, profile->metrics.at[metric.row].name), name))
            return metric;
    }
    return SM_NO_METRIC;
}

static uint32_t find_highest(const sm_profile *profile, sm_metric_id metric)
{
    uint32_t highest = 1;
    int64_t most = 0;
    for (uint32_t run = 1; run <= profile->run_count; run++) {
        int64_t total = sm_metric_total_of_runs(profile, metric, (sm_run_range){run, run});
        highest = total > most ? run : highest;
        most = total > most ? total : most;
    }
    return highest;
}

/* A block that outlives its part is listed again in the next, so here it ends with the part. */
static sm_status clear_cells(const sm_profile *profile, sm_events *table, uint32_t column, uint32_t kept_run)
{
    bool is_live = column == sm_profile_find_column(profile, table, SM_SLICE("leaked"));
    uint32_t freed_ts = is_live ? sm_profile_find_column(profile, table, SM_SLICE("freed_ts")) : SM_NO_COLUMN;
    for (uint32_t row = 0; row < table->count; row++) {
        if (sm_events_get(table, SM_EVENT_RUN, row) == kept_run || sm_events_get(table, column, row) <= 0)
            continue;
        const sm_source *part = &profile->sources.at[sm_events_get(table, SM_EVENT_SOURCE, row)];
        SM_TRY(sm_events_set(table, column, row, 0));
        SM_TRY(freed_ts == SM_NO_COLUMN ? SM_OK : sm_events_set(table, freed_ts, row, part->duration_ns));
    }
    return SM_OK;
}

static sm_status keep_one(sm_profile *profile, sm_metric_id metric, uint32_t run)
{
    sm_sums *sums = &profile->parts[SM_PART_SAMPLES];
    for (uint32_t row = 0; row < sums->keys.count; row++) {
        if (sums->keys.at[row].run != run && sm_sums_value(sums, metric, row))
            sums->columns.at[metric.row].at[row] = 0;
    }
    for (sm_events *table = profile->tables.at; table < profile->tables.at + profile->tables.count; table++) {
        uint32_t done = SM_NO_COLUMN;
        for (const sm_event_rule *rule = table->rules.at; rule < table->rules.at + table->rules.count;
             rule++) {
            if (rule->metric.row != metric.row || rule->column == done || rule->column == SM_NO_COLUMN)
                continue;
            SM_TRY(clear_cells(profile, table, rule->column, run));
            done = rule->column;
        }
    }
    return SM_OK;
}

sm_status sm_profile_join_snapshots(sm_profile *profile)
{
    static const char *const peaks[] = {SM_HEAP_PEAK_METRIC, SM_METRIC_PEAK_MEMORY};
    for (size_t i = 0; i < SM_COUNT(peaks); i++) {
        sm_metric_id metric = find_metric(profile, peaks[i]);
        SM_TRY(keep_one(profile, metric, find_highest(profile, metric)));
    }
    return keep_one(profile, find_metric(profile, "inuse_space"), profile->run_count);
}

sm_status sm_profile_find_outdated_runs(const sm_profile *profile, bool **is_outdated)
{
    typedef struct snapshot {
        uint32_t source, run;
    } snapshot;
    *is_outdated = SM_NEW_ARRAY(bool, profile->run_count);
    uint32_t key = sm_pool_find(&profile->strings, SM_SLICE(SM_PROPERTY_HEAP_ID));
    snapshot *latest =
        SM_NEW_ARRAY(snapshot, key == SM_POOL_MISSING ? 0 : profile->strings.count); /* by id */
    snapshot now = {0, 1};
    for (size_t i = 0; latest && *is_outdated && i < profile->properties.count; i++) {
        const sm_property *property = &profile->properties.at[i];
        if (property->key.row != key || property->source < now.source)
            continue;
        for (; now.source < property->source; now.source++)
            now.run += profile->sources.at[now.source].runs;
        if (profile->sources.at[now.source].runs != 1)
            continue;
        snapshot *best = &latest[property->text.row];
        bool is_later = !best->run || profile->sources.at[now.source].start_ns >=
                                          profile->sources.at[best->source].start_ns;
        (*is_outdated)[is_later ? best->run : now.run] = best->run != 0;
        *best = is_later ? now : *best;
    }
    sm_status status = latest && *is_outdated ? SM_OK : SM_ERR_MEMORY;
    free(latest);
    return status;
}
