/* From JSON events to V8's nodes and samples, and from those to stacks and sums. */
#include "read/formats/v8/profile.h"

#include <inttypes.h>

#include "read/common/stable_sort.h"

/* The difference of any two times within this bound fits in 64 bits as nanoseconds. */
#define MAX_TIME_US (INT64_MAX / 2000)

static const sm_damage_kind unknown_node = {
    "unknown_node", "this id belongs to no node of the profile; it is shown as [unknown]", false};
static const sm_damage_kind sample_times = {
    "sample_times", "the samples and their times differ in number; those without a time take none", false};

/* An entry of `positionTicks`. It has the node's hits from those of the entry before up to `end`. */
typedef struct sm_v8_ticks {
    uint32_t line, end;
} sm_v8_ticks;

/* Keys come in any order, so a node is defined when it closes. */
typedef struct sm_v8_draft {
    sm_v8_node node;        /* it has no id while its place is 0 */
    sm_json_integer parent; /* the same */
    sm_function function;
    size_t first_child;
} sm_v8_draft;

void sm_v8_profile_fini(sm_v8_profile *profile)
{
    sm_stack_table_fini(&profile->tree);
    SM_VEC_FINI(&profile->nodes);
    SM_VEC_FINI(&profile->ticks);
    SM_VEC_FINI(&profile->samples);
    SM_VEC_FINI(&profile->lines);
    SM_VEC_FINI(&profile->drafts);
    SM_VEC_FINI(&profile->children);
    *profile = (sm_v8_profile){0};
}

/* An id that no file uses, for a node without one (line 0) or for a line of a node. */
static int64_t own_id(size_t number, uint32_t line)
{
    return INT64_MIN + (int64_t)(number << 32 | line);
}

sm_status sm_v8_mention(sm_v8_profile *profile, int64_t id, uint64_t place, uint32_t *number)
{
    if ((*number = sm_id_map_get(&profile->tree.rows, (uint64_t)id)))
        return SM_OK;
    SM_TRY(sm_stack_table_node(&profile->tree, (uint64_t)id, &(sm_stack_node *){NULL}));
    *number = (uint32_t)profile->tree.nodes.count;
    return SM_VEC_PUSH(&profile->nodes, (sm_v8_node){id, .place = place});
}

static sm_status fail_node(sm_sink *sink, int64_t id, uint64_t place, const char *problem)
{
    sink->place = place;
    return sm_sink_fail(sink, SM_ERR_FORMAT, "node %" PRId64 " %s", id, problem);
}

sm_status sm_v8_define(sm_v8_profile *profile, sm_sink *sink, const sm_v8_node *node, sm_frame_id frame)
{
    uint32_t number;
    SM_TRY(sm_v8_mention(profile, node->id, node->place, &number));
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
    SM_TRY(sm_v8_mention(profile, parent, place, &number));
    SM_TRY(sm_v8_mention(profile, child, place, &number));
    uint64_t *known = &profile->tree.nodes.at[number - 1].parent;
    if (*known != SM_NO_PARENT && *known != (uint64_t)parent)
        return fail_node(sink, child, place, "has two parents");
    *known = (uint64_t)parent;
    return SM_OK;
}

uint32_t sm_v8_position(sm_slice text, bool counts_from_0)
{
    uint64_t value;
    return sm_parse_u64(text, &value) && value < UINT32_MAX ? (uint32_t)value + counts_from_0 : 0;
}

/* Any number but an id is rounded. */
static sm_status take_number(sm_sink *sink, const sm_json_event *event, int64_t *value)
{
    bool is_id = event->node != SM_V8_WEIGHT && event->node != SM_V8_TIME;
    sm_decimal number;
    if (sm_json_decimal(event->token, 0, is_id ? SM_MAX_PLACES : 0, &number) || number.places)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected a %s, but found %.*s",
                            is_id ? "whole number as a node's id" : "number that fits in 64 bits",
                            SM_SLICE_ARGS(sm_slice_head(event->text, 40)));
    *value = number.digits;
    return SM_OK;
}

