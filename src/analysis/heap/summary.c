/* Summing the heap's metrics by the allocator's caller, or by stack. */
#include "analysis/heap/summary.h"

#include "analysis/heap/columns.h"
#include "base/buffer.h"
#include "model/metric.h"

static sm_metric_id metric_named(const sm_profile *profile, const char *name)
{
    sm_metric_id metric;
    return sm_metric_choose(profile, name, &metric, &(sm_error){0}) ? SM_NO_METRIC : metric;
}

sm_status sm_heap_summary_init(sm_heap_summary *summary, sm_profile *profile, bool keep_labels,
                               sm_error *error)
{
    sm_heap_knowledge known = sm_heap_known(profile);
    sm_metric_id *metrics = summary->metrics, count = metric_named(profile, "alloc_objects");
    if (count.row == SM_NO_METRIC.row)
        count = metric_named(profile, "heapalloccnt");
    metrics[SM_FIGURE_ALLOCATIONS] = known.allocated ? count : SM_NO_METRIC;
    metrics[SM_FIGURE_ALLOCATED] = known.allocated ? metric_named(profile, "alloc_space") : SM_NO_METRIC;
    metrics[SM_FIGURE_LEAKED] = known.leaked ? metric_named(profile, "inuse_space") : SM_NO_METRIC;
    metrics[SM_FIGURE_PEAK] = SM_NO_METRIC;
    if (known.peak)
        SM_TRY(sm_heap_add_peak(profile, keep_labels, true, &metrics[SM_FIGURE_PEAK], &summary->peak, error));
    for (size_t i = 0; i < SM_FIGURE_ALLOCATIONS; i++) {
        summary->main_metric = metrics[i];
        if (metrics[i].row != SM_NO_METRIC.row)
            return SM_OK;
    }
    return sm_fail(
        error, SM_ERR_NOT_FOUND,
        "%s; `heap` reads heap profiles from gprofng, heapprofd, pprof and V8, and `stackmill info` "
        "lists an input's metrics",
        profile->sources.count > 1 ? "the inputs share no measure of the heap"
                                   : "the input has no allocations");
}

static bool is_allocator(const sm_profile *profile, sm_frame_id frame)
{
    static const char *const names[] = {"malloc",   "calloc",        "realloc",        "reallocarray",
                                        "memalign", "aligned_alloc", "posix_memalign", "valloc",
                                        "pvalloc",  "mmap",          "mmap64"};
    static const char *const starts[] = {"operator new", "_Znw", "_Zna", "__collector_"};
    static const char *const vendors[] = {"__libc_", "__GI___libc_", "je_", "tc_", "scudo_"};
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

/* The innermost frame that is no allocator's, or else the outermost. */
static sm_frame_id caller_of(const sm_profile *profile, sm_stack_id id)
{
    sm_stack stack = profile->stacks.at[id.row];
    while (stack.parent.row && is_allocator(profile, stack.frame))
        stack = profile->stacks.at[stack.parent.row];
    return stack.frame;
}

typedef struct speller {
    sm_u32_vec frames;
    sm_buffer text;
} speller;

static sm_status find_stack(sm_heap_summary *summary, const sm_profile *profile, speller *s, sm_stack_id id,
                            uint32_t *row)
{
    s->frames.count = s->text.count = 0;
    for (; id.row; id = profile->stacks.at[id.row].parent)
        SM_TRY(SM_VEC_PUSH(&s->frames, profile->stacks.at[id.row].frame.row));
    for (size_t i = s->frames.count; i--;) {
        sm_buffer_add(&s->text, sm_profile_frame_name(profile, (sm_frame_id){s->frames.at[i]}));
        sm_buffer_text(&s->text, i ? ";" : "");
    }
    SM_TRY(s->text.status);
    return sm_pool_intern(&summary->stacks, sm_buffer_slice(&s->text), row);
}

/* `s` is NULL unless rows are stacks. */
static sm_status add_sum(sm_heap_summary *summary, const sm_profile *profile, const sm_groups *groups,
                         speller *s, uint32_t sum)
{
    const sm_sums *sums = &profile->parts[SM_PART_SAMPLES];
    sm_sum_key key = sums->keys.at[sum];
    uint32_t group = groups->by == SM_BY_LABEL ? groups->of_labels[key.labels.row]
                                               : groups->of_frame[caller_of(profile, key.stack).row];
    uint32_t row = group;
    if (s)
        SM_TRY(find_stack(summary, profile, s, key.stack, &row));
    SM_TRY(SM_VEC_COVER(&summary->rows, (size_t)row + 1));
    summary->rows.at[row].group = group;
    for (size_t i = 0; i < SM_FIGURE_COUNT; i++) {
        bool counts = i != SM_FIGURE_PEAK || key.run == summary->peak.run;
        int64_t value = counts ? sm_sums_value(sums, summary->metrics[i], sum) : 0;
        summary->rows.at[row].of[i] += value;
        summary->total.of[i] += value;
    }
    return SM_OK;
}

sm_status sm_heap_summary_add(sm_heap_summary *summary, const sm_profile *profile, const sm_groups *groups,
                              bool by_stack)
{
    speller s = {0};
    sm_status status = SM_OK;
    for (uint32_t sum = 0; !status && sum < profile->parts[SM_PART_SAMPLES].keys.count; sum++)
        status = add_sum(summary, profile, groups, by_stack ? &s : NULL, sum);
    SM_VEC_FINI(&s.frames);
    sm_buffer_fini(&s.text);
    return status;
}

void sm_heap_summary_fini(sm_heap_summary *summary)
{
    SM_VEC_FINI(&summary->rows);
    sm_pool_fini(&summary->stacks);
}
