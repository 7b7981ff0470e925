/* Comparing two profiles, as two ranges of the runs of their sum. */
#include "analysis/diff/diff.h"

#include "api/merge.h"
#include "api/ranking.h"
#include "transform/php_names.h"

struct stackmill_diff {
    sm_profile *profile;
    sm_diff model;
    sm_ranking rows;
};

static const stackmill_verdict verdicts[] = {[SM_UNTESTED] = STACKMILL_VERDICT_UNTESTED,
                                             [SM_NOISE] = STACKMILL_VERDICT_NOISE,
                                             [SM_REAL] = STACKMILL_VERDICT_REAL};

static sm_status join_sides(stackmill_diff *diff, const stackmill_profile *const *sides, sm_error *error)
{
    sm_profile *sum;
    sm_status status = sm_api_add_up(sides, SM_SIDES, STACKMILL_KEEP_RUNS, &sum, error);
    if (!status)
        status = sm_profile_align_names(sum, &diff->profile);
    sm_profile_free(sum);
    return status;
}

static bool has_figures(const sm_diff_item *item)
{
    for (sm_figure figure = 0; figure < SM_FIGURES; figure++) {
        if (item->of[figure].before || item->of[figure].after)
            return true;
    }
    return false;
}

static sm_status list_rows(stackmill_diff *diff)
{
    const sm_runs *runs = &diff->model.runs;
    for (uint32_t group = 1; group < runs->function_count; group++) {
        const sm_diff_item *item = &diff->model.items[group];
        int64_t change = (int64_t)sm_magnitude(sm_medians_delta(item->of[SM_SELF]));
        if (has_figures(item))
            SM_TRY(sm_ranking_add(&diff->rows, diff->profile, &runs->graph.groups, group, change));
    }
    sm_ranking_sort(&diff->rows);
    return SM_OK;
}

static sm_status build(stackmill_diff *diff, const stackmill_profile *const *sides,
                       const stackmill_diff_options *given, sm_error *error)
{
    stackmill_diff_options options;
    sm_metric_id metric;
    SM_TRY(SM_API_TAKE(&options, given, error));
    SM_TRY(sm_api_check_bits("flags", options.flags, STACKMILL_DIFF_NORMALIZE, error));
    SM_TRY(join_sides(diff, sides, error));
    SM_TRY(sm_metric_choose(diff->profile, options.metric, &metric, error));
    uint32_t earlier = sm_api_model(sides[SM_BEFORE])->run_count;
    sm_diff_options how = {{{1, earlier}, {earlier + 1, diff->profile->run_count}},
                           .normalize = options.flags & STACKMILL_DIFF_NORMALIZE};
    SM_TRY(sm_diff_build(&diff->model, diff->profile, metric, &how, error));
    return list_rows(diff);
}

stackmill_status stackmill_diff_new(const stackmill_profile *before, const stackmill_profile *after,
                                    const stackmill_diff_options *options, stackmill_diff **diff,
                                    stackmill_error *error)
{
    sm_error reason = {0};
    const stackmill_profile *sides[SM_SIDES] = {before, after};
    stackmill_diff *made = calloc(1, sizeof *made);
    sm_status status = made ? build(made, sides, options, &reason) : SM_ERR_MEMORY;
    if (status)
        stackmill_diff_free(made);
    *diff = status ? NULL : made;
    return sm_api_result(status, &reason, error);
}

void stackmill_diff_free(stackmill_diff *diff)
{
    if (!diff)
        return;
    SM_VEC_FINI(&diff->rows);
    sm_diff_fini(&diff->model);
    sm_profile_free(diff->profile);
    free(diff);
}

stackmill_status stackmill_diff_get_info(const stackmill_diff *diff, stackmill_diff_info *info)
{
    const sm_diff *model = &diff->model;
    stackmill_diff_info found = {.row_count = diff->rows.count,
                                 .metric = model->measure.name.at,
                                 .unit = model->measure.unit.at,
                                 .divisor = model->measure.divisor,
                                 .calls_divisor = model->calls_divisor,
                                 .total_before = model->whole.before,
                                 .total_after = model->whole.after,
                                 .verdict = verdicts[model->verdict]};
    return SM_API_GIVE(info, &found);
}

stackmill_status stackmill_diff_get_row(const stackmill_diff *diff, size_t index, stackmill_diff_row *row)
{
    if (index >= diff->rows.count)
        return STACKMILL_ERROR_NOT_FOUND;
    const sm_ranked *ranked = &diff->rows.at[index];
    const sm_diff_item *item = &diff->model.items[ranked->group];
    stackmill_diff_row found = {.function = ranked->function,
                                .file = ranked->file,
                                .module = ranked->module,
                                .line = ranked->line,
                                .self_before = item->of[SM_SELF].before,
                                .self_after = item->of[SM_SELF].after,
                                .total_before = item->of[SM_TOTAL].before,
                                .total_after = item->of[SM_TOTAL].after,
                                .calls_before = item->of[SM_CALLS].before,
                                .calls_after = item->of[SM_CALLS].after,
                                .verdict = verdicts[item->verdict]};
    return SM_API_GIVE(row, &found);
}