/* Other trace events keep anything under these keys, so a bad time fails only when it is used. */
static sm_status take_time(sm_slice text, int64_t *time_us, int64_t *old_time_us)
{
    /* Some late writers of the old layout use microseconds; no clock has reached so many seconds. */
    const int64_t most_seconds = 4000000000;
    sm_decimal time;
    *time_us = sm_parse_decimal(text, 0, 0, &time) ? INT64_MAX : time.digits;
    *old_time_us = *time_us > most_seconds || sm_parse_decimal(text, 6, 0, &time) ? *time_us : time.digits;
    return SM_OK;
}

/* Hot. Takes the nodes or the times of the next samples, and counts them in `*taken`. */
static sm_status take_samples(sm_v8_profile *profile, sm_sink *sink, const sm_json_event *event,
                              size_t *taken)
{
    sm_json_integer one = {.place = sink->place};
    bool is_batch = event->type == SM_JSON_INTEGERS;
    const sm_json_integer *numbers = is_batch ? event->integers : &one;
    size_t count = is_batch ? event->integer_count : 1;
    SM_TRY(is_batch ? SM_OK : take_number(sink, event, &one.value));
    SM_TRY(SM_VEC_RESERVE(&profile->samples, *taken + count));
    sm_v8_sample *samples = profile->samples.at + *taken;
    *taken += count;
    for (size_t i = 0; event->node == SM_V8_TIME && i < count; i++)
        samples[i].time_us = numbers[i].value;
    for (size_t i = 0; event->node == SM_V8_SAMPLE && i < count; i++) {
        uint32_t node = sm_id_map_get(&profile->tree.rows, (uint64_t)numbers[i].value);
        SM_TRY(SM_UNLIKELY(!node) ? sm_v8_mention(profile, numbers[i].value, numbers[i].place, &node)
                                  : SM_OK);
        samples[i].node = node;
    }
    return SM_OK;
}

static sm_status take_ticks(sm_v8_profile *profile, sm_sink *sink, const sm_json_event *end, sm_v8_node *node)
{
    const sm_json_token *line = sm_json_member(end, SM_V8_TICKS_LINE),
                        *count = sm_json_member(end, SM_V8_TICKS);
    sm_v8_ticks ticks = {line ? sm_v8_position(line->text, false) : 0,
                         count ? sm_v8_position(count->text, false) : 0};
    if (!ticks.end)
        return SM_OK;
    if (!node->ticks_count++)
        node->first_ticks = (uint32_t)profile->ticks.count;
    else if (__builtin_add_overflow(ticks.end, profile->ticks.at[profile->ticks.count - 1].end, &ticks.end))
        return sm_sink_overflow(sink);
    return SM_VEC_PUSH(&profile->ticks, ticks);
}

static sm_status close_node(sm_v8_profile *profile, sm_sink *sink)
{
    sm_v8_draft *draft = &profile->drafts.at[--profile->drafts.count];
    sm_v8_node *node = &draft->node;
    if (!node->place && !profile->has_head)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "the node that ends here has no \"id\"");
    if (!node->place) {
        node->id = own_id(profile->nodes.count + 1, 0);
        node->place = sink->place;
    }
    sm_frame_id frame;
    if (!draft->function.name.row)
        SM_TRY(sm_profile_string(sink->profile, SM_SLICE("(anonymous)"), &draft->function.name));
    SM_TRY(sm_sink_frame_in(sink, draft->function, (sm_frame){0}, &frame));
    SM_TRY(sm_v8_define(profile, sink, node, frame));
    if (draft->parent.place)
        SM_TRY(sm_v8_link(profile, sink, draft->parent.value, node->id, draft->parent.place));
    const sm_json_integer *children = profile->children.at;
    for (size_t i = draft->first_child; i < profile->children.count; i++)
        SM_TRY(sm_v8_link(profile, sink, node->id, children[i].value, children[i].place));
    profile->children.count = draft->first_child;
    return profile->drafts.count ? SM_VEC_PUSH(&profile->children, (sm_json_integer){node->id, node->place})
                                 : SM_OK;
}

