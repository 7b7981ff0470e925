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

static const sm_metric *find_metric(const sm_profile *profile, sm_slice name)
{
    sm_metric_id metric = sm_metric_named(profile, name);
    return metric.row == SM_NO_METRIC.row ? NULL : &profile->metrics.at[metric.row];
}

/* The period of the two software clocks is in nanoseconds. A metric keeps the unit of its first event. */
static sm_status add_period(const sm_perf_metrics *m, sm_sink *sink, sm_sample_type *type, sm_slice name,
                            sm_slice event)
{
    const sm_metric *known = find_metric(sink->profile, name);
    bool is_clock = known ? known->roles != 0
                          : m->has_periods && (sm_metric_name_matches(event, SM_SLICE("cpu-clock")) ||
                                               sm_metric_name_matches(event, SM_SLICE("task-clock")));
    return sm_sink_type_metric(sink, type, name, is_clock ? SM_SLICE("ns") : SM_SLICE("count"),
                               is_clock ? SM_ROLE_TIME | SM_ROLE_CPU : 0);
}

/* Begins the event's type with the columns, and with `period` and `samples` if it is chosen. */
static sm_status begin_type(const sm_perf_metrics *m, sm_sink *sink, sm_perf_event *event)
{
    static const sm_column_spec column = {"event", SM_TYPE_STRING, "What perf counted", .unit = NULL};
    const char *wanted = sink->options->perf.event;
    sink->rows_are_final = true;
    SM_TRY(sm_sink_type(sink, SM_TABLE_SAMPLES, &event->type));
    SM_TRY(sm_sink_type_column(sink, event->type, &(sm_column_spec){.name = "cpu_id"}));
    SM_TRY(sm_sink_type_column(sink, event->type, &column));
    if (!event->is_chosen)
        return SM_OK;
    SM_TRY(add_period(m, sink, event->type, SM_SLICE("period"),
                      wanted ? sm_slice_of(wanted) : sm_profile_text(sink->profile, event->name)));
    return sm_sink_type_metric(sink, event->type, SM_SLICE("samples"), SM_SLICE("count"), 0);
}

static sm_status add_wall(const sm_perf_metrics *m, sm_sink *sink, sm_sample_type *type)
{
    SM_TRY(sm_sink_type_metric(sink, type, SM_SLICE("wall"), SM_SLICE("ns"), SM_ROLE_TIME));
    return m->needs_cpu ? sm_sink_type_metric(sink, type, SM_SLICE("cpu"), SM_SLICE("ns"), SM_ROLE_CPU)
                        : SM_OK;
}

static sm_status declare_stretch(sm_perf_metrics *m, sm_sink *sink)
{
    sm_perf_event own = {0};
    SM_TRY(begin_type(m, sink, &own));
    m->stretch = own.type;
    SM_TRY(add_wall(m, sink, own.type));
    SM_TRY(sm_sink_type_metric(sink, own.type, SM_SLICE("off-cpu"), SM_SLICE("ns"), 0));
    return sm_sink_type_metric(sink, own.type, SM_SLICE("blocked"), SM_SLICE("ns"), 0);
}

/* The sum over all cores is "cycles". If an event with other modifiers has that name, it is "cycles:k". */
static sm_status name_all_cores(sm_profile *profile, sm_slice rest, sm_string_id *id)
{
    sm_error name;
    sm_error_set(&name, "%.*s", (int)strcspn(rest.at, ",:/"), rest.at);
    if (!name.message[0] || find_metric(profile, sm_slice_of(name.message))) {
        name.message[0] = '\0';
        for (sm_slice piece; rest.size && sm_slice_next(&rest, '/', &piece);)
            sm_error_append(&name, "%s%.*s", name.message[0] ? ":" : "", SM_SLICE_ARGS(piece));
    }
    sm_slice text = sm_slice_of(name.message);
    return find_metric(profile, text) ? SM_OK : sm_profile_string(profile, text, id);
}

