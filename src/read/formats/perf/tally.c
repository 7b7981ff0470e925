/* Summing the samples of `perf script`, and turning its events into metrics. */
#include "read/formats/perf/tally.h"

#include "base/text.h"

void sm_perf_tally_fini(sm_perf_tally *tally)
{
    SM_DICT_FINI(&tally->events);
    SM_DICT_FINI(&tally->keys);
    SM_VEC_FINI(&tally->sums);
    SM_VEC_FINI(&tally->has_period);
    SM_VEC_FINI(&tally->metrics);
}

static sm_status intern_labels(sm_profile *profile, sm_string_id comm, const sm_perf_fields *fields,
                               sm_labels_id *id)
{
    const struct {
        const char *key;
        sm_string_id text;
        int64_t number;
    } offered[] = {{"pid", {0}, fields->pid},
                   {"tid", {0}, fields->tid},
                   {"cpu_id", {0}, fields->cpu},
                   {"thread", comm, comm.row ? 0 : SM_PERF_ABSENT}};
    sm_label labels[SM_COUNT(offered)];
    size_t count = 0;
    for (size_t i = 0; i < SM_COUNT(offered); i++) {
        if (offered[i].number == SM_PERF_ABSENT)
            continue;
        labels[count] = (sm_label){.text = offered[i].text, .number = offered[i].number};
        SM_TRY(sm_profile_string(profile, sm_slice_of(offered[i].key), &labels[count++].key));
    }
    return sm_profile_labels(profile, labels, count, id);
}

sm_status sm_perf_tally_row(sm_perf_tally *tally, sm_sink *sink, sm_stack_id stack, sm_string_id comm,
                            sm_string_id event, const sm_perf_fields *fields, uint32_t *row)
{
    sm_perf_key key = {.stack = stack};
    if (sink->plan->labels)
        SM_TRY(intern_labels(sink->profile, comm, fields, &key.labels));
    SM_TRY(SM_DICT_INTERN(&tally->events, &event, &key.event));
    if (key.event == tally->has_period.count)
        SM_TRY(SM_VEC_PUSH(&tally->has_period, fields->period != SM_PERF_ABSENT));
    SM_TRY(SM_DICT_INTERN(&tally->keys, &key, row));
    return SM_VEC_COVER(&tally->sums, tally->keys.count);
}

sm_status sm_perf_tally_add(sm_perf_tally *tally, sm_sink *sink, uint32_t row, int64_t period)
{
    sm_perf_sums *sums = &tally->sums.at[row];
    bool has_period = period != SM_PERF_ABSENT;
    tally->sample_count++;
    sums->samples++;
    if (__builtin_add_overflow(sums->period, has_period ? period : 1, &sums->period))
        return sm_sink_overflow(sink);
    return SM_OK;
}

static sm_status choose_event(const sm_perf_tally *tally, sm_sink *sink, uint32_t *chosen)
{
    *chosen = 0;
    if (!sink->plan->perf.event)
        return SM_OK;
    sm_suggestion suggestion = {.typed = sm_slice_of(sink->plan->perf.event)};
    bool found = false;
    for (uint32_t event = 0; event < tally->events.count; event++) {
        sm_slice name = sm_profile_text(sink->profile, tally->events.at[event]);
        if (sm_slice_equal(name, suggestion.typed) ||
            (!found && sm_metric_name_matches(name, suggestion.typed))) {
            *chosen = event;
            found = true;
        }
        sm_suggestion_offer(&suggestion, name);
    }
    if (found)
        return SM_OK;
    sm_error_set(sink->error, "%s has no event '%s' (`stackmill info` lists them)", sink->name,
                 suggestion.typed.at);
    sm_suggestion_explain(&suggestion, sink->error);
    return SM_ERR_NOT_FOUND;
}

bool sm_perf_tally_is_settled(const sm_perf_tally *tally, const sm_sink *sink)
{
    const char *wanted = sink->plan->perf.event;
    for (uint32_t event = 0; event < tally->events.count; event++) {
        if (!wanted || sm_slice_is(sm_profile_text(sink->profile, tally->events.at[event]), wanted))
            return true;
    }
    return false;
}

/* A file that is cut in its first sample has no event at all. */
static sm_slice event_name(const sm_perf_tally *tally, const sm_sink *sink, uint32_t event)
{
    return tally->events.count ? sm_profile_text(sink->profile, tally->events.at[event]) : SM_SLICE("");
}

/* The period of the two software clocks is in nanoseconds. */
static sm_status declare(const sm_perf_tally *tally, sm_sink *sink, sm_slice name, uint32_t event,
                         sm_metric_id *metric)
{
    sm_slice counted = event_name(tally, sink, event);
    bool is_clock = (sm_metric_name_matches(counted, SM_SLICE("cpu-clock")) ||
                     sm_metric_name_matches(counted, SM_SLICE("task-clock"))) &&
                    tally->has_period.at[event];
    return sm_sink_metric(sink, name, is_clock ? SM_SLICE("ns") : SM_SLICE("count"),
                          is_clock ? SM_ROLE_TIME | SM_ROLE_CPU : 0, metric);
}

sm_status sm_perf_tally_declare(sm_perf_tally *tally, sm_sink *sink)
{
    if (!tally->metrics.count) {
        SM_TRY(choose_event(tally, sink, &tally->chosen));
        SM_TRY(declare(tally, sink, SM_SLICE("period"), tally->chosen, &tally->period));
        SM_TRY(sm_sink_metric(sink, SM_SLICE("samples"), SM_SLICE("count"), 0, &tally->samples));
    }
    for (uint32_t event = (uint32_t)tally->metrics.count; event < tally->events.count; event++) {
        sm_slice name = event_name(tally, sink, event);
        sm_metric_id metric = SM_NO_METRIC;
        if (name.size && !sm_slice_is(name, "period") && !sm_slice_is(name, "samples"))
            SM_TRY(declare(tally, sink, name, event, &metric));
        SM_TRY(SM_VEC_PUSH(&tally->metrics, metric));
    }
    return SM_OK;
}

sm_status sm_perf_tally_emit(sm_perf_tally *tally, sm_sink *sink)
{
    SM_TRY(sm_perf_tally_declare(tally, sink));
    sm_slice chosen_name = event_name(tally, sink, tally->chosen);
    if (chosen_name.size)
        SM_TRY(sm_sink_property(sink, "event", chosen_name));

    SM_TRY(SM_DICT_RESERVE(&sink->profile->parts[SM_PART_SAMPLES].keys, tally->keys.count));
    for (uint32_t i = 0; i < tally->keys.count; i++) {
        sm_perf_key key = tally->keys.at[i];
        sm_perf_sums sums = tally->sums.at[i];
        uint32_t row;
        SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, key.stack, key.labels, &row));
        if (tally->metrics.at[key.event].row != SM_NO_METRIC.row)
            SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, tally->metrics.at[key.event], sums.period));
        if (key.event == tally->chosen) {
            SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, tally->period, sums.period));
            SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, tally->samples, sums.samples));
        }
    }
    if (tally->events.count < 2 || sink->plan->perf.event)
        return SM_OK;
    sm_error note;
    sm_error_set(&note,
                 "it has %u events; `period` and `samples` count the first, '%s', and -m EVENT picks another",
                 tally->events.count, chosen_name.at);
    return sm_sink_damage(sink, &(sm_damage_kind){"several_events", note.message, true});
}
