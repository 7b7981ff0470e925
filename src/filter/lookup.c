/* Tests of text, worked out for each id of a dictionary. */
#include "base/number.h"
#include "filter/program.h"
#include "model/labels.h"
#include "model/metric.h"
#include "symbols/names.h"

typedef struct update {
    sm_lookup *lookup;
    const sm_profile *profile;
    const sm_event_column *column;
    sm_error *error;
    sm_buffer text;
} update;

static sm_status push_truth(sm_truths *truths, bool holds)
{
    SM_TRY(SM_VEC_COVER(&truths->words, truths->count / 64 + 1));
    truths->words.at[truths->count / 64] |= (uint64_t)holds << truths->count % 64;
    truths->count++;
    return SM_OK;
}

/* Leaves `*holds` true if it was. */
static sm_status test(update *u, sm_slice text, bool *holds)
{
    bool found = true;
    if (u->lookup->pattern)
        SM_TRY(sm_pattern_match(u->lookup->pattern, text, &found, u->error));
    else if (u->lookup->op != SM_OP_IS_NULL)
        found = sm_op_holds(u->lookup->op, sm_slice_compare(text, sm_buffer_slice(&u->lookup->text)));
    *holds |= found;
    return SM_OK;
}

static int64_t label_number(const update *u, uint32_t id)
{
    const sm_label *label = sm_profile_find_label(u->profile, (sm_labels_id){id}, u->lookup->field.key);
    int64_t number = label ? label->number : SM_NULL;
    if (!label || (label->text.row && !sm_parse_i64(sm_profile_text(u->profile, label->text), &number)))
        return SM_NULL;
    int64_t ns = sm_unit_ns(sm_profile_text(u->profile, label->unit));
    return !u->lookup->in_ns ? number : ns ? sm_op_calculate(SM_OP_MULTIPLY, number, ns) : SM_NULL;
}

/* A key can repeat, and then any of its values may pass. The rest of a set has a lower id. */
static sm_status test_labels(update *u, uint32_t id, bool *holds)
{
    const sm_label *label = &u->profile->labels.at[id];
    *holds = id && sm_truths_get(&u->lookup->by_id, label->rest.row);
    if (!id || !sm_slice_equal(sm_profile_text(u->profile, label->key), u->lookup->field.key))
        return SM_OK;
    sm_label_print(&u->text, u->profile, label);
    SM_TRY(u->text.status);
    return test(u, sm_buffer_slice(&u->text), holds);
}

static sm_status work_out(update *u, uint32_t id, bool *holds)
{
    const sm_lookup *lookup = u->lookup;
    u->text.count = 0;
    if (lookup->field.part == SM_ONE_LABEL)
        return test_labels(u, id, holds);
    if (u->column->type == SM_TYPE_STACK) {
        sm_stack stack = u->profile->stacks.at[id];
        *holds = id && (sm_truths_get(&lookup->by_frame, stack.frame.row) ||
                        sm_truths_get(&lookup->by_id, stack.parent.row));
        return SM_OK;
    }
    bool is_known = sm_field_print(&u->text, u->profile, u->column, &lookup->field, id);
    SM_TRY(u->text.status);
    return is_known ? test(u, sm_buffer_slice(&u->text), holds) : SM_OK;
}

/* A mangled name matches by either spelling. */
static sm_status test_frames(update *u)
{
    const sm_profile *profile = u->profile;
    for (size_t row = u->lookup->by_frame.count; row < profile->frames.count; row++) {
        bool holds = false;
        for (unsigned nth = 0; nth < (u->lookup->op >= SM_OP_EQUAL ? SM_SPELLINGS : 1); nth++) {
            sm_slice spelling =
                sm_function_spelling(profile, profile->frames.at[row].function, nth, &u->text);
            if (spelling.size || !nth)
                SM_TRY(test(u, spelling, &holds));
        }
        SM_TRY(u->text.status);
        SM_TRY(push_truth(&u->lookup->by_frame, holds));
    }
    return SM_OK;
}

static sm_status extend(update *u)
{
    sm_lookup *lookup = u->lookup;
    size_t count = sm_column_id_count(u->profile, u->column);
    if (lookup->op == SM_OP_TO_NUMBER) {
        for (size_t id = lookup->numbers.count; id < count; id++)
            SM_TRY(SM_VEC_PUSH(&lookup->numbers, label_number(u, (uint32_t)id)));
        return SM_OK;
    }
    if (u->column->type == SM_TYPE_STACK)
        SM_TRY(test_frames(u));
    while (lookup->field.part != SM_LEAF_OF_STACK && lookup->by_id.count < count) {
        bool holds = false;
        SM_TRY(work_out(u, (uint32_t)lookup->by_id.count, &holds));
        SM_TRY(push_truth(&lookup->by_id, holds));
    }
    return SM_OK;
}

sm_status sm_lookup_update(sm_lookup *lookup, const sm_profile *profile, const sm_events *table,
                           sm_error *error)
{
    update u = {lookup, profile, &table->columns.at[lookup->field.column], .error = error};
    sm_status status = extend(&u);
    sm_buffer_fini(&u.text);
    return status;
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
    sm_pattern_free(lookup->pattern);
    SM_VEC_FINI(&lookup->numbers);
    SM_VEC_FINI(&lookup->by_frame.words);
    SM_VEC_FINI(&lookup->by_id.words);
}
