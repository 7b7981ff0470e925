/* A trace-event file of nested slices: events in time order, or else the call tree laid out like a flame
 * graph. Its times are microseconds, with fractions. */
#include "analysis/timeline.h"
#include "codec/caveats.h"
#include "write/writer.h"

enum { NS_PER_US = 1000 };

#define STACKLESS_NOTE "trace-event cannot hold samples without a stack; they are left out"

typedef struct thread_ids {
    int64_t pid, tid;
} thread_ids;

/* Positions and widths are stored values. */
typedef struct span {
    uint32_t node;
    int64_t start;
} span;

typedef struct writer {
    const sm_write_job *job;
    sm_json_writer json;
    sm_buffer head; /* the members that all slices of the current thread start with */
    sm_measure measure;
    int64_t unit_ns;
    bool is_rounded;

    sm_timeline timeline;
    SM_DICT(thread_ids) threads;
    sm_buffer name;

    sm_tree tree;
    int64_t *widths; /* by node */
    SM_VEC(span) pending;
} writer;

static void put_head(sm_json_writer *json, const char *phase, thread_ids ids)
{
    sm_json_put_text(json, "ph", sm_slice_of(phase));
    sm_json_put_integer(json, "pid", ids.pid);
    sm_json_put_integer(json, "tid", ids.tid);
}

static sm_status begin_thread(writer *w, thread_ids ids, sm_slice name)
{
    w->json.starts_line = true;
    sm_json_open(&w->json, NULL, '{');
    put_head(&w->json, "M", ids);
    sm_json_put_text(&w->json, "name", SM_SLICE("thread_name"));
    sm_json_open(&w->json, "args", '{');
    sm_json_put_text(&w->json, "name", name);
    sm_json_close(&w->json, '}');
    sm_json_close(&w->json, '}');
    w->head.count = 0;
    put_head(&(sm_json_writer){.text = &w->head}, "X", ids);
    return w->head.status;
}

/* A caller must precede a callee that is just as long. */
static sm_status write_slice(writer *w, sm_slice name, int64_t start_ns, int64_t end_ns)
{
    w->json.starts_line = true;
    sm_json_open(&w->json, NULL, '{');
    sm_json_put_raw(&w->json, NULL, sm_buffer_slice(&w->head));
    sm_json_put_quotient(&w->json, "ts", start_ns, NS_PER_US);
    sm_json_put_quotient(&w->json, "dur", end_ns - start_ns, NS_PER_US);
    sm_json_put_text(&w->json, "name", name);
    sm_json_close(&w->json, '}');
    return sm_output_spill(w->job->output, w->job->error);
}

static sm_status measure_widths(writer *w)
{
    const sm_tree_node *root = w->tree.nodes.at;
    if (!(w->widths = sm_tree_gains(&w->tree)))
        return SM_ERR_MEMORY;
    w->widths[0] -= root->self > 0 ? root->self : 0;
    if (w->widths[0] != root->total - root->self)
        sm_write_note(w->job, "trace-event cannot hold negative values; those stacks are left out");
    if (root->self)
        sm_write_note(w->job, STACKLESS_NOTE);
    return SM_OK;
}

static __int128_t to_ns(writer *w, int64_t position)
{
    __int128_t scaled = (__int128_t)position * w->unit_ns;
    int64_t divisor = w->measure.divisor;
    if (divisor == 1)
        return scaled;
    w->is_rounded |= scaled % divisor != 0;
    return sm_divide_rounded(scaled, divisor);
}

static sm_status write_span(writer *w, span s)
{
    int64_t end = s.start + w->widths[s.node];
    /* Rounding the ends, not the lengths, keeps a callee within its caller. */
    int64_t start_ns = (int64_t)to_ns(w, s.start), end_ns = (int64_t)to_ns(w, end);
    if (start_ns == end_ns)
        return SM_OK;
    if (s.node)
        SM_TRY(write_slice(w,
                           sm_groups_name(w->tree.costs->keys->functions, sm_tree_function(&w->tree, s.node)),
                           start_ns, end_ns));
    const sm_tree_node *node = &w->tree.nodes.at[s.node];
    for (uint32_t child = node->first_child + node->child_count; child-- > node->first_child;) {
        end -= w->widths[child];
        SM_TRY(SM_VEC_PUSH(&w->pending, (span){child, end}));
    }
    return SM_OK;
}

static sm_status check_end(writer *w, int64_t end)
{
    return to_ns(w, end) <= INT64_MAX
               ? SM_OK
               : sm_fail(w->job->error, SM_ERR_LIMIT, "the total is too large to write as a time");
}

