/* Reporting a trace's threads, operations and profiles. */
#include "read/formats/trace_event/trace.h"

#include "read/sink_frames.h"

void sm_trace_fini(sm_trace *trace)
{
    for (size_t i = 0; i < trace->tracks.count; i++) {
        SM_VEC_FINI(&trace->tracks.at[i].slices);
        SM_VEC_FINI(&trace->tracks.at[i].samples);
    }
    for (size_t i = 0; i < trace->parts.count; i++)
        sm_v8_profile_fini(&trace->parts.at[i].v8);
    SM_DICT_FINI(&trace->keys);
    SM_VEC_FINI(&trace->tracks);
    SM_VEC_FINI(&trace->parts);
    SM_VEC_FINI(&trace->threads);
    sm_v8_profile_fini(&trace->frames);
    sm_calls_fini(&trace->calls);
}

static sm_label_text id_label(const sm_profile *profile, const char *key, int64_t id)
{
    return sm_trace_id_is_text(id)
               ? SM_TEXT_LABEL(key, sm_profile_text(profile, (sm_string_id){(uint32_t)(id - SM_NULL)}))
               : SM_NUMBER_LABEL(key, id);
}

/* Works out what all rows of a thread have in common. Threads are numbered as they are first reported. */
static sm_status describe_thread(sm_trace *trace, sm_sink *sink, uint32_t track)
{
    sm_event *thread = &trace->threads.at[track];
    if (thread->thread_index)
        return SM_OK;
    const sm_profile *profile = sink->profile;
    sm_trace_key key = trace->keys.at[track], process_key = {key.pid, SM_NULL, SM_TRACE_PROCESS};
    uint32_t process = SM_DICT_FIND(&trace->keys, &process_key);
    sm_string_id process_name =
        process == SM_DICT_MISSING ? (sm_string_id){0} : trace->tracks.at[process].name;
    sm_label_text pid = id_label(profile, "pid", key.pid), tid = id_label(profile, "tid", key.tid);
    *thread = (sm_event){SM_NULL, pid.number, tid.number, .thread_index = ++trace->thread_count};
    return SM_SINK_LABELS(sink, &thread->labels, pid, tid,
                          SM_TEXT_LABEL("process", sm_profile_text(profile, process_name)),
                          SM_TEXT_LABEL("thread", sm_profile_text(profile, trace->tracks.at[track].name)));
}

static sm_status pair_slices(sm_trace *trace, sm_sink *sink, int64_t kind)
{
    for (uint32_t row = 0; row < trace->tracks.count; row++) {
        sm_trace_track *track = &trace->tracks.at[row];
        if (!track->has_pairs || sm_clamp(trace->keys.at[row].kind, 0, SM_TRACE_OPERATIONS) != kind)
            continue;
        SM_TRY(sm_trace_slices_pair(&track->slices, sink,
                                    kind == SM_TRACE_THREAD ? track->last_ns : trace->last_ns));
        for (size_t i = 0; kind == SM_TRACE_THREAD_ASYNC && i < track->slices.count; i++)
            SM_TRY(SM_VEC_PUSH(&trace->tracks.at[track->slices.at[i].thread].slices, track->slices.at[i]));
    }
    return SM_OK;
}

/* Operations wait and run at once, so their time is no thread's. It is `wall` only if there is no other. */
static sm_status report_slices(sm_trace *trace, sm_sink *sink, int64_t kind, bool is_wall)
{
    sm_call_type type;
    SM_TRY(is_wall ? sm_call_type_init(&type, sink) : sm_call_type_init_in(&type, sink, SM_SLICE("async")));
    SM_TRY(sm_call_type_total(&type, sm_slice_of(is_wall ? "wall" : "async_wall"), SM_SLICE("ns"),
                              is_wall ? SM_ROLE_TIME : 0, SM_TOTAL_CLOCK));
    trace->calls.type = &type;
    for (uint32_t row = 0; row < trace->tracks.count; row++) {
        sm_trace_slices *slices = &trace->tracks.at[row].slices;
        if (sm_clamp(trace->keys.at[row].kind, 0, SM_TRACE_OPERATIONS) != kind)
            continue;
        for (size_t i = 0; i < slices->count && (!i || kind != SM_TRACE_THREAD); i++)
            SM_TRY(describe_thread(trace, sink, slices->at[i].thread));
        SM_TRY(sm_trace_slices_report(slices, &trace->calls, trace->threads.at));
    }
    return SM_OK;
}

static int64_t to_us(int64_t time_ns)
{
    return time_ns == SM_NULL ? 0 : (int64_t)sm_divide_rounded(time_ns, 1000);
}

/* Samples that refer to `stackFrames`. Each lasts until its thread's next. */
static sm_status report_samples(sm_trace *trace, sm_sink *sink)
{
    sm_sample_type *type;
    trace->frames.may_have_gaps = true;
    SM_TRY(sm_v8_profile_resolve(&trace->frames, sink));
    SM_TRY(sm_v8_sample_type(sink, 2, trace->has_slices, &type));
    for (uint32_t row = 0; row < trace->tracks.count; row++) {
        sm_trace_slices *samples = &trace->tracks.at[row].samples;
        SM_TRY(sm_trace_slices_sort(samples));
        for (size_t i = 0; i < samples->count; i++) {
            SM_TRY(describe_thread(trace, sink, row));
            const sm_trace_slice *sample = &samples->at[i], *next = sample + (i + 1 < samples->count);
            sm_event event = trace->threads.at[row];
            event.ts = sample->start_ns;
            event.stack = trace->frames.nodes.at[sample->frame - 1].stack;
            SM_TRY(sm_sink_sample(sink, type, &event,
                                  (int64_t[]){sample->end_ns, to_us(next->start_ns) - to_us(event.ts)}));
        }
    }
    return SM_OK;
}

