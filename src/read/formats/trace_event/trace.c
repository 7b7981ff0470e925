/* Sorting a trace's events to their threads and profiles, and reporting those. */
#include "read/formats/trace_event/trace.h"

static const sm_damage_kind bad_event = {
    "bad_event", "the event that ends here has no \"ph\" or no \"ts\", or a negative \"dur\"; it was skipped",
    false};

void sm_trace_fini(sm_trace *trace)
{
    for (size_t i = 0; i < trace->threads.count; i++)
        sm_trace_slices_fini(&trace->threads.at[i].slices);
    for (size_t i = 0; i < trace->profiles.count; i++)
        sm_trace_profile_fini(&trace->profiles.at[i]);
    SM_DICT_FINI(&trace->thread_keys);
    SM_VEC_FINI(&trace->threads);
    SM_DICT_FINI(&trace->pids);
    SM_VEC_FINI(&trace->process_names);
    SM_DICT_FINI(&trace->profile_keys);
    SM_VEC_FINI(&trace->profiles);
}

static sm_status find_thread(sm_trace *trace, const sm_trace_event *event, uint32_t *row)
{
    sm_trace_key key = {event->pid, event->tid};
    SM_TRY(SM_DICT_INTERN(&trace->thread_keys, &key, row));
    return SM_VEC_COVER(&trace->threads, trace->thread_keys.count);
}

static void note_time(sm_trace *trace, int64_t time_ns)
{
    if (!trace->has_times || time_ns < trace->first_ns)
        trace->first_ns = time_ns;
    if (!trace->has_times || time_ns > trace->last_ns)
        trace->last_ns = time_ns;
    trace->has_times = true;
}

static sm_status add_slice(sm_trace *trace, sm_sink *sink, const sm_trace_event *event)
{
    int64_t duration_ns = event->phase == 'X' && event->duration_ns != SM_NULL ? event->duration_ns : 0;
    if (event->ts_ns == SM_NULL || duration_ns < 0)
        return sm_sink_damage(sink, &bad_event);
    sm_trace_slice slice = {.start_ns = event->ts_ns, .end_ns = event->ts_ns + duration_ns};
    if (slice.end_ns > SM_TRACE_MAX_NS)
        return sm_sink_fail(sink, SM_ERR_LIMIT, "the event ends at a time that is out of range");
    if (event->phase != 'E')
        SM_TRY(sm_profile_frame_named(sink->profile, event->name.size ? event->name : SM_SLICE("[unknown]"),
                                      &slice.frame));
    uint32_t thread;
    SM_TRY(find_thread(trace, event, &thread));
    note_time(trace, slice.start_ns);
    note_time(trace, slice.end_ns);
    trace->has_slices = true;
    return sm_trace_slices_add(&trace->threads.at[thread].slices, slice, event->phase != 'X');
}

static sm_status add_name(sm_trace *trace, sm_sink *sink, const sm_trace_event *event)
{
    uint32_t row;
    if (sm_slice_is(event->name, "thread_name")) {
        SM_TRY(find_thread(trace, event, &row));
        return sm_profile_string(sink->profile, event->argument, &trace->threads.at[row].name);
    }
    if (!sm_slice_is(event->name, "process_name"))
        return SM_OK;
    SM_TRY(SM_DICT_INTERN(&trace->pids, &event->pid, &row));
    SM_TRY(SM_VEC_COVER(&trace->process_names, trace->pids.count));
    return sm_profile_string(sink->profile, event->argument, &trace->process_names.at[row]);
}

static int64_t to_us(int64_t time_ns)
{
    return (int64_t)sm_divide_rounded(time_ns, 1000);
}

/* Chunks are written by the profiler's own thread; the Profile event names the one that was sampled. */
static sm_status add_profile_part(sm_trace *trace, sm_sink *sink, const sm_trace_event *event)
{
    bool is_start = sm_slice_is(event->name, "Profile");
    if (!is_start && !sm_slice_is(event->name, "ProfileChunk"))
        return SM_OK;
    sm_trace_key key = {event->pid, event->id};
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&trace->profile_keys, &key, &row));
    bool is_new = row == trace->profiles.count;
    SM_TRY(SM_VEC_COVER(&trace->profiles, trace->profile_keys.count));
    sm_trace_profile *profile = &trace->profiles.at[row];
    if (is_start || is_new) {
        int64_t start_ns = event->profile_start_ns != SM_NULL ? event->profile_start_ns : event->ts_ns;
        profile->v8.start_us = start_ns == SM_NULL ? 0 : to_us(start_ns);
        SM_TRY(find_thread(trace, event, &profile->thread));
    }
    if (event->profile_end_ns != SM_NULL)
        profile->v8.end_us = to_us(event->profile_end_ns);
    return sm_trace_profile_add(profile, sink, event->chunk, event->ts_ns);
}

