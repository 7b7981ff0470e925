/* Summing the heap's metrics by the allocator's caller, or by stack. */
#include "analysis/heap/summary.h"

#include "analysis/heap/columns.h"
#include "base/buffer.h"
#include "model/metric.h"
#include "model/rewrite.h"
#include "model/runs.h"
#include "read/common/heap_tracker.h"

static sm_metric_id metric_named(const sm_profile *profile, const char *name)
{
    sm_metric_id metric;
    bool is_known =
        !sm_metric_choose(profile, name, &metric, &(sm_error){0}) && !sm_metric_find_lacking(profile, metric);
    return is_known ? metric : SM_NO_METRIC;
}

/* Finds the run with the highest peak. Unless the replay found that one, its input may say when it was. */
static void choose_peak(sm_heap_summary *summary, const sm_profile *profile)
{
    sm_heap_peak highest = {.ts = SM_NULL, .pid = SM_NULL};
    bool is_sum = false;
    for (uint32_t source = 0, run = 1; source < profile->sources.count; source++) {
        for (uint32_t count = profile->sources.at[source].runs, end = run + count; run < end; run++) {
            int64_t bytes =
                sm_metric_total_of_runs(profile, summary->metrics[SM_FIGURE_PEAK], (sm_run_range){run, run});
            if (bytes <= highest.bytes)
                continue;
            highest = (sm_heap_peak){bytes, .pid = SM_NULL, .run = run};
            is_sum = sm_source_is_sum(profile, source) || sm_profile_run_size(profile, run) > 1;
            sm_slice time =
                sm_profile_text(profile, sm_profile_property(profile, source, SM_PROPERTY_PEAK_TS));
            if (count > 1 || !sm_parse_i64(time, &highest.ts))
                highest.ts = SM_NULL;
        }
    }
    if (highest.run == summary->peak.run)
        return;
    summary->peak = highest;
    /* A run that is the sum of several has the sum of their peaks, which nothing ever held. */
    if (is_sum) {
        summary->peak = (sm_heap_peak){0};
        summary->metrics[SM_FIGURE_PEAK] = SM_NO_METRIC;
    }
}

sm_status sm_heap_summary_init(sm_heap_summary *summary, sm_profile *profile, bool keep_labels,
                               sm_error *error)
{
    sm_heap_knowledge known = sm_heap_known(profile);
    static const char *const counts[] = {"alloc_objects", "heapalloccnt", "totBk"};
    sm_metric_id *metrics = summary->metrics, count = SM_NO_METRIC;
    for (size_t i = 0; i < SM_COUNT(counts) && count.row == SM_NO_METRIC.row; i++)
        count = metric_named(profile, counts[i]);
    metrics[SM_FIGURE_ALLOCATIONS] = known.allocated ? count : SM_NO_METRIC;
    metrics[SM_FIGURE_ALLOCATED] = known.allocated ? metric_named(profile, "alloc_space") : SM_NO_METRIC;
    metrics[SM_FIGURE_LEAKED] = known.leaked ? metric_named(profile, "inuse_space") : SM_NO_METRIC;
    metrics[SM_FIGURE_PEAK] = SM_NO_METRIC;
    if (known.peak) {
        SM_TRY(sm_heap_add_peak(profile, keep_labels, true, &metrics[SM_FIGURE_PEAK], &summary->peak, error));
        choose_peak(summary, profile);
    }
    SM_TRY(sm_heap_add_temporary(profile, keep_labels, true));
    metrics[SM_FIGURE_TEMPORARY] = metric_named(profile, SM_HEAP_TEMPORARY_METRIC);
    for (size_t i = 0; i < SM_FIGURE_COUNT; i++) {
        summary->main_metric = metrics[i];
        if (metrics[i].row != SM_NO_METRIC.row)
            return SM_OK;
    }
    return sm_fail(error, SM_ERR_NOT_FOUND,
                   "%s; `heap` reads heap profiles from PHP with stackmill.alloc_interval, heaptrack, "
                   "valgrind, gprofng, heapprofd, pprof and "
                   "V8, and `stackmill info` lists an input's metrics",
                   profile->sources.count > 1 ? "the inputs share no measure of the heap"
                                              : "the input has no allocations");
}

