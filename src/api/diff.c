/* Comparing two profiles, as two ranges of the runs of their sum. */
#include "api/answer.h"
#include "model/merge.h"

struct stackmill_diff {
    sm_api_answer answer;
};

static const stackmill_verdict verdicts[] = {[SM_UNTESTED] = STACKMILL_VERDICT_UNTESTED,
                                             [SM_NOISE] = STACKMILL_VERDICT_NOISE,
                                             [SM_REAL] = STACKMILL_VERDICT_REAL};

static sm_status build(stackmill_diff *diff, const stackmill_profile *before, const stackmill_profile *after,
                       const stackmill_diff_options *given, sm_error *error)
{
    static const sm_page by_change = {.order = {{{SM_FIELD_SELF_CHANGE, true}}, 1}};
    const sm_profile *sides[SM_SIDES] = {sm_api_model(before), sm_api_model(after)};
    stackmill_diff_options options;
    sm_profile *sum;
    SM_TRY(SM_API_TAKE(&options, given, error));
    SM_TRY(sm_api_check_bits("flags", options.flags, STACKMILL_DIFF_NORMALIZE, error));
    SM_TRY(sm_profiles_add_up(sides, SM_SIDES, true, false, &sum, error));
    for (size_t i = 0; i < sum->sources.count; i++)
        sum->sources.at[i].input = i >= sides[SM_BEFORE]->sources.count;
    sm_load_options load = {.is_diff = true,
                            .normalize = options.flags & STACKMILL_DIFF_NORMALIZE,
                            .earlier_inputs = 1,
                            .metric = options.metric};
    sm_api_answer *answer = &diff->answer;
    SM_TRY(sm_dataset_adopt(&answer->whole.dataset, &load, sum, error));
    SM_TRY(sm_query_begin(&answer->whole.query, &answer->whole.dataset, NULL));
    return sm_report_functions(&answer->report, &answer->whole.query, SM_BY_FUNCTION, false, &by_change);
}

stackmill_status stackmill_diff_new(const stackmill_profile *before, const stackmill_profile *after,
                                    const stackmill_diff_options *options, stackmill_diff **diff,
                                    stackmill_error *error)
{
    stackmill_diff *made = calloc(1, sizeof *made);
    sm_status status =
        made ? build(made, before, after, options, &made->answer.whole.query.user.error) : SM_ERR_MEMORY;
    *diff = status ? NULL : made;
    return sm_api_answered((sm_api_answer *)made, status, error);
}

void stackmill_diff_free(stackmill_diff *diff)
{
    sm_api_answer_free((sm_api_answer *)diff);
}

stackmill_status stackmill_diff_get_info(const stackmill_diff *diff, stackmill_diff_info *info)
{
    const sm_diff *model = diff->answer.report.diff;
    stackmill_diff_info found = {.row_count = diff->answer.report.rows.count,
                                 .metric = model->measure.name.at,
                                 .unit = model->measure.unit.at,
                                 .divisor = model->measure.divisor,
                                 .calls_divisor = model->calls.divisor,
                                 .total_before = model->whole.before,
                                 .total_after = model->whole.after,
                                 .verdict = verdicts[model->verdict]};
    return SM_API_GIVE(info, &found);
}

stackmill_status stackmill_diff_get_row(const stackmill_diff *diff, size_t index, stackmill_diff_row *row)
{
    if (index >= diff->answer.report.rows.count)
        return STACKMILL_ERROR_NOT_FOUND;
    const sm_diff_item *item = &sm_report_function_row(&diff->answer.report, index)->figures;
    stackmill_diff_row found = {
        SM_API_FUNCTION(&diff->answer, index),   .self_before = item->of[SM_SELF].before,
        .self_after = item->of[SM_SELF].after,   .total_before = item->of[SM_TOTAL].before,
        .total_after = item->of[SM_TOTAL].after, .calls_before = item->of[SM_CALLS].before,
        .calls_after = item->of[SM_CALLS].after, .verdict = verdicts[item->verdict]};
    return SM_API_GIVE(row, &found);
}
