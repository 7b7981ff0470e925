/* Gathering samples, and turning them into sums and event tables. */
#include "sampling/recording.h"

#include "model/event_tables.h"

enum {
    MAX_METRICS_IN_TABLE = 3,
    MAX_SPREAD_ROWS = 1000 /* a process that was stopped for a day must not fill the memory */
};

typedef struct metric_spec {
    const char *name, *unit;
    unsigned roles;
    int64_t factor; /* its value for an amount of 1 */
} metric_spec;

void sm_recording_fini(sm_recording *recording)
{
    sm_profile_free(recording->profile);
    recording->profile = NULL;
    SM_VEC_FINI(&recording->threads);
    SM_VEC_FINI(&recording->ticks);
    SM_VEC_FINI(&recording->allocations);
}

sm_status sm_recording_add_ticks(sm_recording *recording, sm_recorded_sample sample)
{
    sm_recorded_sample rest = sample;
    sm_recorded_samples *list = &recording->ticks;
    int64_t earliest_ns = list->count ? list->at[list->count - 1].ts_ns : 0;
    for (int64_t rows = rest.amount < MAX_SPREAD_ROWS ? rest.amount : MAX_SPREAD_ROWS; rows > 0; rows--) {
        sm_recorded_sample row = rest;
        rest.amount -= row.amount /= rows;
        rest.cpu_periods -= row.cpu_periods /= rows;
        row.ts_ns -= rest.amount * recording->period_ns;
        row.ts_ns = row.ts_ns > earliest_ns ? row.ts_ns : earliest_ns;
        SM_TRY(SM_VEC_PUSH(list, row));
    }
    return SM_OK;
}

size_t sm_profile_dictionary_bytes(const sm_profile *profile)
{
    return profile->strings.bytes.held_bytes + profile->strings.count * 2 * sizeof(sm_slice) +
           SM_DICT_BYTES(&profile->functions) + SM_DICT_BYTES(&profile->frames) +
           SM_DICT_BYTES(&profile->stacks);
}

size_t sm_recording_size_bytes(const sm_recording *recording)
{
    return (recording->ticks.count + recording->allocations.count) * sizeof(sm_recorded_sample) +
           sm_profile_dictionary_bytes(recording->profile);
}

static sm_status intern(sm_profile *profile, const char *text, sm_string_id *id)
{
    return sm_profile_string(profile, sm_slice_of(text), id);
}

static sm_status add_metric(sm_profile *profile, uint32_t table, const metric_spec *spec, uint32_t *cell)
{
    sm_metric metric = {.roles = spec->roles};
    sm_offer offer = {.metric = {(uint32_t)profile->metrics.count}};
    SM_TRY(intern(profile, spec->name, &metric.name));
    SM_TRY(intern(profile, spec->unit, &metric.unit));
    SM_TRY(SM_VEC_PUSH(&profile->metrics, metric));
    SM_TRY(SM_VEC_PUSH(&profile->offers, offer));
    return sm_events_add_metric(profile, table, offer.metric, cell);
}

/* What PHP does before the script starts and after it ends goes to a frame of its own. */
static sm_status name_root(sm_profile *profile, sm_stack_id *stack)
{
    sm_frame_id frame;
    if (stack->row)
        return SM_OK;
    SM_TRY(sm_profile_frame_named(profile, SM_SLICE("[php]"), &frame));
    return sm_profile_stack(profile, SM_STACK_ROOT, frame, stack);
}

