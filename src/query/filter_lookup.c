/* Tests of text, worked out for each id of a dictionary. */
#include "base/number.h"
#include "model/labels.h"
#include "model/metric.h"
#include "query/filter_program.h"
#include "symbols/demangle.h"

typedef struct update {
    sm_lookup *lookup;
    const sm_profile *profile;
    const sm_event_column *column;
    sm_error *error;
    sm_buffer text;
} update;

/* Leaves `*holds` true if it was. */
static sm_status test(update *u, sm_slice text, int64_t *holds)
{
    bool found = true;
    if (u->lookup->regex)
        SM_TRY(sm_regex_search(u->lookup->regex, text, &found, u->error));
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
static sm_status test_labels(update *u, uint32_t id, int64_t *holds)
{
    const sm_label *label = &u->profile->labels.at[id];
    *holds = id && u->lookup->by_id.at[label->rest.row];
    if (!id || !sm_slice_equal(sm_profile_text(u->profile, label->key), u->lookup->field.key))
        return SM_OK;
    sm_label_print(&u->text, u->profile, label);
    SM_TRY(u->text.status);
    return test(u, sm_buffer_slice(&u->text), holds);
}

static sm_status work_out(update *u, uint32_t id, int64_t *value)
{
    const sm_lookup *lookup = u->lookup;
    u->text.count = 0;
    if (lookup->op == SM_OP_TO_NUMBER) {
        *value = label_number(u, id);
        return SM_OK;
    }
    if (lookup->field.part == SM_ONE_LABEL)
        return test_labels(u, id, value);
    if (u->column->type == SM_TYPE_STACK) {
        sm_stack stack = u->profile->stacks.at[id];
        *value = id && (lookup->by_frame.at[stack.frame.row] ||
                        (lookup->field.part == SM_WHOLE_CELL && lookup->by_id.at[stack.parent.row]));
        return SM_OK;
    }
    bool is_known = sm_field_print(&u->text, u->profile, u->column, &lookup->field, id);
    SM_TRY(u->text.status);
    return is_known ? test(u, sm_buffer_slice(&u->text), value) : SM_OK;
}

/* A mangled name matches by either spelling. */
static sm_status test_frames(update *u)
{
    const sm_profile *profile = u->profile;
    for (size_t row = u->lookup->by_frame.count; row < profile->frames.count; row++) {
        const sm_function *function = &profile->functions.at[profile->frames.at[row].function.row];
        int64_t holds = 0;
        SM_TRY(test(u, sm_profile_text(profile, function->name), &holds));
        if (u->lookup->op >= SM_OP_EQUAL &&
            sm_demangle(sm_profile_text(profile, function->name), SM_DEMANGLE_FULL, &u->text))
            SM_TRY(test(u, sm_buffer_slice(&u->text), &holds));
        SM_TRY(u->text.status);
        SM_TRY(SM_VEC_PUSH(&u->lookup->by_frame, holds));
    }
    return SM_OK;
}

static sm_status extend(update *u)
{
    if (u->column->type == SM_TYPE_STACK)
        SM_TRY(test_frames(u));
    sm_i64_vec *by_id = &u->lookup->by_id;
    for (size_t count = sm_column_id_count(u->profile, u->column); by_id->count < count; by_id->count++) {
        SM_TRY(SM_VEC_RESERVE(by_id, count));
        by_id->at[by_id->count] = 0;
        SM_TRY(work_out(u, (uint32_t)by_id->count, &by_id->at[by_id->count]));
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
