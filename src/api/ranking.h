/* The functions of a graph, in the order in which callers get them. */
#ifndef SM_API_RANKING_H
#define SM_API_RANKING_H

#include "analysis/groups.h"

typedef struct sm_ranked {
    const char *function, *file, *module;
    uint32_t line, group;
    int64_t weight;
} sm_ranked;

/* A zeroed ranking is empty. It borrows from the groups and their profile. */
typedef SM_VEC(sm_ranked) sm_ranking;

sm_status sm_ranking_add(sm_ranking *ranking, const sm_profile *profile, const sm_groups *groups,
                         uint32_t group, int64_t weight);
/* By falling weight, then by name. */
void sm_ranking_sort(sm_ranking *ranking);

#endif