static bool is_allocator(const sm_profile *profile, sm_frame_id frame)
{
    static const char *const names[] = {
        "malloc",         "calloc", "realloc",  "reallocarray", "memalign", "aligned_alloc",
        "posix_memalign", "valloc", "pvalloc",  "mmap",         "mmap64",   "strdup",
        "strndup",        "wcsdup", "asprintf", "vasprintf",    "getline",  "getdelim"};
    static const char *const starts[] = {
        "operator new",   "_Znw",  "_Zna",           "__collector_",           "__rust_alloc",
        "__rust_realloc", "__rg_", "alloc::alloc::", "<alloc::alloc::Global ", "<dhat::Alloc "};
    static const char *const vendors[] = {"__libc_", "__GI___libc_", "je_", "tc_", "scudo_", "__GI_", "__"};
    const sm_function *function = &profile->functions.at[profile->frames.at[frame.row].function.row];
    sm_slice name = sm_profile_text(profile, function->name);
    /* gprofng's wrappers are known by their library even if they have no names. */
    bool found = sm_slice_starts(sm_slice_basename(sm_profile_text(profile, function->module)), "libgp-");
    for (size_t i = 0; i < SM_COUNT(starts); i++)
        found |= sm_slice_starts(name, starts[i]);
    for (size_t i = 0; i < SM_COUNT(vendors); i++)
        sm_slice_skip(&name, vendors[i]);
    for (size_t i = 0; i < SM_COUNT(names); i++)
        found |= sm_slice_is(name, names[i]);
    return found;
}

/* A function in a call graph. */
typedef struct vertex {
    bool keeps_cost;   /* it calls one that is no allocator */
    sm_frame_id frame; /* of an allocator: stands for all its lines, so that what leaves it cancels out */
} vertex;

typedef struct adder {
    sm_heap_summary *summary;
    const sm_profile *profile;
    const sm_groups *groups;
    bool by_stack;
    bool is_of_php;   /* from our sampler, whose built-ins are the frames without a file */
    vertex *vertices; /* by function */
    sm_buffer text;
} adder;

/* `substr` allocates for its caller, as `strdup` does. A frame such as `[sql] ...` says more than its caller,
 * unless a place in the source is wanted. */
static bool is_php_built_in(const adder *a, sm_frame_id frame)
{
    return a->is_of_php && !sm_frame_file(a->profile, &a->profile->frames.at[frame.row]).row &&
           (a->groups->is_built_in || *sm_profile_frame_name(a->profile, frame).at != '[');
}

/* The innermost frame that is no allocator's, or else the outermost. */
static sm_frame_id caller_of(const adder *a, sm_stack_id id)
{
    sm_stack stack = a->profile->stacks.at[id.row];
    while (stack.parent.row && (is_allocator(a->profile, stack.frame) || is_php_built_in(a, stack.frame)))
        stack = a->profile->stacks.at[stack.parent.row];
    return stack.frame;
}

/* Adds a row of sums, times `sign`, to the row of `frame` or of its stack, which an edge's end has not. */
static sm_status add_sum(adder *a, const sm_sums *sums, uint32_t sum, sm_stack_id stack, sm_frame_id frame,
                         int sign)
{
    sm_heap_summary *summary = a->summary;
    sm_sum_key key = sums->keys.at[sum];
    uint32_t group =
        a->groups->by == SM_BY_LABEL ? a->groups->of_labels[key.labels.row] : a->groups->of_frame[frame.row];
    uint32_t row = group;
    if (a->by_stack) {
        a->text.count = 0;
        sm_stack_print(&a->text, a->profile, stack);
        if (!stack.row)
            sm_buffer_add_replacing(&a->text, sm_profile_frame_name(a->profile, frame), ";", ':');
        SM_TRY(a->text.status);
        SM_TRY(sm_pool_intern(&summary->stacks, sm_buffer_slice(&a->text), &row));
    }
    SM_TRY(SM_VEC_COVER(&summary->rows, (size_t)row + 1));
    summary->rows.at[row].group = group;
    for (size_t i = 0; i < SM_FIGURE_COUNT; i++) {
        bool counts = i != SM_FIGURE_PEAK || key.run == summary->peak.run;
        int64_t value = counts ? sign * sm_sums_value(sums, summary->metrics[i], sum) : 0;
        summary->rows.at[row].of[i] += value;
        summary->total.of[i] += value;
    }
    return SM_OK;
}

