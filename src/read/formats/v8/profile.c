/* Linking V8's nodes, putting its samples in time order, and adding them up. */
#include "read/formats/v8/profile.h"

#include <inttypes.h>

#include "read/sink_frames.h"

/* The difference of any two times within this bound fits in 64 bits as nanoseconds. */
#define MAX_TIME_US (INT64_MAX / 2000)

static const sm_damage_kind unknown_node = {
    "unknown_node", "this id belongs to no node of the profile; it is shown as [unknown]", false};
static const sm_damage_kind sample_times = {
    "sample_times", "the samples and their times differ in number; those without a time take none", false};

void sm_v8_profile_fini(sm_v8_profile *profile)
{
    sm_stack_table_fini(&profile->tree);
    SM_VEC_FINI(&profile->nodes);
    SM_VEC_FINI(&profile->ticks);
    SM_VEC_FINI(&profile->samples);
    SM_VEC_FINI(&profile->times_us);
    SM_VEC_FINI(&profile->lines);
    *profile = (sm_v8_profile){0};
}

sm_status sm_v8_mention(sm_v8_profile *profile, sm_json_integer id, uint32_t *number)
{
    sm_stack_node *link;
    SM_TRY(sm_stack_table_node(&profile->tree, (uint64_t)id.value, &link));
    *number = (uint32_t)(link - profile->tree.nodes.at) + 1;
    return *number > profile->nodes.count
               ? SM_VEC_PUSH(&profile->nodes, (sm_v8_node){.id = id.value, .place = id.place})
               : SM_OK;
}

static sm_status fail_node(sm_sink *sink, int64_t id, uint64_t place, const char *problem)
{
    sink->place = place;
    return sm_sink_fail(sink, SM_ERR_FORMAT, "node %" PRId64 " %s", id, problem);
}

sm_status sm_v8_define(sm_v8_profile *profile, sm_sink *sink, const sm_v8_node *node, sm_frame_id frame)
{
    uint32_t number;
    SM_TRY(sm_v8_mention(profile, (sm_json_integer){node->id, node->place}, &number));
    uint32_t *known = &profile->tree.nodes.at[number - 1].frame;
    if (*known)
        return *known == frame.row ? SM_OK : fail_node(sink, node->id, node->place, "is defined twice");
    *known = frame.row;
    profile->nodes.at[number - 1] = *node;
    return SM_OK;
}

sm_status sm_v8_link(sm_v8_profile *profile, sm_sink *sink, int64_t parent, int64_t child, uint64_t place)
{
    uint32_t number;
    SM_TRY(sm_v8_mention(profile, (sm_json_integer){parent, place}, &number));
    SM_TRY(sm_v8_mention(profile, (sm_json_integer){child, place}, &number));
    uint64_t *known = &profile->tree.nodes.at[number - 1].parent;
    if (*known != SM_NO_PARENT && *known != (uint64_t)parent)
        return fail_node(sink, child, place, "has two parents");
    *known = (uint64_t)parent;
    return SM_OK;
}

sm_status sm_v8_profile_append(sm_v8_profile *profile, sm_sink *sink, const sm_v8_profile *part)
{
    /* A trace's buffer can overflow and lose parts. */
    profile->may_have_gaps = true;
    for (size_t i = 0; i < part->nodes.count; i++) {
        sm_v8_node node = {.id = part->nodes.at[i].id, .place = part->nodes.at[i].place};
        const sm_stack_node *link = &part->tree.nodes.at[i];
        if (link->frame)
            SM_TRY(sm_v8_define(profile, sink, &node, (sm_frame_id){link->frame}));
        if (link->parent != SM_NO_PARENT) {
            const sm_v8_node *parent = &part->nodes.at[sm_id_map_get(&part->tree.rows, link->parent) - 1];
            SM_TRY(sm_v8_link(profile, sink, parent->id, node.id, parent->place));
        }
    }
    if (part->times_us.count != part->samples.count)
        SM_TRY(sm_sink_damage(sink, &sample_times));
    for (size_t i = 0; i < part->samples.count; i++) {
        const sm_v8_node *node = &part->nodes.at[part->samples.at[i] - 1];
        uint32_t number;
        SM_TRY(sm_v8_mention(profile, (sm_json_integer){node->id, node->place}, &number));
        SM_TRY(SM_VEC_PUSH(&profile->samples, number));
        SM_TRY(SM_VEC_PUSH(&profile->times_us, i < part->times_us.count ? part->times_us.at[i] : 0));
        if (sink->options->lines)
            SM_TRY(SM_VEC_PUSH(&profile->lines, i < part->lines.count ? part->lines.at[i] : 0));
    }
    profile->end_us = part->end_us ? part->end_us : profile->end_us;
    return SM_OK;
}

