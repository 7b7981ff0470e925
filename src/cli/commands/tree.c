/* `tree`: the call tree, depth first. */
#include "analysis/tree.h"

#include "cli/command.h"
#include "cli/report.h"

enum { FIELD_DEPTH, FIELD_FUNCTION, FIELD_SELF, FIELD_TOTAL, FIELD_CALLS };

typedef struct listing {
    sm_report report;
    sm_tree tree;
    sm_measure calls;
    uint32_t *depths;  /* by node, from 1 */
    uint64_t *weights; /* by node: the largest total at or below it */
    sm_u32_vec pending;
} listing;

static sm_cell cell(const void *context, uint32_t node, unsigned field)
{
    const listing *l = context;
    switch (field) {
    case FIELD_DEPTH:
        return sm_cell_number(l->depths[node] - 1);
    case FIELD_FUNCTION:
        return (sm_cell){SM_CELL_TEXT, l->depths[node] - 1, .text = sm_tree_name(&l->tree, node)};
    case FIELD_SELF:
        return sm_cell_number(l->tree.self.at[node]);
    case FIELD_TOTAL:
        return sm_cell_number(l->tree.total.at[node]);
    default:
        return sm_cell_number_if(l->tree.calls_divisor, l->tree.calls.at[node]);
    }
}

static sm_status list_nodes(listing *l)
{
    sm_tree *tree = &l->tree;
    l->depths = SM_NEW_ARRAY(uint32_t, tree->nodes.count);
    if (!l->depths)
        return SM_ERR_MEMORY;
    for (uint32_t node = 1; node < tree->nodes.count; node++)
        l->depths[node] = l->depths[tree->nodes.at[node].parent] + 1;
    SM_TRY(SM_VEC_PUSH(&l->pending, 0));
    while (l->pending.count) {
        uint32_t node = l->pending.at[--l->pending.count], count = sm_tree_child_count(tree, node);
        uint32_t *children = tree->children + tree->first_child[node];
        if (node)
            SM_TRY(SM_VEC_PUSH(&l->report.rows, node));
        sm_table_sort(&l->report.order, children, count);
        while (count--)
            SM_TRY(SM_VEC_PUSH(&l->pending, children[count]));
    }
    return SM_OK;
}

static int compare_descending(const void *left, const void *right)
{
    return SM_ORDER(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* The first rows of a deep tree would all be of one branch, so a limit keeps the costliest nodes instead.
 * A node weighs no less than its children and precedes them, so none is kept without its parent. */
static sm_status keep_costliest(listing *l)
{
    const sm_tree *tree = &l->tree;
    sm_u32_vec *rows = &l->report.rows;
    size_t count = tree->nodes.count, limit = l->report.limit, kept = 0;
    uint64_t *weights = l->weights = SM_NEW_ARRAY(uint64_t, 2 * count);
    if (!weights)
        return SM_ERR_MEMORY;
    for (size_t node = count; node-- > 1;) {
        uint64_t own = sm_magnitude(tree->total.at[node]), *parent = &weights[tree->nodes.at[node].parent];
        weights[node] = own > weights[node] ? own : weights[node];
        *parent = weights[node] > *parent ? weights[node] : *parent;
    }
    uint64_t *sorted = memcpy(weights + count, weights + 1, rows->count * sizeof *weights);
    qsort(sorted, rows->count, sizeof *sorted, compare_descending);
    uint64_t least = sorted[limit - 1];
    size_t ties = 0;
    for (size_t i = 0; i < limit; i++)
        ties += sorted[i] == least;
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t weight = weights[rows->at[i]];
        if (weight > least || (weight == least && ties)) {
            ties -= weight == least;
            rows->at[kept++] = rows->at[i];
        }
    }
    l->report.table.rows_left_out = rows->count - kept;
    rows->count = kept;
    return SM_OK;
}

static sm_status report(sm_session *session, listing *l)
{
    const sm_measure *measure = &l->tree.measure;
    const sm_column exact[] = {{"depth", FIELD_DEPTH, .is_text = false},
                               {"function", FIELD_FUNCTION, .is_text = true},
                               {"self", FIELD_SELF, .measure = measure},
                               {"total", FIELD_TOTAL, .measure = measure},
                               {"calls", FIELD_CALLS, .measure = &l->calls}};
    const sm_column for_people[] = {{"total", FIELD_TOTAL, .measure = measure},
                                    {"total%", FIELD_TOTAL, .as_share = true},
                                    {"self", FIELD_SELF, .measure = measure},
                                    {"calls", FIELD_CALLS, .measure = &l->calls, .optional = true},
                                    {"function", FIELD_FUNCTION, .is_text = true, .is_name = true}};
    l->report.table = (sm_table){SM_COLUMNS(exact), SM_COLUMNS(for_people), cell, l, .measure = measure};
    sm_tree_options options = {.invert = sm_args_has(&session->args, SM_OPT_INVERT),
                               .error = &session->error};
    SM_TRY(sm_args_number(&session->args, SM_OPT_DEPTH, 0, INT32_MAX, &options.max_depth, &session->error));
    SM_TRY(sm_report_prepare(&l->report, session, "total"));
    session->needs_stacks = true;
    SM_TRY(sm_session_load(session));
    SM_TRY(sm_tree_build(&l->tree, session->profile, session->metric, &options));
    l->calls = sm_calls_measure(l->tree.calls_divisor);
    l->report.table.total = l->tree.total.at[0];
    SM_TRY(list_nodes(l));
    if (l->report.rows.count > l->report.limit)
        SM_TRY(keep_costliest(l));
    return sm_report_print(&l->report, session);
}

static sm_status run(sm_session *session)
{
    listing l = {0};
    sm_status status = report(session, &l);
    sm_report_fini(&l.report);
    sm_tree_fini(&l.tree);
    free(l.depths);
    free(l.weights);
    SM_VEC_FINI(&l.pending);
    return status;
}

const sm_command sm_command_tree = {
    .name = "tree",
    .operands = "[INPUT...]",
    .summary = "Show the call tree",
    .examples =
        "stackmill tree trace.xt -n 60  # its 60 costliest nodes\n"
        "stackmill tree perf.txt --invert --depth 3  # hot functions, and two levels of their callers\n",
    .options = SM_OPTION_LIST(SM_OPT_METRIC, SM_OPT_INVERT, SM_OPT_DEPTH, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_reshape_options, &sm_merge_options, &sm_store_options,
                               &sm_reading_options, &sm_perf_options),
    .run = run,
};