/* Each time counts from the one before, so a profile's parts must be in the order in which they were written.
 */
static int compare_parts(const void *left, const void *right)
{
    const sm_trace_part *a = left, *b = right;
    int order = a->pid != b->pid ? SM_ORDER(a->pid, b->pid) : SM_ORDER(a->id, b->id);
    order = order ? order : SM_ORDER(b->is_start, a->is_start);
    return order ? order : a->ts_ns != b->ts_ns ? SM_ORDER(a->ts_ns, b->ts_ns) : SM_ORDER(a->place, b->place);
}

/* Leaves a part for each profile. The first names the thread that was sampled; a chunk has the profiler's. */
static sm_status join_parts(sm_trace *trace, sm_sink *sink)
{
    sm_trace_part *parts = trace->parts.at;
    size_t count = 0;
    uint64_t end = sink->place;
    qsort(parts, trace->parts.count, sizeof *parts, compare_parts);
    for (size_t i = 0; i < trace->parts.count; i++) {
        sm_trace_part part = parts[i];
        parts[i].v8 = (sm_v8_profile){0};
        const sm_trace_part *last = count ? &parts[count - 1] : NULL;
        if (part.is_whole || !last || last->is_whole || last->pid != part.pid || last->id != part.id) {
            parts[count++] = part;
            if (part.is_whole)
                continue;
            parts[count - 1].v8 =
                (sm_v8_profile){.start_us = part.has_start ? part.v8.start_us : to_us(part.ts_ns)};
        }
        sink->place = part.place;
        sm_status status = sm_v8_profile_append(&parts[count - 1].v8, sink, &part.v8);
        sm_v8_profile_fini(&part.v8);
        SM_TRY(status);
    }
    trace->parts.count = count;
    sink->place = end;
    return SM_OK;
}

/* A thread's best profile comes first: that of the preferred profiler, or else the one with more samples. */
static int compare_profiles(const void *left, const void *right)
{
    const sm_trace_part *a = left, *b = right;
    int order = a->thread != b->thread ? SM_ORDER(a->thread, b->thread) : SM_ORDER(a->rank, b->rank);
    order = order ? order : SM_ORDER(b->v8.samples.count, a->v8.samples.count);
    return order ? order : SM_ORDER(a->place, b->place);
}

/* Leaves out the samples that were taken while a better profiler ran on the same thread. */
static sm_status give_way(sm_v8_profile *profile, sm_sink *sink, const sm_v8_profile *better)
{
    uint64_t count = 0;
    SM_TRY(sm_sink_charge(sink, profile->times_us.count + 1));
    for (size_t i = 0; better->times_us.count && i < profile->times_us.count; i++) {
        int64_t time_us = profile->times_us.at[i];
        if (time_us >= better->times_us.at[0] && time_us <= better->times_us.at[better->times_us.count - 1]) {
            count += profile->samples.at[i] != 0;
            profile->samples.at[i] = 0;
        }
    }
    return sm_sink_pass_over(sink, SM_SLICE("samples of a second profiler on one thread"), count);
}

static sm_status report_profiles(sm_trace *trace, sm_sink *sink)
{
    SM_TRY(join_parts(trace, sink));
    sm_trace_part *parts = trace->parts.at;
    qsort(parts, trace->parts.count, sizeof *parts, compare_profiles);
    for (size_t i = 0; i < trace->parts.count; i++) {
        sm_v8_profile *profile = &parts[i].v8;
        profile->may_have_gaps = true;
        SM_TRY(sm_v8_profile_resolve(profile, sink));
        for (size_t better = i; better-- && parts[better].thread == parts[i].thread;)
            SM_TRY(give_way(profile, sink, &parts[better].v8));
        SM_TRY(describe_thread(trace, sink, parts[i].thread));
        SM_TRY(sm_v8_report_samples(profile, sink, trace->threads.at[parts[i].thread], 0, trace->has_slices));
        const sm_i64_vec *times = &profile->times_us;
        sm_trace_cover(trace, profile->start_us * 1000,
                       (times->count ? times->at[times->count - 1] : profile->start_us) * 1000);
    }
    return SM_OK;
}

sm_status sm_trace_report(sm_trace *trace, sm_sink *sink)
{
    bool is_sampled = trace->has_samples || trace->parts.count;
    bool is_async = trace->has_operations && !trace->has_slices && !is_sampled;
    SM_TRY(SM_VEC_COVER(&trace->threads, trace->tracks.count));
    for (int64_t kind = SM_TRACE_THREAD; kind <= SM_TRACE_OPERATIONS; kind++)
        SM_TRY(pair_slices(trace, sink, kind));
    if (trace->has_slices || !(is_sampled || is_async))
        SM_TRY(report_slices(trace, sink, SM_TRACE_THREAD, true));
    SM_TRY(trace->parts.count ? report_profiles(trace, sink) : SM_OK);
    SM_TRY(trace->has_samples ? report_samples(trace, sink) : SM_OK);
    SM_TRY(trace->has_operations ? report_slices(trace, sink, SM_TRACE_OPERATIONS, is_async) : SM_OK);
    /* Slices that take no time must not hide the rest. */
    if (trace->has_slices && sink->profile->metrics.count > 1 && !sink->profile->metrics.at[0].magnitude)
        sink->profile->default_metric.row = 1;
    sm_sink_source(sink)->duration_ns =
        trace->first_ns < trace->last_ns ? trace->last_ns - trace->first_ns : 0;
    return sm_sink_shift_times(sink, trace->first_ns);
}
