/* The call tree, node by node. */
#include "report/tree.h"

#include "api/answer.h"

struct stackmill_tree {
    sm_api_answer answer;
};

static sm_status build(stackmill_tree *tree, const stackmill_profile *profile,
                       const stackmill_tree_options *given, sm_error *error)
{
    stackmill_tree_options options;
    SM_TRY(SM_API_TAKE(&options, given, error));
    SM_TRY(sm_api_check_bits("flags", options.flags, STACKMILL_TREE_INVERT, error));
    SM_TRY(sm_api_ask(&tree->answer, profile, options.metric));
    return sm_report_tree(&tree->answer.report, &tree->answer.whole.query,
                          options.flags & STACKMILL_TREE_INVERT,
                          options.max_depth < INT32_MAX ? (uint32_t)options.max_depth : 0, &(sm_page){0});
}

stackmill_status stackmill_tree_new(const stackmill_profile *profile, const stackmill_tree_options *options,
                                    stackmill_tree **tree, stackmill_error *error)
{
    stackmill_tree *made = calloc(1, sizeof *made);
    sm_status status =
        made ? build(made, profile, options, &made->answer.whole.query.user.error) : SM_ERR_MEMORY;
    *tree = status ? NULL : made;
    return sm_api_answered((sm_api_answer *)made, status, error);
}

void stackmill_tree_free(stackmill_tree *tree)
{
    sm_api_answer_free((sm_api_answer *)tree);
}

stackmill_status stackmill_tree_get_info(const stackmill_tree *tree, stackmill_tree_info *info)
{
    const sm_report *report = &tree->answer.report;
    stackmill_tree_info found = {.node_count = report->rows.count,
                                 .metric = tree->answer.whole.query.metric.row,
                                 .calls_divisor = report->measures.at[SM_AS_CALLS - 1].divisor,
                                 .estimated = report->measures.at[0].estimated};
    return SM_API_GIVE(info, &found);
}

stackmill_status stackmill_tree_get_node(const stackmill_tree *tree, size_t index, stackmill_tree_node *node)
{
    const sm_api_answer *answer = &tree->answer;
    if (index >= answer->report.rows.count)
        return STACKMILL_ERROR_NOT_FOUND;
    size_t depth = (size_t)sm_api_number(answer, index, SM_FIELD_DEPTH);
    stackmill_tree_node found = {.parent = depth ? (size_t)sm_api_number(answer, index, SM_FIELD_PARENT)
                                                 : STACKMILL_NO_CALLER,
                                 .depth = depth,
                                 SM_API_FUNCTION(answer, index),
                                 SM_API_COST(answer, index)};
    return SM_API_GIVE(node, &found);
}