static sm_status fill_gap(const sm_v8_profile *profile, sm_sink *sink, const sm_v8_node *node,
                          sm_frame_id *frame)
{
    if (!profile->may_have_gaps)
        return fail_node(sink, node->id, node->place, "is mentioned here, but the profile has no such node");
    uint64_t place = sink->place;
    sink->place = node->place;
    /* A cut explains any gap, and is reported already. */
    SM_TRY(sink->cut_reported ? SM_OK : sm_sink_damage(sink, &unknown_node));
    sink->place = place;
    return sm_sink_frame(sink, &(sm_frame_text){0}, frame);
}

/* Turns a node's number into that of a sibling which stands for one of its lines. */
static sm_status move_to_line(sm_v8_profile *profile, sm_sink *sink, int64_t line, uint32_t *number)
{
    sm_stack_node link = profile->tree.nodes.at[*number - 1];
    if (line <= 0 || line > UINT32_MAX || !link.frame)
        return SM_OK;
    sm_json_integer id = {sm_v8_own_id(*number, (uint32_t)line), profile->nodes.at[*number - 1].place};
    SM_TRY(sm_v8_mention(profile, id, number));
    if (profile->tree.nodes.at[*number - 1].frame)
        return SM_OK;
    sm_frame frame = {.function = sink->profile->frames.at[link.frame].function, .line = (uint32_t)line};
    sm_frame_id at_line;
    SM_TRY(sm_profile_frame(sink->profile, &frame, &at_line));
    profile->tree.nodes.at[*number - 1] = (sm_stack_node){link.parent, .frame = at_line.row};
    return SM_OK;
}

/* The file says how many of a node's hits were on each line, but not which. Steps of a large prime visit
 * each hit once, and spread every line over the whole recording. */
static uint32_t next_line(const sm_v8_profile *profile, sm_v8_node *node)
{
    const sm_v8_ticks *ticks = &profile->ticks.at[node->first_ticks];
    uint32_t count = node->ticks_count, known = ticks[count - 1].end;
    uint64_t hit =
        node->ticks_used++ * UINT64_C(2654435761) % (uint64_t)sm_clamp(node->weight, known, INT64_MAX);
    for (; count > 1; count -= count / 2)
        ticks += ticks[count / 2 - 1].end <= hit ? count / 2 : 0;
    return hit < known ? ticks->line : 0;
}

static sm_status split_hits(sm_v8_profile *profile, sm_sink *sink, size_t position)
{
    sm_v8_node node = profile->nodes.at[position];
    for (uint32_t i = 0, start = 0; i < node.ticks_count && start < node.weight; i++) {
        sm_v8_ticks ticks = profile->ticks.at[node.first_ticks + i];
        int64_t hits = sm_clamp(ticks.end, start, node.weight) - start;
        uint32_t number = (uint32_t)position + 1;
        SM_TRY(move_to_line(profile, sink, ticks.line, &number));
        profile->nodes.at[position].weight -= hits;
        profile->nodes.at[number - 1].weight += hits;
        start = ticks.end;
    }
    return SM_OK;
}