static sm_status add_event(sm_perf_metrics *m, sm_sink *sink, sm_string_id id)
{
    sm_profile *profile = sink->profile;
    const char *option = sink->options->perf.event;
    sm_slice name = sm_profile_text(profile, id), wanted = sm_slice_of(option ? option : "");
    /* `period` and `samples` are the first metrics, even if their event comes later. */
    if (!m->events.count)
        SM_TRY(begin_type(m, sink, &(sm_perf_event){id, .is_chosen = true}));
    const sm_perf_event *twin = NULL; /* the same event on another kind of core */
    for (size_t i = 0; i < m->events.count && !twin && without_core(name).size; i++) {
        if (sm_slice_equal(without_core(name), without_core(sm_profile_text(profile, m->events.at[i].name))))
            twin = &m->events.at[i];
    }
    m->distinct_count += !twin;
    sm_perf_event event = {id, .is_chosen = twin && twin->is_chosen && !without_core(wanted).size};
    if (twin)
        event.all_cores = twin->all_cores;
    else
        SM_TRY(name_all_cores(profile, without_core(name), &event.all_cores));
    if (!m->chosen && (!option || sm_slice_equal(name, wanted) ||
                       (!m->has_exact_name && sm_metric_name_matches(name, wanted)))) {
        m->chosen = (uint32_t)m->events.count + 1;
        event.is_chosen = true;
    } else if (option && sm_slice_equal(name, wanted)) {
        SM_TRY(sm_sink_note(sink, "late_event",
                            "`period` and `samples` count '%s', since '%s' comes much later; -m picks either",
                            sm_profile_text(profile, m->events.at[m->chosen - 1].name).at, option));
    }

    SM_TRY(begin_type(m, sink, &event));
    if (event.all_cores.row)
        SM_TRY(add_period(m, sink, event.type, sm_profile_text(profile, event.all_cores), name));
    if (name.size && !find_metric(profile, name))
        SM_TRY(add_period(m, sink, event.type, name, name));
    if (m->has_wall)
        SM_TRY(add_wall(m, sink, event.type));
    SM_TRY(SM_VEC_PUSH(&m->events, event));
    return sm_id_map_set(&m->by_name, id.row, (uint32_t)m->events.count);
}

sm_status sm_perf_metrics_sample(sm_perf_metrics *m, sm_sink *sink, sm_event event, sm_string_id name,
                                 int64_t cpu, int64_t period, int64_t running_ns)
{
    m->has_periods |= period != SM_NULL;
    if (SM_UNLIKELY(!sm_id_map_get(&m->by_name, name.row)))
        SM_TRY(add_event(m, sink, name));
    if (event.ts != SM_NULL) {
        sm_perf_metrics_start(m, event.ts);
        event.ts -= m->start_ns;
    }
    const sm_perf_event *own = &m->events.at[sm_id_map_get(&m->by_name, name.row) - 1];
    period = period == SM_NULL ? 1 : period;
    /* The columns, then `period` and `samples` if it is chosen, up to two metrics of its own, and
     * add_wall()'s. */
    int64_t values[8] = {cpu,   name.row ? name.row : SM_NULL, period, own->is_chosen ? 1 : period, period,
                         period};
    if (m->has_wall)
        values[own->type->values.count - 1] = values[own->type->values.count - 1 - m->needs_cpu] = running_ns;
    return sm_sink_sample(sink, own->type, &event, values);
}

sm_status sm_perf_metrics_stretch(sm_perf_metrics *m, sm_sink *sink, sm_event event, sm_perf_state state,
                                  int64_t duration_ns)
{
    static const char *const names[] = {"on-cpu", "blocked", "preempted"};
    if (!m->stretch)
        SM_TRY(declare_stretch(m, sink));
    sm_string_id name;
    SM_TRY(sm_profile_string(sink->profile, sm_slice_of(names[state]), &name));
    event.ts -= event.ts == SM_NULL ? 0 : m->start_ns;
    int64_t values[6] = {SM_NULL, name.row, duration_ns, state == SM_PERF_ON_CPU ? duration_ns : SM_NULL};
    values[3 + m->needs_cpu] = state != SM_PERF_ON_CPU ? duration_ns : SM_NULL;
    values[4 + m->needs_cpu] = state == SM_PERF_BLOCKED ? duration_ns : SM_NULL;
    return sm_sink_sample(sink, m->stretch, &event, values);
}

sm_status sm_perf_metrics_begin_with(sm_perf_metrics *m, sm_sink *sink, sm_string_id name)
{
    return add_event(m, sink, name);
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
    if (m->has_wall && !m->stretch && m->chosen)
        SM_TRY(declare_stretch(m, sink));
    /* A file that is cut in its first sample has no event at all. */
    if (!m->chosen)
        return begin_type(m, sink, &(sm_perf_event){.is_chosen = true});
    const sm_perf_event *chosen = &m->events.at[m->chosen - 1];
    sm_slice name = sm_profile_text(sink->profile, chosen->all_cores.row ? chosen->all_cores : chosen->name);
    if (name.size)
        SM_TRY(sm_sink_property(sink, "event", name));
    if (m->distinct_count < 2 || wanted || sink->options->is_own_recording)
        return SM_OK;
    return sm_sink_note(
        sink, "several_events",
        "it has %u events; `period` and `samples` count the first, '%s', and -m EVENT picks another",
        m->distinct_count, name.at);
}
