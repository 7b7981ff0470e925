/* A speedscope file from events, with a profile for each track. Calls give an evented profile. Anything else
 * gives a sampled one, which has no gaps but can hold samples without a stack. */
#include "write/speedscope/timeline.h"

#include "analysis/timeline.h"
#include "model/event_sums.h"
#include "write/speedscope/json.h"

typedef struct open_frame {
    int64_t end;
    uint32_t index;
    size_t prefix_size; /* of the path without it */
} open_frame;

typedef struct writer {
    sm_speedscope_json json;
    sm_timeline timeline;
    bool is_evented;
    SM_VEC(open_frame) open;
    sm_buffer path;
    int64_t now;
} writer;

/* Opens or closes a frame. In a sampled profile, that ends a sample. */
static sm_status change(writer *w, char type, uint32_t index, int64_t at)
{
    if (w->is_evented)
        return sm_speedscope_json_event(&w->json, type, index, at);
    int64_t weight = at - w->now;
    w->now = at;
    return weight ? sm_speedscope_json_sample(&w->json, sm_buffer_slice(&w->path), weight) : SM_OK;
}

static sm_status close_frames(writer *w, size_t depth)
{
    while (w->open.count > depth) {
        open_frame frame = w->open.at[--w->open.count];
        SM_TRY(change(w, 'C', frame.index, frame.end));
        w->path.count = frame.prefix_size;
    }
    return SM_OK;
}

static sm_status open_span(writer *w, const sm_span *span)
{
    open_frame frame = {.end = span->start + span->width};
    SM_TRY(close_frames(w, span->depth));
    SM_TRY(sm_speedscope_json_index(&w->json, span->function, &frame.index));
    SM_TRY(change(w, 'O', frame.index, span->start));
    if (!w->is_evented) {
        frame.prefix_size = w->path.count;
        sm_buffer_text(&w->path, span->depth ? "," : "");
        sm_buffer_i64(&w->path, frame.index);
        SM_TRY(w->path.status);
    }
    return SM_VEC_PUSH(&w->open, frame);
}

static sm_status write_track(writer *w, const sm_track *track)
{
    sm_track_name(w->json.job->profile, track, &w->path);
    SM_TRY(w->path.status);
    if (w->is_evented)
        SM_TRY(sm_speedscope_json_begin_evented(&w->json, sm_buffer_slice(&w->path), track->end));
    else
        sm_speedscope_json_begin_sampled(&w->json, sm_buffer_slice(&w->path));
    w->path.count = 0;
    w->now = 0;
    for (size_t i = 0; i < track->count; i++)
        SM_TRY(open_span(w, &w->timeline.spans.at[track->first + i]));
    SM_TRY(close_frames(w, 0));
    if (w->is_evented)
        return sm_speedscope_json_end_evented(&w->json);
    SM_TRY(change(w, 'C', 0, track->end));
    return sm_speedscope_json_end_sampled(&w->json);
}

static sm_status build(writer *w, const sm_write_job *job)
{
    sm_timeline_fini(&w->timeline);
    return sm_timeline_add_all(&w->timeline, job->profile, job->metric,
                               &(sm_timeline_options){.packed = !w->is_evented}, job->threads, job->error);
}

static sm_status write_all(writer *w, const sm_write_job *job)
{
    const sm_events *table = sm_metric_table(job->profile, job->metric);
    w->is_evented = table == sm_profile_find_table(job->profile, SM_SLICE("calls")) &&
                    sm_unit_ns(sm_metric_measure(job->profile, job->metric).unit);
    SM_TRY(build(w, job));
    if (w->is_evented && w->timeline.has_stackless) {
        w->is_evented = false;
        SM_TRY(build(w, job));
    }
    sm_speedscope_json_begin(&w->json);
    for (size_t i = 0; i < w->timeline.tracks.count; i++)
        SM_TRY(write_track(w, &w->timeline.tracks.at[i]));
    return sm_speedscope_json_end(&w->json);
}

sm_status sm_speedscope_write_timeline(const sm_write_job *job)
{
    writer w = {.json = {.job = job}};
    sm_status status = write_all(&w, job);
    sm_speedscope_json_fini(&w.json);
    sm_timeline_fini(&w.timeline);
    SM_VEC_FINI(&w.open);
    sm_buffer_fini(&w.path);
    return status;
}