static sm_status place_on_lines(sm_v8_profile *profile, sm_sink *sink)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        sm_v8_node *node = &profile->nodes.at[profile->samples.at[i] - 1];
        int64_t line = i < profile->lines.count ? profile->lines.at[i]
                       : node->ticks_count      ? next_line(profile, node)
                                                : 0;
        SM_TRY(move_to_line(profile, sink, line, &profile->samples.at[i]));
    }
    for (size_t i = 0; !profile->samples.count && i < profile->nodes.count; i++)
        SM_TRY(split_hits(profile, sink, i));
    return SM_OK;
}

static sm_status resolve_nodes(sm_v8_profile *profile, sm_sink *sink)
{
    for (size_t i = 0; i < profile->nodes.count; i++) {
        sm_stack_node *link = &profile->tree.nodes.at[i];
        sm_frame_id frame = {link->frame};
        if (!frame.row)
            SM_TRY(fill_gap(profile, sink, &profile->nodes.at[i], &frame));
        bool is_root = link->parent == SM_NO_PARENT &&
                       sm_slice_is(sm_profile_frame_name(sink->profile, frame), "(root)");
        link->frame = is_root ? 0 : frame.row;
    }
    if (profile->ticks.count || profile->lines.count)
        SM_TRY(place_on_lines(profile, sink));
    SM_TRY(SM_DICT_RESERVE(&sink->profile->stacks, sink->profile->stacks.count + profile->nodes.count));
    for (size_t i = 0; i < profile->nodes.count; i++) {
        sm_v8_node *node = &profile->nodes.at[i];
        sm_status status =
            sm_stack_table_resolve(&profile->tree, sink->profile, (uint64_t)node->id, &node->stack);
        if (status == SM_ERR_FORMAT)
            return fail_node(sink, node->id, node->place, "has ancestors that form a cycle");
        SM_TRY(status);
    }
    return SM_OK;
}

