/* From JSON events to V8's nodes and samples. Keys come in any order, so a node is defined when it closes. */
#include "read/formats/v8/fields.h"

void sm_v8_fields_fini(sm_v8_fields *fields)
{
    sm_v8_profile_fini(&fields->profile);
    SM_VEC_FINI(&fields->drafts);
    SM_VEC_FINI(&fields->children);
    SM_VEC_FINI(&fields->frame_by_function);
}

static sm_status fail_number(sm_sink *sink, const char *expected, sm_slice text)
{
    enum { SHOWN_BYTES = 40 };
    return sm_sink_fail(sink, SM_ERR_FORMAT, "expected %s, but found %.*s", expected,
                        SM_SLICE_ARGS(sm_slice_head(text, SHOWN_BYTES)));
}

static sm_status take_number(sm_sink *sink, const sm_json_event *event, int64_t *value)
{
    sm_decimal number;
    if (sm_json_decimal(event->token, 0, 0, &number))
        return fail_number(sink, "a number that fits in 64 bits", event->text);
    *value = number.digits;
    return SM_OK;
}

static sm_status take_id(sm_sink *sink, const sm_json_event *event, sm_json_integer *id)
{
    sm_decimal number;
    if (sm_json_decimal(event->token, 0, SM_MAX_PLACES, &number) || number.places)
        return fail_number(sink, "a whole number as a node's id", event->text);
    *id = (sm_json_integer){number.digits, sink->place};
    return SM_OK;
}

/* Other trace events keep anything under these keys, so a bad time fails only when it is used. */
static void take_time(sm_slice text, int64_t *time_us, int64_t *old_time_us)
{
    /* Some late writers of the old layout use microseconds; no clock has reached so many seconds. */
    const int64_t most_seconds = 4000000000;
    sm_decimal time;
    *time_us = sm_parse_decimal(text, 0, 0, &time) ? INT64_MAX : time.digits;
    *old_time_us = *time_us > most_seconds || sm_parse_decimal(text, 6, 0, &time) ? *time_us : time.digits;
}

static sm_status intern_frame(sm_v8_fields *fields, sm_profile *profile, sm_function function,
                              sm_frame_id *frame)
{
    sm_function_id id;
    if (!function.name.row)
        SM_TRY(sm_profile_string(profile, SM_SLICE("(anonymous)"), &function.name));
    SM_TRY(sm_profile_function(profile, &function, &id));
    SM_TRY(SM_VEC_COVER(&fields->frame_by_function, (size_t)id.row + 1));
    frame->row = fields->frame_by_function.at[id.row];
    if (!frame->row)
        SM_TRY(sm_profile_frame(profile, &(sm_frame){.function = id}, frame));
    fields->frame_by_function.at[id.row] = frame->row;
    return SM_OK;
}

static sm_status close_node(sm_v8_fields *fields, sm_sink *sink, bool is_nested)
{
    sm_v8_profile *profile = &fields->profile;
    sm_v8_draft *draft = &fields->drafts.at[--fields->drafts.count];
    sm_v8_node *node = &draft->node;
    if (!node->place && !is_nested)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "the node that ends here has no \"id\"");
    if (!node->place) {
        node->id = sm_v8_own_id(profile->nodes.count + 1, 0);
        node->place = sink->place;
    }
    sm_frame_id frame;
    SM_TRY(intern_frame(fields, sink->profile, draft->function, &frame));
    SM_TRY(sm_v8_define(profile, sink, node, frame));
    if (draft->parent.place)
        SM_TRY(sm_v8_link(profile, sink, draft->parent.value, node->id, draft->parent.place));
    for (size_t i = draft->first_child; i < fields->children.count; i++)
        SM_TRY(
            sm_v8_link(profile, sink, node->id, fields->children.at[i].value, fields->children.at[i].place));
    fields->children.count = draft->first_child;
    return fields->drafts.count ? SM_VEC_PUSH(&fields->children, (sm_json_integer){node->id, node->place})
                                : SM_OK;
}

sm_status sm_v8_fields_end(sm_v8_fields *fields, sm_sink *sink, sm_v8_profile *profile)
{
    bool is_old = fields->has_head && !fields->has_nodes;
    while (is_old && fields->drafts.count) {
        sm_function *function = &fields->drafts.at[fields->drafts.count - 1].function;
        if (!function->name.row && !function->line)
            SM_TRY(sm_profile_string(sink->profile, SM_SLICE("[unknown]"), &function->name));
        SM_TRY(close_node(fields, sink, true));
    }
    *profile = fields->profile;
    profile->may_have_gaps = sink->cut_reported;
    profile->start_us = is_old ? fields->old_start_us : profile->start_us;
    profile->end_us = is_old ? fields->old_end_us : profile->end_us;
    fields->profile = (sm_v8_profile){0};
    fields->has_nodes = fields->has_head = false;
    fields->old_start_us = fields->old_end_us = 0;
    return SM_OK;
}

static sm_status take_samples(sm_sink *sink, sm_v8_profile *profile, const sm_json_event *event)
{
    sm_json_integer one;
    bool is_batch = event->type == SM_JSON_INTEGERS;
    const sm_json_integer *ids = is_batch ? event->integers : &one;
    size_t count = is_batch ? event->integer_count : 1;
    if (!is_batch)
        SM_TRY(take_id(sink, event, &one));
    SM_TRY(SM_VEC_RESERVE(&profile->samples, profile->samples.count + count));
    uint32_t *numbers = profile->samples.at + profile->samples.count;
    for (size_t i = 0; i < count; i++) {
        if (SM_UNLIKELY(!(numbers[i] = sm_id_map_get(&profile->tree.rows, (uint64_t)ids[i].value))))
            SM_TRY(sm_v8_mention(profile, ids[i], &numbers[i]));
    }
    profile->samples.count += count;
    return SM_OK;
}