static sm_status write_tree(writer *w)
{
    SM_TRY(sm_query_tree(w->job->query, false, false, &w->tree));
    SM_TRY(sm_tree_grow(&w->tree, 0, 0, w->job->error));
    SM_TRY(measure_widths(w));
    SM_TRY(check_end(w, w->widths[0]));
    SM_TRY(begin_thread(w, (thread_ids){1, 1}, w->measure.name));
    SM_TRY(write_span(w, (span){0}));
    while (w->pending.count)
        SM_TRY(write_span(w, w->pending.at[--w->pending.count]));
    return SM_OK;
}

/* Tracks that shared their ids would nest into each other, so later ones get the run as their process. */
static sm_status begin_track(writer *w, const sm_track *track)
{
    int64_t run = sm_track_cell(track, SM_EVENT_RUN);
    thread_ids ids = {sm_track_cell(track, SM_EVENT_PID), sm_track_cell(track, SM_EVENT_TID)};
    ids.tid = ids.tid == SM_NULL ? sm_track_cell(track, SM_EVENT_THREAD_INDEX) : ids.tid;
    if (ids.pid == SM_NULL || SM_DICT_FIND(&w->threads, &ids) != SM_DICT_MISSING)
        ids.pid = run;
    while (SM_DICT_FIND(&w->threads, &ids) != SM_DICT_MISSING)
        ids.pid++;
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&w->threads, &ids, &row));
    w->name.count = 0;
    sm_track_name(w->job->profile, track, &w->name);
    SM_TRY(w->name.status);
    return begin_thread(w, ids, sm_buffer_slice(&w->name));
}

static sm_status write_track(writer *w, const sm_track *track)
{
    const sm_profile *profile = w->job->profile;
    SM_TRY(check_end(w, track->end));
    SM_TRY(begin_track(w, track));
    for (size_t i = track->first; i < track->first + track->count; i++) {
        const sm_span *s = &w->timeline.spans.at[i];
        int64_t start_ns = (int64_t)to_ns(w, s->start), end_ns = (int64_t)to_ns(w, s->start + s->width);
        sm_slice name = sm_profile_text(profile, profile->functions.at[s->function.row].name);
        if (start_ns < end_ns)
            SM_TRY(write_slice(w, name, start_ns, end_ns));
    }
    return SM_OK;
}

static sm_status write_timeline(writer *w)
{
    const sm_write_job *job = w->job;
    SM_TRY(sm_timeline_add_all(&w->timeline, job->profile, job->metric, &(sm_timeline_options){0},
                               job->threads, job->error));
    if (w->timeline.has_stackless)
        sm_write_note(w->job, STACKLESS_NOTE);
    for (size_t i = 0; i < w->timeline.tracks.count; i++)
        SM_TRY(write_track(w, &w->timeline.tracks.at[i]));
    return SM_OK;
}

static sm_status write_all(writer *w)
{
    w->measure = sm_metric_measure(w->job->profile, w->job->metric);
    w->unit_ns = sm_unit_ns(w->measure.unit);
    if (!w->unit_ns) {
        sm_write_note(w->job, "trace-event holds only time, and '%s' is none; each 1 is written as 1 us",
                      w->measure.name.at);
        w->unit_ns = NS_PER_US;
    }
    sm_json_open(&w->json, NULL, '{');
    sm_json_open(&w->json, "traceEvents", '[');
    SM_TRY(w->job->keeps_order ? write_timeline(w) : write_tree(w));
    if (w->is_rounded)
        sm_write_note(w->job, "trace-event cannot hold fractions of a nanosecond; they are rounded");
    w->json.starts_line = true;
    sm_json_close(&w->json, ']');
    /* Last, since some versions of Perfetto stop reading at a key that they do not know. */
    sm_caveats_put_json(&w->json, w->job->profile, w->job->metric);
    sm_json_close(&w->json, '}');
    sm_buffer_char(w->json.text, '\n');
    return w->json.text->status;
}

static sm_status write_profile(const sm_write_job *job)
{
    writer w = {.job = job, .json.text = &job->output->text};
    sm_status status = write_all(&w);
    sm_timeline_fini(&w.timeline);
    SM_DICT_FINI(&w.threads);
    sm_buffer_fini(&w.name);
    sm_buffer_fini(&w.head);
    sm_tree_fini(&w.tree);
    free(w.widths);
    SM_VEC_FINI(&w.pending);
    return status;
}

const sm_writer sm_writer_trace_event = {"trace-event", SM_PATTERNS("*.trace.json", "*.trace-event.json"),
                                         SM_HOLDS_STACKS | SM_HOLDS_ORDER, write_profile};
