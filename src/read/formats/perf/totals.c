/* Summing the samples of `perf script`, and turning its events into metrics. */
#include "read/formats/perf/totals.h"

#include "base/text.h"

void sm_perf_totals_fini(sm_perf_totals *totals)
{
    SM_DICT_FINI(&totals->events);
    SM_DICT_FINI(&totals->keys);
    SM_VEC_FINI(&totals->sums);
    SM_VEC_FINI(&totals->has_period);
    SM_VEC_FINI(&totals->metrics);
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

sm_status sm_perf_totals_row(sm_perf_totals *totals, sm_sink *sink, sm_stack_id stack, sm_string_id comm,
                             sm_string_id event, const sm_perf_fields *fields, uint32_t *row)
{
    sm_perf_key key = {.stack = stack};
    if (sink->options->labels)
        SM_TRY(intern_labels(sink->profile, comm, fields, &key.labels));
    SM_TRY(SM_DICT_INTERN(&totals->events, &event, &key.event));
    if (key.event == totals->has_period.count)
        SM_TRY(SM_VEC_PUSH(&totals->has_period, fields->period != SM_PERF_ABSENT));
    SM_TRY(SM_DICT_INTERN(&totals->keys, &key, row));
    return SM_VEC_COVER(&totals->sums, totals->keys.count);
}

sm_status sm_perf_totals_add(sm_perf_totals *totals, sm_sink *sink, uint32_t row, int64_t period)
{
    sm_perf_sums *sums = &totals->sums.at[row];
    bool has_period = period != SM_PERF_ABSENT;
    totals->sample_count++;
    sums->samples++;
    if (__builtin_add_overflow(sums->period, has_period ? period : 1, &sums->period))
        return sm_sink_overflow(sink);
    return SM_OK;
}

static sm_status choose_event(const sm_perf_totals *totals, sm_sink *sink, uint32_t *chosen)
{
    *chosen = 0;
    if (!sink->options->perf.event)
        return SM_OK;
    sm_suggestion suggestion = {.typed = sm_slice_of(sink->options->perf.event)};
    bool found = false;
    for (uint32_t event = 0; event < totals->events.count; event++) {
        sm_slice name = sm_profile_text(sink->profile, totals->events.at[event]);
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

bool sm_perf_totals_is_settled(const sm_perf_totals *totals, const sm_sink *sink)
{
    const char *wanted = sink->options->perf.event;
    for (uint32_t event = 0; event < totals->events.count; event++) {
        if (!wanted || sm_slice_is(sm_profile_text(sink->profile, totals->events.at[event]), wanted))
            return true;
    }
    return false;
}

/* A file that is cut in its first sample has no event at all. */
static sm_slice event_name(const sm_perf_totals *totals, const sm_sink *sink, uint32_t event)
{
    return totals->events.count ? sm_profile_text(sink->profile, totals->events.at[event]) : SM_SLICE("");
}

/* The period of the two software clocks is in nanoseconds. */
static sm_status declare(const sm_perf_totals *totals, sm_sink *sink, sm_slice name, uint32_t event,
                         sm_metric_id *metric)
{
    sm_slice counted = event_name(totals, sink, event);
    bool is_clock = (sm_metric_name_matches(counted, SM_SLICE("cpu-clock")) ||
                     sm_metric_name_matches(counted, SM_SLICE("task-clock"))) &&
                    totals->has_period.at[event];
    return sm_sink_metric(sink, name, is_clock ? SM_SLICE("ns") : SM_SLICE("count"),
                          is_clock ? SM_ROLE_TIME | SM_ROLE_CPU : 0, metric);
}

/* On a processor with several kinds of core, perf opens an event once for each kind, as in cpu_core/cycles/P
 * and cpu_atom/cycles/P. Gives what follows the kind, or nothing for another event or a nameless one. */
static sm_slice without_core(sm_slice event)
{
    const char *slash = memchr(event.at, '/', event.size);
    bool is_core =
        sm_slice_starts(event, "cpu_") || sm_slice_starts(event, "armv") || sm_slice_starts(event, "apple_");
    return is_core && slash && slash[1 + strcspn(slash + 1, "=,:/")] != '='
               ? sm_slice_between(slash + 1, sm_slice_end(event))
               : SM_SLICE("");
}

static bool is_one_event(sm_slice a, sm_slice b)
{
    return without_core(a).size && sm_slice_equal(without_core(a), without_core(b));
}

static bool is_free(const sm_profile *profile, sm_slice name)
{
    for (size_t i = 0; i < profile->metrics.count; i++) {
        if (sm_slice_equal(sm_profile_text(profile, profile->metrics.at[i].name), name))
            return false;
    }
    return name.size > 0;
}

/* The sum over all cores is "cycles". If an event with other modifiers has that name, it is "cycles:k". */
static sm_status declare_all_cores(const sm_perf_totals *totals, sm_sink *sink, uint32_t event,
                                   sm_metric_id *metric)
{
    sm_slice rest = without_core(event_name(totals, sink, event));
    sm_error name;
    sm_error_set(&name, "%.*s", (int)strcspn(rest.at, ",:/"), rest.at);
    if (!is_free(sink->profile, sm_slice_of(name.message))) {
        name.message[0] = '\0';
        for (sm_slice piece; rest.size && sm_slice_next(&rest, '/', &piece);)
            sm_error_append(&name, "%s%.*s", name.message[0] ? ":" : "", SM_SLICE_ARGS(piece));
    }
    return is_free(sink->profile, sm_slice_of(name.message))
               ? declare(totals, sink, sm_slice_of(name.message), event, metric)
               : SM_OK;
}

static sm_status declare_event(sm_perf_totals *totals, sm_sink *sink, uint32_t event)
{
    sm_slice name = event_name(totals, sink, event);
    const char *wanted = sink->options->perf.event;
    bool wants_one_core = wanted && without_core(sm_slice_of(wanted)).size;
    sm_perf_metrics metrics = {
        SM_NO_METRIC, SM_NO_METRIC,
        event == totals->chosen ||
            (!wants_one_core && is_one_event(name, event_name(totals, sink, totals->chosen)))};
    uint32_t first = 0;
    while (first < event && !is_one_event(name, event_name(totals, sink, first)))
        first++;
    totals->distinct_events += first == event;
    if (first < event)
        metrics.all_cores = totals->metrics.at[first].all_cores;
    else if (without_core(name).size)
        SM_TRY(declare_all_cores(totals, sink, event, &metrics.all_cores));
    if (is_free(sink->profile, name))
        SM_TRY(declare(totals, sink, name, event, &metrics.own));
    return SM_VEC_PUSH(&totals->metrics, metrics);
}

sm_status sm_perf_totals_declare(sm_perf_totals *totals, sm_sink *sink)
{
    if (!totals->metrics.count) {
        SM_TRY(choose_event(totals, sink, &totals->chosen));
        SM_TRY(declare(totals, sink, SM_SLICE("period"), totals->chosen, &totals->period));
        SM_TRY(sm_sink_metric(sink, SM_SLICE("samples"), SM_SLICE("count"), 0, &totals->samples));
    }
    for (uint32_t event = (uint32_t)totals->metrics.count; event < totals->events.count; event++)
        SM_TRY(declare_event(totals, sink, event));
    return SM_OK;
}

sm_status sm_perf_totals_emit(sm_perf_totals *totals, sm_sink *sink)
{
    SM_TRY(sm_perf_totals_declare(totals, sink));
    sm_slice chosen_name = event_name(totals, sink, totals->chosen);
    sm_metric_id all_cores = chosen_name.size ? totals->metrics.at[totals->chosen].all_cores : SM_NO_METRIC;
    if (all_cores.row != SM_NO_METRIC.row)
        chosen_name = sm_metric_measure(sink->profile, all_cores).name;
    if (chosen_name.size)
        SM_TRY(sm_sink_property(sink, "event", chosen_name));

    SM_TRY(SM_DICT_RESERVE(&sink->profile->parts[SM_PART_SAMPLES].keys, totals->keys.count));
    for (uint32_t i = 0; i < totals->keys.count; i++) {
        sm_perf_key key = totals->keys.at[i];
        sm_perf_sums sums = totals->sums.at[i];
        uint32_t row;
        SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, key.stack, key.labels, &row));
        sm_perf_metrics metrics = totals->metrics.at[key.event];
        if (metrics.own.row != SM_NO_METRIC.row)
            SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metrics.own, sums.period));
        if (metrics.all_cores.row != SM_NO_METRIC.row)
            SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metrics.all_cores, sums.period));
        if (metrics.is_chosen) {
            SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, totals->period, sums.period));
            SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, totals->samples, sums.samples));
        }
    }
    if (totals->distinct_events < 2 || sink->options->perf.event)
        return SM_OK;
    sm_error note;
    sm_error_set(&note,
                 "it has %u events; `period` and `samples` count the first, '%s', and -m EVENT picks another",
                 totals->distinct_events, chosen_name.at);
    return sm_sink_damage(sink, &(sm_damage_kind){"several_events", note.message, true});
}
