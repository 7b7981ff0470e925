/* From JSON events to V8's nodes and samples. Keys come in any order, so a node is defined when it closes. */
#include "read/formats/v8/fields.h"

enum { SHOWN_BYTES = 40 };

void sm_v8_fields_fini(sm_v8_fields *fields)
{
    SM_VEC_FINI(&fields->drafts);
    SM_VEC_FINI(&fields->children);
    SM_VEC_FINI(&fields->frame_by_function);
}

static sm_status fail_number(sm_sink *sink, const char *expected, sm_slice text)
{
    return sm_sink_fail(sink, SM_ERR_FORMAT, "expected %s, but found %.*s", expected,
                        SM_SLICE_ARGS(sm_slice_head(text, SHOWN_BYTES)));
}

sm_status sm_v8_number(sm_sink *sink, const sm_json_event *event, int shift, int64_t *value)
{
    sm_decimal number;
    if (sm_parse_decimal(event->text, shift, 0, &number))
        return fail_number(sink, "a number that fits in 64 bits", event->text);
    *value = number.digits;
    return SM_OK;
}

static sm_status take_id(sm_sink *sink, const sm_json_event *event, sm_json_integer *id)
{
    sm_decimal number;
    if (sm_parse_decimal(event->text, 0, SM_MAX_PLACES, &number) || number.places)
        return fail_number(sink, "a whole number as a node's id", event->text);
    *id = (sm_json_integer){number.digits, sink->place};
    return SM_OK;
}

/* V8 counts from 0 and writes -1 for unknown. */
static uint32_t position(sm_slice text)
{
    uint64_t value;
    return sm_parse_u64(text, &value) && value < UINT32_MAX ? (uint32_t)value + 1 : 0;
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

static sm_status close_node(sm_v8_fields *fields, sm_sink *sink, sm_v8_tree *tree)
{
    const sm_v8_draft *draft = &fields->drafts.at[--fields->drafts.count];
    if (!draft->id.place)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "the node that ends here has no \"id\"");
    sm_frame_id frame;
    uint32_t row, other;
    SM_TRY(intern_frame(fields, sink->profile, draft->function, &frame));
    SM_TRY(sm_v8_tree_row(tree, draft->id.value, draft->id.place, &row));
    SM_TRY(sm_v8_tree_define(tree, sink, row, frame, draft->weight, draft->id.place));
    if (draft->parent.place) {
        SM_TRY(sm_v8_tree_row(tree, draft->parent.value, draft->parent.place, &other));
        SM_TRY(sm_v8_tree_link(tree, sink, other, row, draft->parent.place));
    }
    for (size_t i = 0; i < fields->children.count; i++) {
        sm_json_integer child = fields->children.at[i];
        SM_TRY(sm_v8_tree_row(tree, child.value, child.place, &other));
        SM_TRY(sm_v8_tree_link(tree, sink, row, other, child.place));
    }
    fields->children.count = 0;
    return SM_OK;
}

static sm_status open_nested(sm_v8_fields *fields, sm_v8_tree *tree)
{
    size_t depth = fields->drafts.count;
    sm_v8_draft draft = {0};
    sm_v8_node node = {.parent = depth ? fields->drafts.at[depth - 1].row : SM_V8_NO_NODE};
    SM_TRY(sm_v8_tree_add(tree, node, &draft.row));
    return SM_VEC_PUSH(&fields->drafts, draft);
}

static sm_status close_nested(sm_v8_fields *fields, sm_sink *sink, sm_v8_tree *tree)
{
    const sm_v8_draft *draft = &fields->drafts.at[--fields->drafts.count];
    sm_frame_id frame;
    SM_TRY(intern_frame(fields, sink->profile, draft->function, &frame));
    SM_TRY(sm_v8_tree_define(tree, sink, draft->row, frame, draft->weight, sink->place));
    if (!draft->id.place)
        return SM_OK;
    /* Samples may have given the id a row already, so it leads to a child that adds no frame. */
    uint32_t alias;
    SM_TRY(sm_v8_tree_row(tree, draft->id.value, draft->id.place, &alias));
    SM_TRY(sm_v8_tree_define(tree, sink, alias, (sm_frame_id){0}, 0, draft->id.place));
    return sm_v8_tree_link(tree, sink, draft->row, alias, draft->id.place);
}

sm_status sm_v8_fields_abandon(sm_v8_fields *fields, sm_sink *sink, sm_v8_tree *tree)
{
    tree->may_have_gaps = true;
    while (fields->drafts.count) {
        const sm_v8_draft *draft = &fields->drafts.at[fields->drafts.count - 1];
        if (draft->row != SM_V8_NO_NODE && (draft->function.name.row || draft->function.line))
            SM_TRY(close_nested(fields, sink, tree));
        else
            fields->drafts.count--;
    }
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
    uint32_t *rows = profile->samples.at + profile->samples.count;
    for (size_t i = 0; i < count; i++)
        SM_TRY(sm_v8_tree_row(&profile->tree, ids[i].value, ids[i].place, &rows[i]));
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
        return sm_v8_number(sink, event, 0, added);
    for (size_t i = 0; i < count; i++)
        added[i] = event->integers[i].value;
    return SM_OK;
}

static sm_status take_member(sm_v8_fields *fields, sm_sink *sink, const sm_json_event *event)
{
    sm_v8_draft *draft = &fields->drafts.at[fields->drafts.count - 1];
    sm_json_integer child;
    switch (event->node) {
    case SM_V8_ID:
        return take_id(sink, event, &draft->id);
    case SM_V8_PARENT_ID:
        return take_id(sink, event, &draft->parent);
    case SM_V8_CHILD_ID:
        SM_TRY(take_id(sink, event, &child));
        return SM_VEC_PUSH(&fields->children, child);
    case SM_V8_WEIGHT:
        return sm_v8_number(sink, event, 0, &draft->weight);
    case SM_V8_NAME:
        return sm_profile_string(sink->profile, event->text, &draft->function.name);
    case SM_V8_URL:
        /* A node is usually in the same script as the one before. */
        if (!sm_slice_equal(event->text, sm_profile_text(sink->profile, fields->last_url)))
            SM_TRY(sm_profile_string(sink->profile, event->text, &fields->last_url));
        draft->function.file = fields->last_url;
        return SM_OK;
    case SM_V8_LINE:
        draft->function.line = position(event->text);
        return SM_OK;
    case SM_V8_COLUMN:
        draft->function.column = position(event->text);
        return SM_OK;
    default:
        return SM_OK;
    }
}

sm_status sm_v8_fields_take(sm_v8_fields *fields, sm_sink *sink, sm_v8_profile *profile,
                            const sm_json_event *event)
{
    bool is_end = event->type == SM_JSON_END;
    switch (event->node) {
    case SM_V8_NODE:
        return is_end ? close_node(fields, sink, &profile->tree)
                      : SM_VEC_PUSH(&fields->drafts, (sm_v8_draft){.row = SM_V8_NO_NODE});
    case SM_V8_HEAD:
        return is_end ? close_nested(fields, sink, &profile->tree) : open_nested(fields, &profile->tree);
    case SM_V8_SAMPLE:
        return take_samples(sink, profile, event);
    case SM_V8_TIME:
        return take_times(sink, &profile->times_us, event);
    default:
        return fields->drafts.count ? take_member(fields, sink, event) : SM_OK;
    }
}
