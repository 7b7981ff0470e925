/* Putting V8's samples in time order, and adding them up. */
#include "read/formats/v8/samples.h"

/* The difference of any two times within this bound fits in 64 bits as nanoseconds. */
#define MAX_TIME_US (INT64_MAX / 2000)

const sm_damage_kind sm_v8_damage_sample_times = {
    "sample_times", "the samples and their times differ in number; those without a time take none", false};

typedef struct timed_sample {
    int64_t time_us;
    size_t order;
    uint32_t node;
} timed_sample;

enum { SAMPLES, WALL, CPU, METRICS };

typedef struct sums {
    int64_t samples, wall_us;
} sums;

typedef struct metrics {
    sm_metric_id of[METRICS];
    size_t count; /* 1 if the samples have no times */
} metrics;

void sm_v8_profile_fini(sm_v8_profile *profile)
{
    sm_v8_tree_fini(&profile->tree);
    SM_VEC_FINI(&profile->samples);
    SM_VEC_FINI(&profile->times_us);
    *profile = (sm_v8_profile){0};
}

static bool is_in_range(int64_t time_us)
{
    return time_us >= -MAX_TIME_US && time_us <= MAX_TIME_US;
}

static bool make_times_absolute(sm_v8_profile *profile, bool *is_sorted)
{
    int64_t *times = profile->times_us.at, before = profile->start_us;
    const bool are_deltas = !profile->has_timestamps;
    bool goes_back = false;
    for (size_t i = 0, count = profile->times_us.count; i < count; i++) {
        int64_t time;
        if (__builtin_add_overflow(times[i], are_deltas ? before : 0, &time) || !is_in_range(time))
            return false;
        goes_back |= time < before;
        times[i] = before = time;
    }
    *is_sorted = !goes_back;
    return is_in_range(profile->start_us) && is_in_range(profile->end_us);
}

/* Real profiles have a few samples a few places out of order. Gives up on anything worse. */
static bool sort_by_insertion(int64_t *times, uint32_t *nodes, size_t count)
{
    size_t moves = 0;
    for (size_t i = 1; i < count; i++) {
        if (times[i - 1] <= times[i])
            continue;
        int64_t time = times[i];
        uint32_t node = nodes[i];
        size_t to = i;
        for (; to && times[to - 1] > time; to--) {
            times[to] = times[to - 1];
            nodes[to] = nodes[to - 1];
        }
        times[to] = time;
        nodes[to] = node;
        moves += i - to;
        if (moves > 4 * count)
            return false;
    }
    return true;
}

static int compare_samples(const void *left, const void *right)
{
    const timed_sample *a = left, *b = right;
    return a->time_us != b->time_us ? SM_ORDER(a->time_us, b->time_us) : SM_ORDER(a->order, b->order);
}

static sm_status sort_samples(int64_t *times, uint32_t *nodes, size_t count)
{
    if (sort_by_insertion(times, nodes, count))
        return SM_OK;
    timed_sample *sorted = SM_NEW_ARRAY(timed_sample, count);
    if (!sorted)
        return SM_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        sorted[i] = (timed_sample){times[i], i, nodes[i]};
    qsort(sorted, count, sizeof *sorted, compare_samples);
    for (size_t i = 0; i < count; i++) {
        times[i] = sorted[i].time_us;
        nodes[i] = sorted[i].node;
    }
    free(sorted);
    return SM_OK;
}

static sm_status order_samples(sm_v8_profile *profile, sm_sink *sink)
{
    if (profile->times_us.count != profile->samples.count && profile->times_us.count && !sink->cut_reported)
        SM_TRY(sm_sink_damage(sink, &sm_v8_damage_sample_times));
    if (profile->times_us.count != profile->samples.count)
        profile->end_us = 0;
    if (profile->times_us.count > profile->samples.count)
        profile->times_us.count = profile->samples.count;
    bool is_sorted;
    if (!make_times_absolute(profile, &is_sorted))
        return sm_sink_fail(sink, SM_ERR_LIMIT, "the times of the samples are out of range");
    return is_sorted ? SM_OK
                     : sort_samples(profile->times_us.at, profile->samples.at, profile->times_us.count);
}

static inline int64_t wall_of(const sm_v8_profile *profile, size_t sample)
{
    const sm_i64_vec *times = &profile->times_us;
    if (sample + 1 < times->count)
        return times->at[sample + 1] - times->at[sample];
    bool has_end = sample < times->count && profile->end_us && profile->end_us > times->at[sample];
    return has_end ? profile->end_us - times->at[sample] : 0;
}