static sm_status take_member(sm_v8_profile *profile, sm_json_sink *json, const sm_json_event *event)
{
    sm_sink *sink = json->sink;
    sm_v8_draft *draft = &profile->drafts.at[profile->drafts.count - 1];
    switch (event->node) {
    case SM_V8_ID:
        draft->node.place = sink->place;
        return take_number(sink, event, &draft->node.id);
    case SM_V8_PARENT_ID:
        draft->parent.place = sink->place;
        return take_number(sink, event, &draft->parent.value);
    case SM_V8_CHILD_ID:
        SM_TRY(SM_VEC_PUSH(&profile->children, (sm_json_integer){.place = sink->place}));
        return take_number(sink, event, &profile->children.at[profile->children.count - 1].value);
    case SM_V8_WEIGHT:
        return take_number(sink, event, &draft->node.weight);
    case SM_V8_CALL_FRAME:
        profile->is_in_call_frame = event->type != SM_JSON_END;
        return SM_OK;
    case SM_V8_NAME:
        return sm_profile_string(sink->profile, event->text, &draft->function.name);
    case SM_V8_URL:
        /* A node is usually in the same script as the one before. */
        if (!sm_slice_equal(event->text, sm_profile_text(sink->profile, profile->last_url)))
            SM_TRY(sm_profile_string(sink->profile, event->text, &profile->last_url));
        draft->function.file = profile->last_url;
        return SM_OK;
    case SM_V8_LINE:
    case SM_V8_COLUMN:
        /* Only a `callFrame` counts from 0. The layout before it counted from 1. */
        *(event->node == SM_V8_LINE ? &draft->function.line : &draft->function.column) =
            sm_v8_position(event->text, profile->is_in_call_frame);
        return SM_OK;
    case SM_V8_POSITIONS:
        sm_sink_source(sink)->detail |= SM_DETAIL_LINES;
        /* A node's entries must stand together, even if the key repeats. */
        draft->node.ticks_count = event->type == SM_JSON_END ? draft->node.ticks_count : 0;
        if (!sink->options->lines)
            sm_json_parser_skip(&json->parser);
        return SM_OK;
    default:
        return event->node == SM_V8_POSITION ? take_ticks(profile, sink, event, &draft->node) : SM_OK;
    }
}

sm_status sm_v8_take(sm_v8_profile *profile, sm_json_sink *json, const sm_json_event *event)
{
    sm_sink *sink = json->sink;
    switch (event->node) {
    case SM_V8_START:
        return take_time(event->text, &profile->start_us, &profile->old_start_us);
    case SM_V8_END:
        return take_time(event->text, &profile->end_us, &profile->old_end_us);
    case SM_V8_NODES:
        profile->has_nodes = true;
        return SM_OK;
    case SM_V8_NODE:
        profile->has_head |= sm_slice_is(event->key, "head");
        return event->type == SM_JSON_END
                   ? close_node(profile, sink)
                   : SM_VEC_PUSH(&profile->drafts, (sm_v8_draft){.first_child = profile->children.count});
    case SM_V8_SAMPLE:
        return take_samples(profile, sink, event, &profile->samples.count);
    case SM_V8_TIMES:
        /* If there are both kinds, they say the same. */
        if (!(profile->skips_times = profile->time_count > 0))
            profile->has_timestamps = sm_slice_is(event->key, "timestamps");
        return SM_OK;
    case SM_V8_TIME:
        return profile->skips_times ? SM_OK : take_samples(profile, sink, event, &profile->time_count);
    case SM_V8_SAMPLE_LINE:
        return sink->options->lines ? SM_VEC_PUSH(&profile->lines, sm_v8_position(event->text, false))
                                    : SM_OK;
    default:
        return event->node >= SM_V8_ID ? take_member(profile, json, event) : SM_OK;
    }
}

