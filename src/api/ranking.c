/* Ordering functions. */
#include "api/ranking.h"

#include "base/number.h"

sm_status sm_ranking_add(sm_ranking *ranking, const sm_profile *profile, const sm_groups *groups,
                         uint32_t group, int64_t weight)
{
    const sm_group *row = &groups->rows.at[group];
    return SM_VEC_PUSH(ranking,
                       (sm_ranked){sm_groups_name(groups, group).at, sm_profile_text(profile, row->file).at,
                                   sm_profile_text(profile, row->module).at, row->line, group, weight});
}

static int compare(const void *left, const void *right)
{
    const sm_ranked *a = left, *b = right;
    int order = SM_ORDER(b->weight, a->weight);
    order = order ? order : strcmp(a->function, b->function);
    order = order ? order : strcmp(a->file, b->file);
    order = order ? order : strcmp(a->module, b->module);
    order = order ? order : SM_ORDER(a->line, b->line);
    return order ? order : SM_ORDER(a->group, b->group);
}

void sm_ranking_sort(sm_ranking *ranking)
{
    if (ranking->count)
        qsort(ranking->at, ranking->count, sizeof *ranking->at, compare);
}
