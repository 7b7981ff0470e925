/* Putting V8's samples in time order, and adding them up. */
#include "read/formats/v8/samples.h"

/* The difference of any two times within this bound fits in 64 bits as nanoseconds. */
#define MAX_TIME_US (INT64_MAX / 2000)

const sm_damage_kind sm_v8_damage_sample_times = {
    "sample_times", "the samples and their times differ in number; those without a time have no cpu", false};

typedef struct timed_sample {
    int64_t time_us;
    size_t order;
    uint32_t node;
} timed_sample;

typedef struct sums {
    int64_t samples, cpu_us;
} sums;

typedef struct metrics {
    sm_metric_id samples, cpu;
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

static inline int64_t cpu_of(const sm_v8_profile *profile, size_t sample)
{
    const sm_i64_vec *times = &profile->times_us;
    if (sample + 1 < times->count)
        return times->at[sample + 1] - times->at[sample];
    bool has_end = sample < times->count && profile->end_us && profile->end_us > times->at[sample];
    return has_end ? profile->end_us - times->at[sample] : 0;
}

static sm_status add_sums(const sm_v8_tree *tree, sm_sink *sink, const sums *by_node, metrics ids,
                          sm_labels_id labels)
{
    for (size_t node = 0; node < tree->nodes.count; node++) {
        uint32_t row;
        if (!by_node[node].samples)
            continue;
        SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, tree->nodes.at[node].stack, labels, &row));
        SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, ids.samples, by_node[node].samples));
        SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, ids.cpu, by_node[node].cpu_us));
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
        node->cpu_us += cpu_of(profile, i);
        node->samples++;
    }
    sm_status status = add_sums(&profile->tree, sink, by_node, ids, labels);
    free(by_node);
    return status;
}

static sm_status report_events(const sm_v8_profile *profile, sm_sink *sink, metrics ids, sm_event event,
                               int64_t origin_us)
{
    uint32_t table, samples_cell, cpu_cell = SM_SAMPLE_CELLS + 1;
    SM_TRY(sm_sink_table(sink, SM_TABLE_SAMPLES, &table));
    SM_TRY(sm_sink_metric_column(sink, table, ids.samples, &samples_cell));
    if (ids.cpu.row != SM_NO_METRIC.row)
        SM_TRY(sm_sink_metric_column(sink, table, ids.cpu, &cpu_cell));
    int64_t cells[SM_SAMPLE_CELLS + 2] = {[SM_SAMPLE_CPU_ID] = SM_NULL};
    cells[samples_cell] = 1;
    for (size_t i = 0; i < profile->samples.count; i++) {
        event.ts = i < profile->times_us.count ? (profile->times_us.at[i] - origin_us) * 1000 : SM_NULL;
        event.stack = profile->tree.nodes.at[profile->samples.at[i]].stack;
        cells[cpu_cell] = cpu_of(profile, i);
        SM_TRY(sm_sink_event(sink, table, &event, cells));
    }
    return SM_OK;
}

sm_status sm_v8_profile_report(sm_v8_profile *profile, sm_sink *sink, sm_event thread, int64_t origin_us)
{
    metrics ids = {.cpu = SM_NO_METRIC};
    SM_TRY(sm_v8_tree_resolve(&profile->tree, sink));
    SM_TRY(order_samples(profile, sink));
    SM_TRY(sm_sink_metric(sink, SM_SLICE("samples"), SM_SLICE("count"), 0, &ids.samples));
    if (profile->times_us.count || !profile->samples.count)
        SM_TRY(sm_sink_metric(sink, SM_SLICE("cpu"), SM_SLICE("us"), SM_ROLE_CPU | SM_ROLE_TIME, &ids.cpu));
    SM_TRY(report_sums(profile, sink, ids, thread.labels));
    return sink->options->events ? report_events(profile, sink, ids, thread, origin_us) : SM_OK;
}