sm_status sm_v8_append(sm_v8_profile *profile, sm_sink *sink, const sm_v8_profile *part)
{
    for (size_t i = 0; i < part->nodes.count; i++) {
        sm_v8_node node = {part->nodes.at[i].id, .place = part->nodes.at[i].place};
        const sm_stack_node *link = &part->tree.nodes.at[i];
        if (link->frame)
            SM_TRY(sm_v8_define(profile, sink, &node, (sm_frame_id){link->frame}));
        if (link->parent != SM_NO_PARENT) {
            const sm_v8_node *parent = &part->nodes.at[sm_id_map_get(&part->tree.rows, link->parent) - 1];
            SM_TRY(sm_v8_link(profile, sink, parent->id, node.id, parent->place));
        }
    }
    SM_TRY(part->time_count != part->samples.count ? sm_sink_damage(sink, &sample_times) : SM_OK);
    for (size_t i = 0; i < part->samples.count; i++) {
        const sm_v8_node *node = &part->nodes.at[part->samples.at[i].node - 1];
        uint32_t number;
        SM_TRY(sm_v8_mention(profile, node->id, node->place, &number));
        int64_t time_us = i < part->time_count ? part->samples.at[i].time_us : 0;
        SM_TRY(SM_VEC_PUSH(&profile->samples, (sm_v8_sample){time_us, number}));
        if (sink->options->lines)
            SM_TRY(SM_VEC_PUSH(&profile->lines, i < part->lines.count ? part->lines.at[i] : 0));
    }
    profile->time_count = profile->samples.count;
    profile->end_us = part->end_us ? part->end_us : profile->end_us;
    return SM_OK;
}

/* Turns a node's number into that of a sibling which stands for one of its lines. */
static sm_status move_to_line(sm_v8_profile *profile, sm_sink *sink, uint32_t line, uint32_t *number)
{
    sm_stack_node link = profile->tree.nodes.at[*number - 1];
    if (!line || !link.frame)
        return SM_OK;
    SM_TRY(sm_v8_mention(profile, own_id(*number, line), profile->nodes.at[*number - 1].place, number));
    if (profile->tree.nodes.at[*number - 1].frame)
        return SM_OK;
    sm_frame frame = {.function = sink->profile->frames.at[link.frame].function, .line = line};
    sm_frame_id at_line;
    SM_TRY(sm_profile_frame(sink->profile, &frame, &at_line));
    profile->tree.nodes.at[*number - 1] = (sm_stack_node){link.parent, .frame = at_line.row};
    return SM_OK;
}

/* The file says how many of a node's hits were on each line, but not which. Steps of a large prime visit
 * each hit once, and spread every line over the whole recording. */
static uint32_t next_line(const sm_v8_profile *profile, sm_v8_node *node)
{
    if (!node->ticks_count)
        return 0;
    const sm_v8_ticks *ticks = &profile->ticks.at[node->first_ticks];
    uint32_t count = node->ticks_count, known = ticks[count - 1].end;
    uint64_t hit =
        node->ticks_used++ * UINT64_C(2654435761) % (uint64_t)sm_clamp(node->weight, known, INT64_MAX);
    for (; count > 1; count -= count / 2)
        ticks += ticks[count / 2 - 1].end <= hit ? count / 2 : 0;
    return hit < known ? ticks->line : 0;
}

