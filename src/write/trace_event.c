/* A trace-event file from sums: the call tree as nested slices, laid out like a flame graph. */
#include "analysis/tree.h"
#include "write/trace_event_json.h"
#include "write/writer.h"

enum { NS_PER_US = 1000 };

/* Positions and widths are stored values. */
typedef struct span {
    uint32_t node;
    int64_t start;
} span;

typedef struct writer {
    const sm_write_job *job;
    sm_tree tree;
    sm_trace_json json;
    int64_t unit_ns;
    sm_i64_vec widths; /* by node */
    SM_VEC(span) pending;
    bool is_rounded;
} writer;

static void note(const writer *w, const char *text)
{
    w->job->note(w->job->context, text);
}

static sm_status measure_widths(writer *w)
{
    const sm_tree *tree = &w->tree;
    bool has_negative = false;
    SM_TRY(SM_VEC_COVER(&w->widths, (size_t)tree->nodes.count + 1));
    for (uint32_t node = tree->nodes.count; node-- > 1;) {
        has_negative |= tree->self.at[node] < 0;
        w->widths.at[node] += tree->self.at[node] > 0 ? tree->self.at[node] : 0;
        w->widths.at[tree->nodes.at[node].parent] += w->widths.at[node];
    }
    if (has_negative)
        note(w, "trace-event cannot hold negative values; those stacks are left out");
    if (tree->self.at[0])
        note(w, "trace-event cannot hold samples without a stack; they are left out");
    return SM_OK;
}

static __int128_t to_ns(writer *w, int64_t position)
{
    __int128_t scaled = (__int128_t)position * w->unit_ns;
    int64_t divisor = w->tree.measure.divisor;
    if (divisor == 1)
        return scaled;
    w->is_rounded |= scaled % divisor != 0;
    return sm_divide_rounded(scaled, divisor);
}

static sm_status write_span(writer *w, span s)
{
    int64_t end = s.start + w->widths.at[s.node];
    /* Rounding the ends, not the lengths, keeps a callee within its caller. */
    int64_t start_ns = (int64_t)to_ns(w, s.start), end_ns = (int64_t)to_ns(w, end);
    if (start_ns == end_ns)
        return SM_OK;
    if (s.node)
        SM_TRY(sm_trace_json_slice(&w->json, sm_tree_name(&w->tree, s.node), start_ns, end_ns - start_ns));
    const uint32_t *children = sm_tree_children(&w->tree, s.node);
    for (uint32_t i = sm_tree_child_count(&w->tree, s.node); i--;) {
        end -= w->widths.at[children[i]];
        SM_TRY(SM_VEC_PUSH(&w->pending, (span){children[i], end}));
    }
    return SM_OK;
}

static sm_status write_all(writer *w)
{
    SM_TRY(sm_tree_build(&w->tree, w->job->profile, w->job->metric, &(sm_tree_options){0}));
    SM_TRY(measure_widths(w));
    w->unit_ns = sm_unit_ns(w->tree.measure.unit);
    if (!w->unit_ns) {
        sm_error text;
        sm_error_set(&text, "trace-event holds only time, and '%s' is none; each 1 is written as 1 us",
                     w->tree.measure.name.at);
        note(w, text.message);
        w->unit_ns = NS_PER_US;
    }
    if (to_ns(w, w->widths.at[0]) > INT64_MAX)
        return sm_fail(w->job->error, SM_ERR_LIMIT, "the total is too large to write as a time");
    sm_trace_json_begin(&w->json);
    sm_trace_json_thread(&w->json, 1, 1, w->tree.measure.name);
    SM_TRY(write_span(w, (span){0}));
    while (w->pending.count)
        SM_TRY(write_span(w, w->pending.at[--w->pending.count]));
    if (w->is_rounded)
        note(w, "trace-event cannot hold fractions of a nanosecond; they are rounded");
    return sm_trace_json_end(&w->json);
}

static sm_status write_profile(const sm_write_job *job)
{
    writer w = {.job = job, .json = {.output = job->output, .error = job->error}};
    sm_status status = write_all(&w);
    sm_tree_fini(&w.tree);
    SM_VEC_FINI(&w.widths);
    SM_VEC_FINI(&w.pending);
    return status;
}

const sm_writer sm_writer_trace_event = {"trace-event", SM_PATTERNS("*.trace.json", "*.trace-event.json"),
                                         SM_HOLDS_STACKS, write_profile};
