/* Reading a list of weights. */
#include "cli/weights.h"

#include "base/number.h"

/* Only the ratios matter, so all are scaled to the most places that any has. */
static sm_status read_list(sm_i64_vec *list, const char *text, sm_error *error)
{
    unsigned places = 0;
    for (int pass = 0; pass < 2; pass++) {
        sm_slice rest = sm_slice_of(text);
        for (sm_slice word; sm_slice_next(&rest, ',', &word);) {
            sm_decimal weight;
            if (sm_parse_decimal(sm_slice_trim(word), pass ? (int)places : 0, SM_MAX_PLACES, &weight) ||
                weight.digits < 0)
                return sm_fail(error, SM_ERR_ARGUMENT,
                               "--weights takes numbers from 0 up, such as 2,4,1, not '%.*s'",
                               SM_SLICE_ARGS(word));
            if (pass)
                SM_TRY(SM_VEC_PUSH(list, weight.digits));
            else if (weight.places > places)
                places = weight.places;
        }
    }
    return SM_OK;
}

static sm_status assign(sm_i64_vec *weights, const sm_i64_vec *list, const sm_paths *paths, sm_error *error)
{
    bool by_operand = list->count == paths->operand_count;
    if (!list->count || (!by_operand && list->count != paths->list.count)) {
        sm_error_set(error, "--weights has %zu, but it needs one for each of the %zu inputs", list->count,
                     paths->operand_count);
        if (paths->list.count != paths->operand_count)
            sm_error_append(error, ", or of their %zu files", paths->list.count);
        return SM_ERR_ARGUMENT;
    }
    bool any = false;
    for (size_t i = 0; i < paths->list.count; i++) {
        int64_t weight = list->at[by_operand ? paths->list.at[i].operand : i];
        any |= weight > 0;
        SM_TRY(SM_VEC_PUSH(weights, weight));
    }
    return any ? SM_OK : sm_fail(error, SM_ERR_ARGUMENT, "--weights cannot all be 0");
}

sm_status sm_weights_parse(sm_i64_vec *weights, const char *text, const sm_paths *paths, sm_error *error)
{
    sm_i64_vec list = {0};
    sm_status status = read_list(&list, text, error);
    if (!status)
        status = assign(weights, &list, paths, error);
    SM_VEC_FINI(&list);
    return status;
}
