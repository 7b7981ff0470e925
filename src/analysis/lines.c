/* Picking a function's lines out of a graph. */
#include "analysis/lines.h"

static int compare_lines(const void *left, const void *right, void *context)
{
    const sm_profile *profile = context;
    const sm_line_cost *a = left, *b = right;
    if (a->file.row == b->file.row)
        return SM_ORDER(a->line, b->line);
    uint32_t own = profile->functions.at[a->function.row].file.row;
    if (a->file.row == own || b->file.row == own)
        return a->file.row == own ? -1 : 1;
    return sm_slice_compare(sm_profile_text(profile, a->file), sm_profile_text(profile, b->file));
}

sm_status sm_lines_add(sm_lines *lines, const sm_graph *graph, const sm_profile *profile,
                       sm_function_id function)
{
    size_t first = lines->count;
    for (uint32_t row = 1; row < graph->groups.rows.count; row++) {
        const sm_group *group = &graph->groups.rows.at[row];
        sm_cost cost = graph->costs[row];
        if (group->function.row == function.row && (cost.self || cost.total))
            SM_TRY(SM_VEC_PUSH(lines,
                               (sm_line_cost){function, group->file, group->line, cost.self, cost.total}));
    }
    if (lines->count > first)
        qsort_r(lines->at + first, lines->count - first, sizeof *lines->at, compare_lines, (void *)profile);
    return SM_OK;
}