/* A thread that waits for work is sampled as "(idle)", which has no script. */
static bool is_idle(const sm_profile *profile, sm_stack_id stack)
{
    sm_frame_id leaf = profile->stacks.at[stack.row].frame;
    return sm_slice_is(sm_profile_frame_name(profile, leaf), "(idle)") &&
           !profile->functions.at[profile->frames.at[leaf.row].function.row].file.row;
}

static sm_status add_sums(const sm_v8_tree *tree, sm_sink *sink, const sums *by_node, metrics ids,
                          sm_labels_id labels)
{
    for (size_t node = 0; node < tree->nodes.count; node++) {
        uint32_t row;
        if (!by_node[node].samples)
            continue;
        sm_stack_id stack = tree->nodes.at[node].stack;
        const int64_t values[METRICS] = {by_node[node].samples, by_node[node].wall_us,
                                         tree->nodes.at[node].is_idle ? 0 : by_node[node].wall_us};
        SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, stack, labels, &row));
        for (size_t i = 0; i < ids.count; i++)
            SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, ids.of[i], values[i]));
    }
    return SM_OK;
}

static sm_status report_sums(const sm_v8_profile *profile, sm_sink *sink, metrics ids, sm_labels_id labels)
{
    sums *by_node = SM_NEW_ARRAY(sums, profile->tree.nodes.count);
    if (!by_node)
        return SM_ERR_MEMORY;
    for (size_t i = 0; i < profile->samples.count; i++) {
        sums *node = &by_node[profile->samples.at[i]];
        node->wall_us += wall_of(profile, i);
        node->samples++;
    }
    sm_status status = add_sums(&profile->tree, sink, by_node, ids, labels);
    free(by_node);
    return status;
}

static sm_status report_events(const sm_v8_profile *profile, sm_sink *sink, metrics ids, sm_event event,
                               int64_t origin_us)
{
    uint32_t table, cell_of[METRICS] = {0, SM_SAMPLE_CELLS + WALL, SM_SAMPLE_CELLS + CPU};
    SM_TRY(sm_sink_table(sink, SM_TABLE_SAMPLES, &table));
    for (size_t i = 0; i < ids.count; i++)
        SM_TRY(sm_sink_metric_column(sink, table, ids.of[i], &cell_of[i]));
    int64_t cells[SM_SAMPLE_CELLS + METRICS] = {[SM_SAMPLE_CPU_ID] = SM_NULL};
    cells[cell_of[SAMPLES]] = 1;
    for (size_t i = 0; i < profile->samples.count; i++) {
        event.ts = i < profile->times_us.count ? (profile->times_us.at[i] - origin_us) * 1000 : SM_NULL;
        event.stack = profile->tree.nodes.at[profile->samples.at[i]].stack;
        cells[cell_of[WALL]] = wall_of(profile, i);
        cells[cell_of[CPU]] =
            profile->tree.nodes.at[profile->samples.at[i]].is_idle ? 0 : cells[cell_of[WALL]];
        SM_TRY(sm_sink_event(sink, table, &event, cells));
    }
    return SM_OK;
}

sm_status sm_v8_profile_report(sm_v8_profile *profile, sm_sink *sink, sm_event thread, int64_t origin_us,
                               bool has_slices)
{
    metrics ids = {.count = profile->times_us.count || !profile->samples.count ? METRICS : 1};
    SM_TRY(sm_v8_tree_resolve(&profile->tree, sink));
    for (size_t i = 0; i < profile->tree.nodes.count; i++)
        profile->tree.nodes.at[i].is_idle = is_idle(sink->profile, profile->tree.nodes.at[i].stack);
    SM_TRY(order_samples(profile, sink));
    SM_TRY(sm_sink_metric(sink, SM_SLICE("samples"), SM_SLICE("count"), 0, &ids.of[SAMPLES]));
    if (ids.count == METRICS) {
        SM_TRY(sm_sink_metric(sink, sm_slice_of(has_slices ? "sampled_wall" : "wall"), SM_SLICE("us"),
                              has_slices ? 0 : SM_ROLE_TIME, &ids.of[WALL]));
        SM_TRY(sm_sink_metric(sink, SM_SLICE("cpu"), SM_SLICE("us"), SM_ROLE_CPU, &ids.of[CPU]));
    }
    SM_TRY(report_sums(profile, sink, ids, thread.labels));
    return sink->options->events ? report_events(profile, sink, ids, thread, origin_us) : SM_OK;
}
