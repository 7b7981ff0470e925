/* Choosing among the snapshots of a heap. */
#include "model/snapshots.h"

#include "model/event_tables.h"
#include "model/metric.h"
#include "model/run_parts.h"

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
static sm_status clear_cells(const sm_profile *profile, sm_events *table, uint32_t column,
                             const bool *is_outdated)
{
    bool is_live = column == sm_profile_find_column(profile, table, SM_SLICE("leaked"));
    uint32_t freed_ts = is_live ? sm_profile_find_column(profile, table, SM_SLICE("freed_ts")) : SM_NO_COLUMN;
    for (uint32_t row = 0; row < table->count; row++) {
        if (!is_outdated[sm_events_get(table, SM_EVENT_RUN, row)] || sm_events_get(table, column, row) <= 0)
            continue;
        const sm_source *part = &profile->sources.at[sm_events_get(table, SM_EVENT_SOURCE, row)];
        SM_TRY(sm_events_set(table, column, row, 0));
        SM_TRY(freed_ts == SM_NO_COLUMN ? SM_OK : sm_events_set(table, freed_ts, row, part->duration_ns));
    }
    return SM_OK;
}

/* `is_outdated` is by run. */
static sm_status clear_runs(sm_profile *profile, sm_metric_id metric, const bool *is_outdated)
{
    sm_sums *sums = &profile->parts[SM_PART_SAMPLES];
    for (uint32_t row = 0; row < sums->keys.count; row++) {
        if (is_outdated[sums->keys.at[row].run] && sm_sums_value(sums, metric, row))
            sums->columns.at[metric.row].at[row] = 0;
    }
    for (sm_events *table = profile->tables.at; table < profile->tables.at + profile->tables.count; table++) {
        uint32_t done = SM_NO_COLUMN;
        for (const sm_event_rule *rule = table->rules.at; rule < table->rules.at + table->rules.count;
             rule++) {
            if (rule->metric.row != metric.row || rule->column == done || rule->column == SM_NO_COLUMN)
                continue;
            SM_TRY(clear_cells(profile, table, rule->column, is_outdated));
            done = rule->column;
        }
    }
    return SM_OK;
}

static sm_status keep_one(sm_profile *profile, sm_metric_id metric, uint32_t run)
{
    bool *is_outdated = SM_NEW_ARRAY(bool, profile->run_count);
    if (!is_outdated)
        return SM_ERR_MEMORY;
    memset(is_outdated, true, (size_t)profile->run_count + 1);
    is_outdated[run] = false;
    sm_status status = clear_runs(profile, metric, is_outdated);
    free(is_outdated);
    return status;
}

sm_status sm_profile_join_snapshots(sm_profile *profile)
{
    static const char *const peaks[] = {SM_HEAP_PEAK_METRIC, SM_METRIC_PEAK_MEMORY};
    for (size_t i = 0; i < SM_COUNT(peaks); i++) {
        sm_metric_id metric = sm_metric_named(profile, sm_slice_of(peaks[i]));
        SM_TRY(keep_one(profile, metric, find_highest(profile, metric)));
    }
    return keep_one(profile, sm_metric_named(profile, sm_slice_of("inuse_space")), profile->run_count);
}

typedef struct snapshot {
    uint32_t source, run;
} snapshot;

/* By run, for free(). NULL if no run has a heap's id, or memory is out. */
static bool *find_outdated(const sm_profile *profile)
{
    uint32_t key = sm_pool_find(&profile->strings, SM_SLICE(SM_PROPERTY_HEAP_ID));
    snapshot *latest =
        key == SM_POOL_MISSING ? NULL : SM_NEW_ARRAY(snapshot, profile->strings.count); /* by id */
    bool *is_outdated = latest ? SM_NEW_ARRAY(bool, profile->run_count) : NULL;
    const sm_source *sources = profile->sources.at;
    snapshot now = {0, 1};
    for (size_t i = 0; is_outdated && i < profile->properties.count; i++) {
        const sm_property *property = &profile->properties.at[i];
        if (property->key.row != key || property->source < now.source || sources[property->source].runs != 1)
            continue;
        for (; now.source < property->source; now.source++)
            now.run += sources[now.source].runs;
        snapshot *best = &latest[property->text.row];
        bool is_later = !best->run || sources[now.source].start_ns >= sources[best->source].start_ns;
        is_outdated[is_later ? best->run : now.run] = best->run && best->run != now.run;
        *best = is_later ? now : *best;
    }
    free(latest);
    return is_outdated;
}

bool sm_profile_has_outdated_snapshots(const sm_profile *profile)
{
    bool *is_outdated = find_outdated(profile);
    bool has_any = is_outdated && memchr(is_outdated, true, (size_t)profile->run_count + 1);
    free(is_outdated);
    return has_any;
}

sm_status sm_profile_keep_latest_snapshots(sm_profile *profile)
{
    bool *is_outdated = find_outdated(profile);
    sm_status status =
        is_outdated ? clear_runs(profile, sm_metric_named(profile, sm_slice_of("inuse_space")), is_outdated)
                    : SM_OK;
    free(is_outdated);
    return status;
}
