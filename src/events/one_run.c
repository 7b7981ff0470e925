/* Joining sources, and moving their events to a common start. */
#include "events/one_run.h"

#include "events/rowset.h"
#include "model/identity.h"
#include "model/rewrite.h"

typedef struct thread {
    int64_t pid, tid;
} thread;

typedef SM_DICT(thread) threads;

static sm_source describe_whole(const sm_profile *profile)
{
    sm_source whole = profile->sources.at[profile->sources.count - 1];
    int64_t start_ns = SM_TIME_END_NS, end_ns = 0;
    for (const sm_source *s = profile->sources.at; s < profile->sources.at + profile->sources.count; s++) {
        whole.detail |= s->detail;
        if (!sm_is_time(s->start_ns))
            continue;
        int64_t own_end_ns = s->start_ns + sm_clamp(s->duration_ns, 0, SM_TIME_END_NS);
        start_ns = s->start_ns < start_ns ? s->start_ns : start_ns;
        end_ns = own_end_ns > end_ns ? own_end_ns : end_ns;
    }
    whole.start_ns = end_ns ? start_ns : 0;
    whole.duration_ns = end_ns - whole.start_ns;
    whole.runs = 1;
    return whole;
}

static sm_status move_row(const sm_profile *profile, sm_events *table, uint32_t row, uint32_t freed_ts,
                          int64_t start_ns, threads *seen)
{
    int64_t own_ns = profile->sources.at[sm_events_get(table, SM_EVENT_SOURCE, row)].start_ns;
    const uint32_t times[] = {SM_EVENT_TS, freed_ts};
    for (size_t i = 0; i < SM_COUNT(times) && times[i] != SM_NO_COLUMN; i++) {
        int64_t ts = sm_events_get(table, times[i], row);
        if (ts != SM_NULL && sm_is_time(own_ns) && __builtin_add_overflow(ts, own_ns - start_ns, &ts))
            ts = SM_NULL;
        SM_TRY(sm_events_set(table, times[i], row, ts));
    }
    thread key = {sm_events_get(table, SM_EVENT_PID, row), sm_events_get(table, SM_EVENT_TID, row)};
    uint32_t index;
    SM_TRY(SM_DICT_INTERN(seen, &key, &index));
    SM_TRY(sm_events_set(table, SM_EVENT_THREAD_INDEX, row, index + 1));
    SM_TRY(sm_events_set(table, SM_EVENT_SOURCE, row, 0));
    return sm_events_set(table, SM_EVENT_RUN, row, 1);
}

/* A metric that several sources had a rule for must still get each row once. */
static void join_rules(sm_events *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->rules.count; i++) {
        sm_event_rule rule = table->rules.at[i];
        rule.first_source = rule.last_source = 0;
        bool is_known = false;
        for (const sm_event_rule *known = table->rules.at; known < table->rules.at + kept; known++)
            is_known |= known->metric.row == rule.metric.row && known->column == rule.column &&
                        known->kinds == rule.kinds;
        if (!is_known)
            table->rules.at[kept++] = rule;
    }
    table->rules.count = kept;
}

static sm_status join_table(const sm_profile *profile, sm_events *table, int64_t start_ns, threads *seen)
{
    uint32_t freed_ts = sm_profile_find_column(profile, table, SM_SLICE("freed_ts"));
    for (uint32_t row = 0; row < table->count; row++)
        SM_TRY(move_row(profile, table, row, freed_ts, start_ns, seen));
    join_rules(table);
    return sm_events_sort(profile, table, &(sm_sort_key){.field.column = SM_EVENT_TS}, 1, 1);
}

static sm_status join_description(sm_profile *profile, sm_source whole)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->properties.count; i++) {
        sm_property property = profile->properties.at[i];
        if (property.source == profile->sources.count - 1)
            profile->properties.at[kept++] = (sm_property){0, property.key, property.text};
    }
    profile->properties.count = kept;
    profile->sources.at[0] = whole;
    profile->sources.count = profile->run_count = 1;
    profile->runs.count = profile->offers.count = 0;
    for (sm_metric_id metric = {0}; metric.row < profile->metrics.count; metric.row++)
        SM_TRY(SM_VEC_PUSH(&profile->offers, (sm_offer){0, metric}));
    return SM_OK;
}

sm_status sm_profile_make_one_run(sm_profile *profile)
{
    sm_source whole = describe_whole(profile);
    threads seen = {0};
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < profile->tables.count; i++)
        status = join_table(profile, &profile->tables.at[i], whole.start_ns, &seen);
    SM_DICT_FINI(&seen);
    SM_TRY(status);
    SM_TRY(sm_profile_collapse(profile, true, false));
    for (sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        for (uint32_t row = 0; row < sums->keys.count; row++)
            sums->keys.at[row].run = 1;
        SM_DICT_UNINDEX(&sums->keys);
    }
    return join_description(profile, whole);
}
