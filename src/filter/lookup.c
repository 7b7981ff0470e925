/* Tests of text, worked out for each id of a dictionary. */
#include "base/number.h"
#include "filter/program.h"
#include "model/labels.h"
#include "model/metric.h"
#include "symbols/names.h"

static sm_status push_truth(sm_truths *truths, bool holds)
{
    SM_TRY(SM_VEC_COVER(&truths->words, truths->count / 64 + 1));
    truths->words.at[truths->count / 64] |= (uint64_t)holds << truths->count % 64;
    truths->count++;
    return SM_OK;
}

/* Leaves `*holds` true if it was. */
static sm_status test(sm_lookup *lookup, sm_slice text, bool *holds, sm_error *error)
{
    bool found = true;
    if (lookup->pattern)
        SM_TRY(sm_pattern_match(lookup->pattern, text, &found, error));
    else if (lookup->op != SM_OP_IS_NULL)
        found = sm_op_holds(lookup->op, sm_slice_compare(text, sm_buffer_slice(&lookup->text)));
    *holds |= found;
    return SM_OK;
}

static int64_t label_number(const sm_lookup *lookup, const sm_profile *profile, uint32_t id)
{
    const sm_label *label = sm_profile_find_label(profile, (sm_labels_id){id}, lookup->field.key);
    int64_t number = label ? label->number : SM_NULL;
    if (!label || (label->text.row && !sm_parse_i64(sm_profile_text(profile, label->text), &number)))
        return SM_NULL;
    int64_t ns = sm_unit_ns(sm_profile_text(profile, label->unit));
    return !lookup->in_ns ? number : ns ? sm_op_calculate(SM_OP_MULTIPLY, number, ns) : SM_NULL;
}

/* A key can repeat, and then any of its values may pass. The rest of a set has a lower id. */
static sm_status test_labels(sm_lookup *lookup, const sm_profile *profile, uint32_t id, bool *holds,
                             sm_error *error)
{
    const sm_label *label = &profile->labels.at[id];
    *holds = id && sm_truths_get(&lookup->by_id, label->rest.row);
    if (!id || !sm_slice_equal(sm_profile_text(profile, label->key), lookup->field.key))
        return SM_OK;
    sm_label_print(&lookup->scratch, profile, label);
    SM_TRY(lookup->scratch.status);
    return test(lookup, sm_buffer_slice(&lookup->scratch), holds, error);
}

static sm_status work_out(sm_lookup *lookup, const sm_profile *profile, const sm_event_column *column,
                          uint32_t id, bool *holds, sm_error *error)
{
    lookup->scratch.count = 0;
    if (lookup->field.part == SM_ONE_LABEL)
        return test_labels(lookup, profile, id, holds, error);
    if (column->type == SM_TYPE_STACK) {
        sm_stack stack = profile->stacks.at[id];
        *holds = id && (sm_truths_get(&lookup->by_frame, stack.frame.row) ||
                        sm_truths_get(&lookup->by_id, stack.parent.row));
        return SM_OK;
    }
    bool is_known = sm_field_print(&lookup->scratch, profile, column, &lookup->field, id);
    SM_TRY(lookup->scratch.status);
    return is_known ? test(lookup, sm_buffer_slice(&lookup->scratch), holds, error) : SM_OK;
}

/* A mangled name matches by either spelling. */
static sm_status test_frames(sm_lookup *lookup, const sm_profile *profile, sm_error *error)
{
    for (size_t row = lookup->by_frame.count; row < profile->frames.count; row++) {
        bool holds = false;
        for (unsigned nth = 0; nth < (lookup->op >= SM_OP_EQUAL ? SM_SPELLINGS : 1); nth++) {
            sm_slice spelling =
                sm_function_spelling(profile, profile->frames.at[row].function, nth, &lookup->scratch);
            if (spelling.size || !nth)
                SM_TRY(test(lookup, spelling, &holds, error));
        }
        SM_TRY(lookup->scratch.status);
        SM_TRY(push_truth(&lookup->by_frame, holds));
    }
    return SM_OK;
}

sm_status sm_lookup_update(sm_lookup *lookup, const sm_profile *profile, const sm_events *table,
                           sm_error *error)
{
    const sm_event_column *column = &table->columns.at[lookup->field.column];
    size_t count = sm_column_id_count(profile, column);
    if (lookup->op == SM_OP_TO_NUMBER) {
        for (size_t id = lookup->numbers.count; id < count; id++)
            SM_TRY(SM_VEC_PUSH(&lookup->numbers, label_number(lookup, profile, (uint32_t)id)));
        return SM_OK;
    }
    if (column->type == SM_TYPE_STACK)
        SM_TRY(test_frames(lookup, profile, error));
    while (lookup->field.part != SM_LEAF_OF_STACK && lookup->by_id.count < count) {
        bool holds = false;
        SM_TRY(work_out(lookup, profile, column, (uint32_t)lookup->by_id.count, &holds, error));
        SM_TRY(push_truth(&lookup->by_id, holds));
    }
    return SM_OK;
}

void sm_lookup_apply(const sm_lookup *lookup, const sm_profile *profile, int64_t *ids, size_t count)
{
    const bool is_number = lookup->op == SM_OP_TO_NUMBER, is_leaf = lookup->field.part == SM_LEAF_OF_STACK;
    const sm_truths truths = is_leaf ? lookup->by_frame : lookup->by_id;
    const sm_stack *stacks = profile->stacks.at;
    for (size_t i = 0; i < count; i++) {
        if (ids[i] == SM_NULL)
            continue;
        ids[i] = is_number ? lookup->numbers.at[ids[i]]
                 : is_leaf ? ids[i] && sm_truths_get(&truths, stacks[ids[i]].frame.row)
                           : sm_truths_get(&truths, (size_t)ids[i]);
    }
}

void sm_lookup_fini(sm_lookup *lookup)
{
    sm_buffer_fini(&lookup->text);
    sm_buffer_fini(&lookup->scratch);
    sm_pattern_free(lookup->pattern);
    SM_VEC_FINI(&lookup->numbers);
    SM_VEC_FINI(&lookup->by_frame.words);
    SM_VEC_FINI(&lookup->by_id.words);
}