/* Adds the metrics, which end with an empty one, and each sample as a row and to the sums. */
static sm_status fill_table(const sm_recording *recording, uint32_t table, const sm_recorded_samples *samples,
                            const metric_spec *metrics, sm_labels_id labels)
{
    sm_profile *profile = recording->profile;
    uint32_t first_metric = (uint32_t)profile->metrics.count, cell_of[MAX_METRICS_IN_TABLE], count = 0;
    for (; metrics[count].name; count++)
        SM_TRY(add_metric(profile, table, &metrics[count], &cell_of[count]));
    int64_t cells[SM_EVENT_COMMON + SM_SAMPLE_CELLS + MAX_METRICS_IN_TABLE] = {
        [SM_EVENT_LABELS] = labels.row, [SM_EVENT_RUN] = 1, [SM_EVENT_COMMON + SM_SAMPLE_CPU_ID] = SM_NULL};
    for (size_t i = 0; i < samples->count; i++) {
        sm_recorded_sample sample = samples->at[i];
        uint32_t row;
        SM_TRY(name_root(profile, &sample.stack));
        SM_TRY(sm_profile_row(profile, SM_PART_SAMPLES, (sm_sum_key){sample.stack, labels, 0}, &row));
        cells[SM_EVENT_TS] = sample.ts_ns;
        cells[SM_EVENT_PID] = recording->threads.at[sample.thread].pid;
        cells[SM_EVENT_TID] = recording->threads.at[sample.thread].tid;
        cells[SM_EVENT_THREAD_INDEX] = sample.thread + 1;
        cells[SM_EVENT_STACK] = sample.stack.row;
        for (uint32_t m = 0; m < count; m++) {
            int64_t value =
                metrics[m].factor * (metrics[m].roles & SM_ROLE_CPU ? sample.cpu_periods : sample.amount);
            cells[SM_EVENT_COMMON + cell_of[m]] = value;
            SM_TRY(sm_profile_add(profile, SM_PART_SAMPLES, row, (sm_metric_id){first_metric + m}, value));
        }
        SM_TRY(sm_events_append(&profile->tables.at[table], cells));
    }
    return SM_OK;
}

sm_status sm_recording_fill_profile(sm_recording *recording, const char *name, const char *producer,
                                    int64_t duration_ns, sm_labels_id labels)
{
    sm_profile *profile = recording->profile;
    sm_profile_clear(profile);
    sm_source source = {.period = recording->period_ns,
                        .start_ns = recording->start_ns,
                        .duration_ns = duration_ns,
                        .runs = 1,
                        .detail = SM_DETAIL_LINES | SM_DETAIL_LABELS | SM_DETAIL_TIMES,
                        .has_events = true};
    SM_TRY(intern(profile, name, &source.path));
    SM_TRY(intern(profile, "mill", &source.format));
    SM_TRY(intern(profile, producer, &source.producer));
    SM_TRY(intern(profile, "stackmill.alloc_interval turns on the sampling of allocations", &source.hint));
    SM_TRY(intern(profile, "wall", &source.period_name));
    SM_TRY(intern(profile, "ns", &source.period_unit));
    SM_TRY(SM_VEC_PUSH(&profile->sources, source));
    profile->run_count = 1;

    /* The first metric is the default, here and in any sum or store, and is what `-m time` picks. */
    bool is_cpu = recording->prefers_cpu;
    metric_spec of_ticks[] = {{0}, {0}, {"samples", "count", 0, 1}, {0}};
    of_ticks[is_cpu] = (metric_spec){"wall", "ns", is_cpu ? 0 : SM_ROLE_TIME, recording->period_ns};
    of_ticks[!is_cpu] =
        (metric_spec){"cpu", "ns", SM_ROLE_CPU | (is_cpu ? SM_ROLE_TIME : 0), recording->period_ns};
    uint32_t table;
    SM_TRY(sm_events_declare(profile, SM_TABLE_SAMPLES, &table));
    SM_TRY(fill_table(recording, table, &recording->ticks, of_ticks, labels));
    if (!recording->has_allocations)
        return SM_OK;
    const metric_spec of_allocations[] = {{"alloc_space", "bytes", SM_ROLE_ALLOC_SPACE, 1}, {0}};
    SM_TRY(sm_events_declare_other(profile, SM_SLICE("allocations"), &table));
    return fill_table(recording, table, &recording->allocations, of_allocations, labels);
}