/* Moves the samples to their lines, or if there are none, the hits. */
static sm_status place_on_lines(sm_v8_profile *profile, sm_sink *sink)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        uint32_t number = profile->samples.at[i].node;
        uint32_t line = i < profile->lines.count ? profile->lines.at[i]
                                                 : next_line(profile, &profile->nodes.at[number - 1]);
        SM_TRY(move_to_line(profile, sink, line, &number));
        profile->samples.at[i].node = number;
    }
    for (uint32_t position = 0; !profile->samples.count && position < profile->nodes.count; position++) {
        sm_v8_node node = profile->nodes.at[position];
        for (uint32_t i = 0, start = 0; i < node.ticks_count && start < node.weight; i++) {
            sm_v8_ticks ticks = profile->ticks.at[node.first_ticks + i];
            int64_t hits = sm_clamp(ticks.end, start, node.weight) - start;
            uint32_t number = position + 1;
            SM_TRY(move_to_line(profile, sink, ticks.line, &number));
            profile->nodes.at[position].weight -= hits;
            profile->nodes.at[number - 1].weight += hits;
            start = ticks.end;
        }
    }
    return SM_OK;
}

static sm_status resolve_nodes(sm_v8_profile *profile, sm_sink *sink, bool may_have_gaps)
{
    uint64_t end = sink->place;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        sm_stack_node *link = &profile->tree.nodes.at[i];
        sm_frame_id frame = {link->frame};
        if (!frame.row) {
            sink->place = profile->nodes.at[i].place;
            if (!may_have_gaps)
                return fail_node(sink, profile->nodes.at[i].id, sink->place,
                                 "is mentioned here, but the profile has no such node");
            /* A cut explains any gap, and is reported already. */
            SM_TRY(sink->cut_reported ? SM_OK : sm_sink_damage(sink, &unknown_node));
            SM_TRY(sm_sink_frame(sink, &(sm_frame_text){0}, &frame));
        }
        bool is_root = link->parent == SM_NO_PARENT &&
                       sm_slice_is(sm_profile_frame_name(sink->profile, frame), "(root)");
        link->frame = is_root ? 0 : frame.row;
    }
    sink->place = end;
    SM_TRY(profile->ticks.count || profile->lines.count ? place_on_lines(profile, sink) : SM_OK);
    SM_TRY(SM_DICT_RESERVE(&sink->profile->stacks, sink->profile->stacks.count + profile->nodes.count));
    for (size_t i = 0; i < profile->nodes.count; i++) {
        sm_v8_node *node = &profile->nodes.at[i];
        node->weight = profile->samples.count ? 0 : node->weight;
        sm_status status =
            sm_stack_table_resolve(&profile->tree, sink->profile, (uint64_t)node->id, &node->stack);
        if (status == SM_ERR_FORMAT)
            return fail_node(sink, node->id, node->place, "has ancestors that form a cycle");
        SM_TRY(status);
    }
    return SM_OK;
}

static bool is_earlier(const void *a, const void *b)
{
    return ((const sm_v8_sample *)a)->time_us < ((const sm_v8_sample *)b)->time_us;
}

/* Makes the times absolute, and puts the first `count` samples in order. */
static sm_status resolve_times(sm_v8_profile *profile, sm_sink *sink, size_t count)
{
    sm_v8_sample *samples = profile->samples.at;
    const bool are_deltas = !profile->has_timestamps;
    int64_t before = profile->start_us, time_us;
    bool fits = sm_magnitude(before) <= MAX_TIME_US && sm_magnitude(profile->end_us) <= MAX_TIME_US;
    bool goes_back = false;
    for (size_t i = 0, all = profile->time_count; fits && i < all; i++) {
        fits = !__builtin_add_overflow(samples[i].time_us, are_deltas ? before : 0, &time_us) &&
               sm_magnitude(time_us) <= MAX_TIME_US;
        goes_back |= time_us < before;
        samples[i].time_us = before = time_us;
    }
    if (!fits)
        return sm_sink_fail(sink, SM_ERR_LIMIT, "the times of the samples are out of range");
    return goes_back ? sm_stable_sort(samples, count, sizeof *samples, is_earlier) : SM_OK;
}

