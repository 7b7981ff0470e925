/* Finding and printing fields. */
#include "filter/field.h"

#include "base/text.h"
#include "model/labels.h"

enum { MAX_LISTED_LABELS = 12 };

bool sm_field_find(const sm_profile *profile, const sm_events *table, sm_slice name, sm_field *field)
{
    *field = (sm_field){.column = sm_profile_find_column(profile, table, name)};
    if (field->column != SM_NO_COLUMN)
        return true;
    if (sm_slice_is(name, "leaf")) {
        *field = (sm_field){SM_EVENT_STACK, .part = SM_LEAF_OF_STACK};
        return true;
    }
    sm_slice_skip(&name, "label.");
    *field = (sm_field){SM_EVENT_LABELS, SM_ONE_LABEL, name};
    return sm_labels_require(profile, name, &(sm_error){0}) == SM_OK;
}

void sm_field_explain(const sm_profile *profile, const sm_events *table, sm_slice name, sm_error *error)
{
    sm_suggestion suggestion = {.typed = name};
    sm_error offer;
    sm_error_set(&offer, "\nColumns of %s: leaf", sm_profile_text(profile, table->name).at);
    for (size_t i = 0; i < table->columns.count; i++) {
        sm_slice other = sm_profile_text(profile, table->columns.at[i].name);
        sm_suggestion_offer(&suggestion, other);
        if (!table->columns.at[i].is_hidden)
            sm_error_append(&offer, ", %s", other.at);
    }
    uint32_t keys[MAX_LISTED_LABELS], count = 0;
    for (uint32_t row = 1; row < profile->labels.count && count < MAX_LISTED_LABELS; row++) {
        sm_string_id key = profile->labels.at[row].key;
        uint32_t i = 0;
        while (i < count && keys[i] != key.row)
            i++;
        if (i < count)
            continue;
        sm_error_append(&offer, "%s%s", count ? ", " : "\nLabels: ", sm_profile_text(profile, key).at);
        sm_suggestion_offer(&suggestion, sm_profile_text(profile, key));
        keys[count++] = key.row;
    }
    if (name.size)
        sm_suggestion_explain(&suggestion, error);
    sm_error_append(error, "%s", offer.message);
}

/* A stack is walked from its leaf, so the text is filled in from its end. */
void sm_stack_print(sm_buffer *text, const sm_profile *profile, sm_stack_id stack)
{
    size_t size = 0;
    for (uint32_t row = stack.row; row; row = profile->stacks.at[row].parent.row)
        size += sm_profile_frame_name(profile, profile->stacks.at[row].frame).size + (row != stack.row);
    if (!sm_buffer_room(text, size))
        return;
    text->count += size;
    char *end = text->at + text->count;
    for (uint32_t row = stack.row; row; row = profile->stacks.at[row].parent.row) {
        sm_slice name = sm_profile_frame_name(profile, profile->stacks.at[row].frame);
        if (row != stack.row)
            *--end = ';';
        end = memcpy(end - name.size, name.at, name.size);
        for (char *at = end; (at = memchr(at, ';', name.size - (size_t)(at - end)));)
            *at = ':';
    }
}

static void print_labels(sm_buffer *text, const sm_profile *profile, uint32_t labels)
{
    for (uint32_t row = labels; row; row = profile->labels.at[row].rest.row) {
        sm_buffer_printf(text, "%s%s=", row == labels ? "" : " ",
                         sm_profile_text(profile, profile->labels.at[row].key).at);
        sm_label_print(text, profile, &profile->labels.at[row]);
    }
}

bool sm_field_print(sm_buffer *text, const sm_profile *profile, const sm_event_column *column,
                    const sm_field *field, int64_t cell)
{
    uint32_t id = (uint32_t)cell;
    if (cell == SM_NULL)
        return false;
    if (field->part == SM_ONE_LABEL) {
        const sm_label *label = sm_profile_find_label(profile, (sm_labels_id){id}, field->key);
        sm_label_print(text, profile, label);
        return label != NULL;
    }
    if (field->part == SM_LEAF_OF_STACK) {
        sm_buffer_add(text, sm_profile_frame_name(profile, profile->stacks.at[id].frame));
        return profile->stacks.at[id].frame.row;
    }
    sm_slice state;
    if (column->type == SM_TYPE_ENUM) {
        bool is_known = sm_column_state(profile, column, cell, &state);
        sm_buffer_add(text, is_known ? state : SM_SLICE(""));
        return is_known;
    }
    if (column->type == SM_TYPE_STACK)
        sm_stack_print(text, profile, (sm_stack_id){id});
    else if (column->type == SM_TYPE_LABELS)
        print_labels(text, profile, id);
    else
        sm_buffer_add(text,
                      sm_profile_text(profile, column->type == SM_TYPE_SOURCE ? profile->sources.at[id].path
                                                                              : (sm_string_id){id}));
    return id || column->type == SM_TYPE_SOURCE;
}