static vertex *vertex_of(const adder *a, sm_frame_id frame)
{
    return &a->vertices[sm_profile_function_of(a->profile, frame).row];
}

static bool hands_cost_up(const adder *a, sm_frame_id frame)
{
    return !vertex_of(a, frame)->keeps_cost && is_allocator(a->profile, frame);
}

/* An allocator's cost can move to its callers exactly only if nothing below it has a row of its own. */
static void find_keepers(adder *a)
{
    const sm_sums *edges = &a->profile->parts[SM_PART_EDGES];
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t row = 0; row < edges->keys.count; row++) {
            sm_frame_id caller = sm_profile_caller(a->profile, edges->keys.at[row].stack);
            if (caller.row && hands_cost_up(a, caller) &&
                !hands_cost_up(a, sm_profile_leaf(a->profile, edges->keys.at[row].stack)))
                has_changed = vertex_of(a, caller)->keeps_cost = true;
        }
    }
}

static sm_status add_to_vertex(adder *a, const sm_sums *sums, uint32_t sum, sm_frame_id frame, int sign)
{
    vertex *v = vertex_of(a, frame);
    if (!v->frame.row && hands_cost_up(a, frame))
        v->frame = frame;
    return add_sum(a, sums, sum, SM_STACK_ROOT, v->frame.row ? v->frame : frame, sign);
}

static sm_status add_call_graph(adder *a)
{
    const sm_sums *costs = &a->profile->parts[SM_PART_COSTS], *edges = &a->profile->parts[SM_PART_EDGES];
    find_keepers(a);
    for (uint32_t row = 0; row < costs->keys.count; row++)
        SM_TRY(add_to_vertex(a, costs, row, sm_profile_leaf(a->profile, costs->keys.at[row].stack), 1));
    for (uint32_t row = 0; row < edges->keys.count; row++) {
        sm_frame_id caller = sm_profile_caller(a->profile, edges->keys.at[row].stack),
                    callee = sm_profile_leaf(a->profile, edges->keys.at[row].stack);
        if (!caller.row || !hands_cost_up(a, callee))
            continue;
        SM_TRY(add_to_vertex(a, edges, row, callee, -1));
        SM_TRY(add_to_vertex(a, edges, row, caller, 1));
    }
    return SM_OK;
}

static sm_status add_all(adder *a)
{
    const sm_sums *samples = &a->profile->parts[SM_PART_SAMPLES];
    for (uint32_t row = 0; row < samples->keys.count; row++) {
        sm_stack_id stack = samples->keys.at[row].stack;
        SM_TRY(add_sum(a, samples, row, stack, caller_of(a, stack), 1));
    }
    return add_call_graph(a);
}

sm_status sm_heap_summary_add(sm_heap_summary *summary, const sm_profile *profile, const sm_groups *groups,
                              bool by_stack)
{
    adder a = {summary,
               profile,
               groups,
               by_stack,
               metric_named(profile, SM_METRIC_PEAK_MEMORY).row != SM_NO_METRIC.row,
               .vertices = SM_NEW_ARRAY(vertex, profile->functions.count)};
    sm_status status = a.vertices ? add_all(&a) : SM_ERR_MEMORY;
    free(a.vertices);
    sm_buffer_fini(&a.text);
    return status;
}

void sm_heap_summary_fini(sm_heap_summary *summary)
{
    SM_VEC_FINI(&summary->rows);
    sm_pool_fini(&summary->stacks);
}