static sm_status take_times(sm_sink *sink, sm_i64_vec *times, const sm_json_event *event)
{
    size_t count = event->type == SM_JSON_INTEGERS ? event->integer_count : 1;
    SM_TRY(SM_VEC_RESERVE(times, times->count + count));
    int64_t *added = times->at + times->count;
    times->count += count;
    if (event->type != SM_JSON_INTEGERS)
        return take_number(sink, event, added);
    for (size_t i = 0; i < count; i++)
        added[i] = event->integers[i].value;
    return SM_OK;
}

static sm_status take_ticks(sm_v8_profile *profile, sm_sink *sink, const sm_json_event *end, sm_v8_node *node)
{
    const sm_json_token *line = sm_json_member(end, SM_V8_TICKS_LINE),
                        *count = sm_json_member(end, SM_V8_TICKS);
    sm_v8_ticks ticks = {line ? sm_v8_position(line->text, false) : 0,
                         count ? sm_v8_position(count->text, false) : 0};
    if (!sink->options->lines || !ticks.end)
        return SM_OK;
    if (!node->ticks_count++)
        node->first_ticks = (uint32_t)profile->ticks.count;
    else if (__builtin_add_overflow(ticks.end, profile->ticks.at[profile->ticks.count - 1].end, &ticks.end))
        return sm_sink_overflow(sink);
    return SM_VEC_PUSH(&profile->ticks, ticks);
}

static sm_status take_member(sm_v8_fields *fields, sm_sink *sink, const sm_json_event *event)
{
    sm_v8_draft *draft = &fields->drafts.at[fields->drafts.count - 1];
    sm_json_integer id;
    switch (event->node) {
    case SM_V8_ID:
        SM_TRY(take_id(sink, event, &id));
        draft->node.id = id.value;
        draft->node.place = id.place;
        return SM_OK;
    case SM_V8_PARENT_ID:
        return take_id(sink, event, &draft->parent);
    case SM_V8_CHILD_ID:
        SM_TRY(take_id(sink, event, &id));
        return SM_VEC_PUSH(&fields->children, id);
    case SM_V8_WEIGHT:
        return take_number(sink, event, &draft->node.weight);
    case SM_V8_CALL_FRAME:
        fields->is_in_call_frame = event->type != SM_JSON_END;
        return SM_OK;
    case SM_V8_NAME:
        return sm_profile_string(sink->profile, event->text, &draft->function.name);
    case SM_V8_URL:
        /* A node is usually in the same script as the one before. */
        if (!sm_slice_equal(event->text, sm_profile_text(sink->profile, fields->last_url)))
            SM_TRY(sm_profile_string(sink->profile, event->text, &fields->last_url));
        draft->function.file = fields->last_url;
        return SM_OK;
    case SM_V8_LINE:
    case SM_V8_COLUMN:
        /* Only a `callFrame` counts from 0. The layout before it counted from 1. */
        *(event->node == SM_V8_LINE ? &draft->function.line : &draft->function.column) =
            sm_v8_position(event->text, fields->is_in_call_frame);
        return SM_OK;
    case SM_V8_POSITIONS:
        sm_sink_source(sink)->detail |= SM_DETAIL_LINES;
        /* A node's entries must stand together, even if the key repeats. */
        draft->node.ticks_count = event->type == SM_JSON_END ? draft->node.ticks_count : 0;
        return SM_OK;
    case SM_V8_POSITION:
        return take_ticks(&fields->profile, sink, event, &draft->node);
    default:
        return SM_OK;
    }
}

sm_status sm_v8_fields_take(sm_v8_fields *fields, sm_sink *sink, const sm_json_event *event)
{
    sm_v8_profile *profile = &fields->profile;
    switch (event->node) {
    case SM_V8_START:
        take_time(event->text, &profile->start_us, &fields->old_start_us);
        return SM_OK;
    case SM_V8_END:
        take_time(event->text, &profile->end_us, &fields->old_end_us);
        return SM_OK;
    case SM_V8_NODES:
        fields->has_nodes = true;
        return SM_OK;
    case SM_V8_NODE:
    case SM_V8_HEAD:
        fields->has_head |= event->node == SM_V8_HEAD;
        return event->type == SM_JSON_END
                   ? close_node(fields, sink, event->node == SM_V8_HEAD)
                   : SM_VEC_PUSH(&fields->drafts, (sm_v8_draft){.first_child = fields->children.count});
    case SM_V8_SAMPLE:
        return take_samples(sink, profile, event);
    case SM_V8_TIMES:
        /* If there are both kinds, they say the same. */
        if (!(fields->skips_times = profile->times_us.count > 0))
            profile->has_timestamps = sm_slice_is(event->key, "timestamps");
        return SM_OK;
    case SM_V8_TIME:
        return fields->skips_times ? SM_OK : take_times(sink, &profile->times_us, event);
    case SM_V8_SAMPLE_LINE:
        return sink->options->lines ? SM_VEC_PUSH(&profile->lines, sm_v8_position(event->text, false))
                                    : SM_OK;
    default:
        return event->node >= SM_V8_ID ? take_member(fields, sink, event) : SM_OK;
    }
}