sm_status sm_trace_add(sm_trace *trace, sm_sink *sink, const sm_trace_event *event)
{
    switch (event->phase) {
    case 'B':
    case 'E':
    case 'X':
        return add_slice(trace, sink, event);
    case 'M':
        return add_name(trace, sink, event);
    case 'P':
        return add_profile_part(trace, sink, event);
    case '\0':
        /* Some writers end the array with an empty object, so that every event can have a comma. */
        return event->ts_ns == SM_NULL ? SM_OK : sm_sink_damage(sink, &bad_event);
    default:
        return SM_OK;
    }
}

static sm_status intern_labels(const sm_trace *trace, sm_profile *profile, uint32_t thread, sm_labels_id *id)
{
    sm_trace_key key = trace->thread_keys.at[thread];
    uint32_t process = SM_DICT_FIND(&trace->pids, &key.pid);
    const struct {
        const char *key;
        sm_trace_id value;
    } offered[] = {
        {"pid", key.pid},
        {"tid", key.id},
        {"process", {SM_NULL, process == SM_DICT_MISSING ? 0 : trace->process_names.at[process].row}},
        {"thread", {SM_NULL, trace->threads.at[thread].name.row}}};
    sm_label labels[SM_COUNT(offered)];
    size_t count = 0;
    for (size_t i = 0; i < SM_COUNT(offered); i++) {
        sm_trace_id value = offered[i].value;
        if (value.number == SM_NULL && !value.text)
            continue;
        labels[count] = (sm_label){.text = {(uint32_t)value.text}, .number = value.text ? 0 : value.number};
        SM_TRY(sm_profile_string(profile, sm_slice_of(offered[i].key), &labels[count++].key));
    }
    return sm_profile_labels(profile, labels, count, id);
}

/* What all events of a thread have in common. */
static sm_status describe_thread(sm_trace *trace, sm_sink *sink, uint32_t row, sm_event *event)
{
    sm_trace_key key = trace->thread_keys.at[row];
    sm_trace_thread *thread = &trace->threads.at[row];
    if (!thread->index)
        thread->index = ++trace->indexed_threads;
    *event = (sm_event){.pid = key.pid.number, .tid = key.id.number, .thread_index = thread->index};
    return sink->options->labels ? intern_labels(trace, sink->profile, row, &event->labels) : SM_OK;
}

static sm_status report_slices(sm_trace *trace, sm_sink *sink)
{
    sm_metric_id wall;
    SM_TRY(sm_sink_metric(sink, SM_SLICE("wall"), SM_SLICE("ns"), SM_ROLE_TIME, &wall));
    for (uint32_t row = 0; row < trace->threads.count; row++) {
        sm_trace_slices *slices = &trace->threads.at[row].slices;
        sm_event thread;
        if (!slices->whole.count && !slices->marks.count)
            continue;
        SM_TRY(describe_thread(trace, sink, row, &thread));
        SM_TRY(sm_trace_slices_report(slices, sink, wall, thread));
        sm_trace_slices_fini(slices);
    }
    return SM_OK;
}

static sm_status report_profile(sm_trace *trace, sm_sink *sink, sm_trace_profile *profile)
{
    sm_event thread;
    SM_TRY(describe_thread(trace, sink, profile->thread, &thread));
    SM_TRY(sm_trace_profile_order(profile));
    SM_TRY(sm_v8_profile_report(&profile->v8, sink, thread, 0, trace->has_slices));
    const sm_i64_vec *times = &profile->v8.times_us;
    note_time(trace, profile->v8.start_us * 1000);
    if (times->count)
        note_time(trace, times->at[times->count - 1] * 1000);
    return SM_OK;
}

sm_status sm_trace_report(sm_trace *trace, sm_sink *sink)
{
    sm_profile *profile = sink->profile;
    if (trace->has_slices || !trace->profiles.count)
        SM_TRY(report_slices(trace, sink));
    for (size_t i = 0; i < trace->profiles.count; i++)
        SM_TRY(report_profile(trace, sink, &trace->profiles.at[i]));
    /* Slices that take no time must not hide the samples. */
    if (trace->has_slices && trace->profiles.count && !profile->metrics.at[0].magnitude)
        profile->default_metric.row = 1;
    sm_sink_source(sink)->duration_ns = trace->last_ns - trace->first_ns;
    return sm_sink_shift_times(sink, trace->first_ns);
}
