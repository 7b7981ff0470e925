/* From a choice's words to a store's filters. */
#include "load/store_choice.h"

#include "store/terms.h"
#include "store/times.h"

static sm_status blame(const char *option, sm_status status, sm_error *error)
{
    sm_error reason = *error;
    return status ? sm_fail(error, status, "--%s: %s", option, sm_error_text(&reason, status)) : SM_OK;
}

sm_status sm_store_choice_time(const sm_store_choice *choice, const char *option, const char *text,
                               int64_t *time_s, sm_error *error)
{
    return text ? blame(option, sm_time_parse(sm_slice_of(text), choice->now_s, time_s, error), error)
                : SM_OK;
}

sm_status sm_store_choice_filter(const sm_store_choice *choice, sm_side side, sm_store_filter *filter,
                                 sm_error *error)
{
    *filter = SM_STORE_EVERYTHING;
    filter->service = sm_slice_of(choice->service ? choice->service : "");
    SM_TRY(sm_store_choice_time(choice, "since", choice->since, &filter->since_s, error));
    SM_TRY(sm_store_choice_time(choice, "until", choice->until, &filter->until_s, error));
    if (filter->since_s > filter->until_s)
        return sm_fail(error, SM_ERR_ARGUMENT, "--since is later than --until");
    if (!choice->sides[SM_BEFORE] != !choice->sides[SM_AFTER])
        return sm_fail(error, SM_ERR_ARGUMENT, "a comparison needs both sides, --before and --after");
    if (side < SM_SIDES)
        SM_TRY(blame(side == SM_BEFORE ? "before" : "after",
                     sm_store_filter_narrow(filter, sm_slice_of(choice->sides[side]), choice->now_s, error),
                     error));
    size_t own = filter->tests.count;
    for (size_t i = 0; i < choice->labels.count; i++) {
        SM_TRY(
            blame("label", sm_store_filter_label(filter, sm_slice_of(choice->labels.at[i]), error), error));
        /* Values of one key are alternatives, so a side's own would be widened if this stayed. */
        const sm_label_test *tests = filter->tests.at, *added = &tests[filter->tests.count - 1];
        bool is_replaced = false;
        for (size_t k = 0; k < own; k++)
            is_replaced |=
                !tests[k].is_negated && !added->is_negated && sm_slice_equal(tests[k].key, added->key);
        filter->tests.count -= is_replaced;
    }
    return SM_OK;
}

sm_status sm_store_choice_check(const sm_store_choice *choice, sm_error *error)
{
    sm_status status = SM_OK;
    for (sm_side side = choice->sides[SM_BEFORE] ? 0 : SM_SIDES; !status && side <= SM_SIDES; side++) {
        sm_store_filter filter;
        status = sm_store_choice_filter(choice, side, &filter, error);
        sm_store_filter_fini(&filter);
    }
    return status;
}