sm_status sm_v8_resolve(sm_v8_profile *profile, sm_sink *sink, bool may_have_gaps)
{
    if (profile->has_head && !profile->has_nodes) {
        profile->start_us = profile->old_start_us;
        profile->end_us = profile->old_end_us;
        /* After a cut, nested nodes that are still open are defined with what is known of them. */
        while (profile->drafts.count) {
            sm_function *function = &profile->drafts.at[profile->drafts.count - 1].function;
            if (!function->name.row && !function->line)
                SM_TRY(sm_profile_string(sink->profile, SM_SLICE("[unknown]"), &function->name));
            SM_TRY(close_node(profile, sink));
        }
    }
    SM_TRY(resolve_nodes(profile, sink, may_have_gaps));
    size_t count = profile->samples.count, timed = profile->time_count < count ? profile->time_count : count;
    SM_TRY(resolve_times(profile, sink, timed));
    if (count && profile->time_count == count + 1) {
        /* Some writers close the last sample with a time of its own. */
        profile->end_us = profile->samples.at[count].time_us;
    } else if (profile->time_count != count) {
        SM_TRY(profile->time_count && !sink->cut_reported ? sm_sink_damage(sink, &sample_times) : SM_OK);
        profile->end_us = 0;
    }
    profile->time_count = timed;
    return SM_OK;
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

static sm_status report(sm_sink *sink, const sm_sample_type *type, sm_event event, const sm_v8_node *node)
{
    const sm_profile *ours = sink->profile;
    event.stack = node->stack;
    /* A thread that waits for work is sampled as "(idle)", which has no script. */
    const sm_function *leaf =
        &ours->functions.at[ours->frames.at[ours->stacks.at[event.stack.row].frame.row].function.row];
    bool is_idle = !leaf->file.row && sm_slice_is(sm_profile_text(ours, leaf->name), "(idle)");
    return sm_sink_sample(sink, type, &event,
                          (int64_t[]){node->weight, node->wall_us, is_idle ? 0 : node->wall_us});
}

sm_status sm_v8_report_samples(sm_v8_profile *profile, sm_sink *sink, sm_event thread, int64_t origin_us,
                               bool has_slices)
{
    const size_t count = profile->samples.count, timed = profile->time_count;
    sm_v8_node *nodes = profile->nodes.at;
    bool has_hits = false, wants_rows = sink->options->events;
    for (size_t i = 0; !count && i < profile->nodes.count; i++)
        has_hits |= nodes[i].weight != 0;
    sm_sample_type *type;
    SM_TRY(sm_v8_sample_type(sink, timed || !(count || has_hits) ? 3 : 1, has_slices, &type));
    /* Where no rows are wanted, a node's samples are reported as one. See top-cpuprofile-long. */
    for (size_t i = 0; i < count; i++) {
        const sm_v8_sample *sample = &profile->samples.at[i];
        if (!sample->node)
            continue;
        sm_v8_node *node = &nodes[sample->node - 1];
        if (i + 1 < timed)
            node->wall_us += sample[1].time_us - sample->time_us;
        else if (profile->end_us && profile->end_us > sample->time_us)
            node->wall_us += profile->end_us - sample->time_us;
        node->weight++;
        if (SM_UNLIKELY(wants_rows)) {
            thread.ts = i < timed ? (sample->time_us - origin_us) * 1000 : SM_NULL;
            SM_TRY(report(sink, type, thread, node));
            node->weight = node->wall_us = 0;
        }
    }
    return sm_v8_report_weights(profile, sink, type, thread);
}

sm_status sm_v8_report_weights(const sm_v8_profile *profile, sm_sink *sink, const sm_sample_type *type,
                               sm_event thread)
{
    for (size_t i = 0; i < profile->nodes.count; i++)
        SM_TRY(profile->nodes.at[i].weight ? report(sink, type, thread, &profile->nodes.at[i]) : SM_OK);
    return SM_OK;
}
