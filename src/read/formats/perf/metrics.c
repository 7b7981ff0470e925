/* Declaring the metrics of perf's events as they come. */
#include "read/formats/perf/metrics.h"

#include "base/text.h"

void sm_perf_metrics_fini(sm_perf_metrics *m)
{
    SM_VEC_FINI(&m->events);
    sm_id_map_fini(&m->by_name);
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

static bool is_free(const sm_profile *profile, sm_slice name)
{
    for (size_t i = 0; i < profile->metrics.count; i++) {
        if (sm_slice_equal(sm_profile_text(profile, profile->metrics.at[i].name), name))
            return false;
    }
    return name.size > 0;
}

/* The period of the two software clocks is in nanoseconds. */
static sm_status add_period(const sm_perf_metrics *m, sm_sink *sink, sm_sample_type *type, sm_slice name,
                            sm_slice event)
{
    bool is_clock = m->has_periods && (sm_metric_name_matches(event, SM_SLICE("cpu-clock")) ||
                                       sm_metric_name_matches(event, SM_SLICE("task-clock")));
    return sm_sink_type_metric(sink, type, name, is_clock ? SM_SLICE("ns") : SM_SLICE("count"),
                               is_clock ? SM_ROLE_TIME | SM_ROLE_CPU : 0);
}

static sm_status add_known(sm_sink *sink, sm_sample_type *type, sm_metric_id id)
{
    sm_metric metric = sink->profile->metrics.at[id.row];
    return sm_sink_type_metric(sink, type, sm_profile_text(sink->profile, metric.name),
                               sm_profile_text(sink->profile, metric.unit), metric.roles);
}

static sm_status begin_type(sm_sink *sink, sm_sample_type **type)
{
    static const sm_column_spec event = {"event", SM_TYPE_STRING, "What perf counted", .unit = NULL};
    SM_TRY(sm_sink_type(sink, SM_TABLE_SAMPLES, type));
    SM_TRY(sm_sink_type_column(sink, *type, &(sm_column_spec){.name = "cpu_id"}));
    return sm_sink_type_column(sink, *type, &event);
}

/* `period` and `samples` are the first metrics, even if their event comes later. */
static sm_status declare_first(const sm_perf_metrics *m, sm_sink *sink, sm_slice first_event)
{
    const char *wanted = sink->options->perf.event;
    sm_sample_type *type;
    sink->rows_are_final = true;
    SM_TRY(begin_type(sink, &type));
    SM_TRY(add_period(m, sink, type, SM_SLICE("period"), wanted ? sm_slice_of(wanted) : first_event));
    return sm_sink_type_metric(sink, type, SM_SLICE("samples"), SM_SLICE("count"), 0);
}

/* The sum over all cores is "cycles". If an event with other modifiers has that name, it is "cycles:k". */
static sm_status declare_all_cores(const sm_perf_metrics *m, sm_sink *sink, sm_perf_event *event)
{
    sm_slice own = sm_profile_text(sink->profile, event->name), rest = without_core(own);
    sm_error name;
    sm_error_set(&name, "%.*s", (int)strcspn(rest.at, ",:/"), rest.at);
    if (!is_free(sink->profile, sm_slice_of(name.message))) {
        name.message[0] = '\0';
        for (sm_slice piece; rest.size && sm_slice_next(&rest, '/', &piece);)
            sm_error_append(&name, "%s%.*s", name.message[0] ? ":" : "", SM_SLICE_ARGS(piece));
    }
    if (!is_free(sink->profile, sm_slice_of(name.message)))
        return SM_OK;
    event->all_cores.row = (uint32_t)sink->profile->metrics.count;
    return add_period(m, sink, event->type, sm_slice_of(name.message), own);
}

/* The same event on another kind of core, or NULL. */
static const sm_perf_event *find_twin(const sm_perf_metrics *m, const sm_profile *profile, sm_slice name)
{
    for (size_t i = 0; i < m->events.count && without_core(name).size; i++) {
        if (sm_slice_equal(without_core(name), without_core(sm_profile_text(profile, m->events.at[i].name))))
            return &m->events.at[i];
    }
    return NULL;
}

static sm_status add_event(sm_perf_metrics *m, sm_sink *sink, sm_string_id id)
{
    sm_slice name = sm_profile_text(sink->profile, id);
    const char *option = sink->options->perf.event;
    sm_slice wanted = option ? sm_slice_of(option) : SM_SLICE("");
    if (!m->events.count)
        SM_TRY(declare_first(m, sink, name));
    const sm_perf_event *twin = find_twin(m, sink->profile, name);
    sm_perf_event event = {id, .all_cores = twin ? twin->all_cores : SM_NO_METRIC,
                           .is_chosen = twin && twin->is_chosen && !without_core(wanted).size};
    m->distinct_count += !twin;
    if (!m->chosen && (!option || sm_slice_equal(name, wanted) ||
                       (!m->has_exact_name && sm_metric_name_matches(name, wanted)))) {
        m->chosen = (uint32_t)m->events.count + 1;
        event.is_chosen = true;
    } else if (option && sm_slice_equal(name, wanted)) {
        SM_TRY(sm_sink_note(sink, "late_event",
                            "`period` and `samples` count '%s', since '%s' comes much later; -m picks either",
                            sm_profile_text(sink->profile, m->events.at[m->chosen - 1].name).at, option));
    }

    SM_TRY(begin_type(sink, &event.type));
    for (sm_metric_id first = {0}; event.is_chosen && first.row < 2; first.row++)
        SM_TRY(add_known(sink, event.type, first));
    if (event.all_cores.row != SM_NO_METRIC.row)
        SM_TRY(add_known(sink, event.type, event.all_cores));
    else if (!twin && without_core(name).size)
        SM_TRY(declare_all_cores(m, sink, &event));
    if (is_free(sink->profile, name))
        SM_TRY(add_period(m, sink, event.type, name, name));
    SM_TRY(SM_VEC_PUSH(&m->events, event));
    return sm_id_map_set(&m->by_name, id.row, (uint32_t)m->events.count);
}

sm_status sm_perf_metrics_sample(sm_perf_metrics *m, sm_sink *sink, sm_event event, sm_string_id name,
                                 int64_t cpu, int64_t period)
{
    m->has_periods |= period != SM_NULL;
    uint32_t position = sm_id_map_get(&m->by_name, name.row);
    if (SM_UNLIKELY(!position)) {
        SM_TRY(add_event(m, sink, name));
        position = (uint32_t)m->events.count;
    }
    if (event.ts != SM_NULL) {
        m->start_ns = m->has_start ? m->start_ns : event.ts;
        m->has_start = true;
        event.ts -= m->start_ns;
    }
    const sm_perf_event *own = &m->events.at[position - 1];
    period = period == SM_NULL ? 1 : period;
    /* After the columns come `period` and `samples` if it is chosen, and then up to two metrics of its own.
     */
    const int64_t values[] = {
        cpu, name.row ? name.row : SM_NULL, period, own->is_chosen ? 1 : period, period, period};
    return sm_sink_sample(sink, own->type, &event, values);
}

sm_status sm_perf_metrics_finish(sm_perf_metrics *m, sm_sink *sink)
{
    const char *wanted = sink->options->perf.event;
    if (wanted && !m->chosen) {
        sm_suggestion suggestion = {.typed = sm_slice_of(wanted)};
        for (size_t i = 0; i < m->events.count; i++)
            sm_suggestion_offer(&suggestion, sm_profile_text(sink->profile, m->events.at[i].name));
        sm_error_set(sink->error, "%s has no event '%s' (`stackmill info` lists them)", sink->name, wanted);
        sm_suggestion_explain(&suggestion, sink->error);
        return SM_ERR_NOT_FOUND;
    }
    /* A file that is cut in its first sample has no event at all. */
    if (!m->chosen)
        return declare_first(m, sink, SM_SLICE(""));
    const sm_perf_event *chosen = &m->events.at[m->chosen - 1];
    sm_slice name = chosen->all_cores.row != SM_NO_METRIC.row
                        ? sm_metric_measure(sink->profile, chosen->all_cores).name
                        : sm_profile_text(sink->profile, chosen->name);
    if (name.size)
        SM_TRY(sm_sink_property(sink, "event", name));
    if (m->distinct_count < 2 || wanted)
        return SM_OK;
    return sm_sink_note(
        sink, "several_events",
        "it has %u events; `period` and `samples` count the first, '%s', and -m EVENT picks another",
        m->distinct_count, name.at);
}