static bool make_times_absolute(sm_v8_profile *profile, bool *goes_back)
{
    int64_t *times = profile->times_us.at, before = profile->start_us;
    const bool are_deltas = !profile->has_timestamps;
    bool went_back = false;
    for (size_t i = 0, count = profile->times_us.count; i < count; i++) {
        int64_t time;
        if (__builtin_add_overflow(times[i], are_deltas ? before : 0, &time) ||
            sm_magnitude(time) > MAX_TIME_US)
            return false;
        went_back |= time < before;
        times[i] = before = time;
    }
    *goes_back = went_back;
    return sm_magnitude(profile->start_us) <= MAX_TIME_US && sm_magnitude(profile->end_us) <= MAX_TIME_US;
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

typedef struct timed_sample {
    int64_t time_us;
    size_t order;
    uint32_t node;
} timed_sample;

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

sm_status sm_v8_profile_resolve(sm_v8_profile *profile, sm_sink *sink)
{
    SM_TRY(resolve_nodes(profile, sink));
    sm_i64_vec *times = &profile->times_us;
    size_t count = profile->samples.count;
    bool goes_back;
    if (!make_times_absolute(profile, &goes_back))
        return sm_sink_fail(sink, SM_ERR_LIMIT, "the times of the samples are out of range");
    if (count && times->count == count + 1) {
        /* Some writers close the last sample with a time of its own. */
        profile->end_us = times->at[--times->count];
    } else if (times->count != count) {
        SM_TRY(times->count && !sink->cut_reported ? sm_sink_damage(sink, &sample_times) : SM_OK);
        times->count = times->count < count ? times->count : count;
        profile->end_us = 0;
    }
    return goes_back ? sort_samples(times->at, profile->samples.at, times->count) : SM_OK;
}

sm_status sm_v8_sample_type(sm_sink *sink, size_t count, bool has_slices, sm_sample_type **type)
{
    SM_TRY(sm_sink_type(sink, SM_TABLE_SAMPLES, type));
    SM_TRY(sm_sink_type_metric(sink, *type, SM_SLICE("samples"), SM_SLICE("count"), 0));
    if (count > 1)
        SM_TRY(sm_sink_type_metric(sink, *type, sm_slice_of(has_slices ? "sampled_wall" : "wall"),
                                   SM_SLICE("us"), has_slices ? 0 : SM_ROLE_TIME));
    return count > 2 ? sm_sink_type_metric(sink, *type, SM_SLICE("cpu"), SM_SLICE("us"), SM_ROLE_CPU) : SM_OK;
}

static inline int64_t wall_of(const sm_v8_profile *profile, size_t sample)
{
    const sm_i64_vec *times = &profile->times_us;
    if (sample + 1 < times->count)
        return times->at[sample + 1] - times->at[sample];
    bool has_end = sample < times->count && profile->end_us && profile->end_us > times->at[sample];
    return has_end ? profile->end_us - times->at[sample] : 0;
}

typedef struct sums {
    int64_t samples, wall_us;
} sums;

static sm_status report(const sm_v8_profile *profile, sm_sink *sink, const sm_sample_type *type,
                        sm_event event, size_t number, sums of)
{
    if (!number || !of.samples)
        return SM_OK;
    const sm_profile *ours = sink->profile;
    event.stack = profile->nodes.at[number - 1].stack;
    /* A thread that waits for work is sampled as "(idle)", which has no script. */
    const sm_function *leaf =
        &ours->functions.at[ours->frames.at[ours->stacks.at[event.stack.row].frame.row].function.row];
    bool is_idle = !leaf->file.row && sm_slice_is(sm_profile_text(ours, leaf->name), "(idle)");
    return sm_sink_sample(sink, type, &event, (int64_t[]){of.samples, of.wall_us, is_idle ? 0 : of.wall_us});
}

/* Where no rows are wanted, a node's samples are reported as one. See top-cpuprofile-long. */
static sm_status report_sums(const sm_v8_profile *profile, sm_sink *sink, const sm_sample_type *type,
                             sm_event thread)
{
    sums *by_node = SM_NEW_ARRAY(sums, profile->nodes.count + 1);
    if (!by_node)
        return SM_ERR_MEMORY;
    for (size_t i = 0; i < profile->samples.count; i++) {
        sums *node = &by_node[profile->samples.at[i]];
        node->wall_us += wall_of(profile, i);
        node->samples++;
    }
    sm_status status = SM_OK;
    for (size_t number = 1; !status && number <= profile->nodes.count; number++)
        status = report(profile, sink, type, thread, number, by_node[number]);
    free(by_node);
    return status;
}

sm_status sm_v8_report_samples(const sm_v8_profile *profile, sm_sink *sink, sm_event thread,
                               int64_t origin_us, bool has_slices)
{
    bool has_hits = false;
    for (size_t i = 0; !profile->samples.count && i < profile->nodes.count; i++)
        has_hits |= profile->nodes.at[i].weight != 0;
    bool has_times = profile->times_us.count || !(profile->samples.count || has_hits);
    sm_sample_type *type;
    SM_TRY(sm_v8_sample_type(sink, has_times ? 3 : 1, has_slices, &type));
    if (has_hits)
        return sm_v8_report_weights(profile, sink, type, thread);
    if (!sink->options->events)
        return report_sums(profile, sink, type, thread);
    for (size_t i = 0; i < profile->samples.count; i++) {
        thread.ts = i < profile->times_us.count ? (profile->times_us.at[i] - origin_us) * 1000 : SM_NULL;
        SM_TRY(report(profile, sink, type, thread, profile->samples.at[i], (sums){1, wall_of(profile, i)}));
    }
    return SM_OK;
}

sm_status sm_v8_report_weights(const sm_v8_profile *profile, sm_sink *sink, const sm_sample_type *type,
                               sm_event thread)
{
    for (size_t i = 0; i < profile->nodes.count; i++)
        SM_TRY(report(profile, sink, type, thread, i + 1, (sums){profile->nodes.at[i].weight, 0}));
    return SM_OK;
}
