/* Telling functions of one name apart, for people. */
#ifndef SM_ANALYSIS_QUALIFY_H
#define SM_ANALYSIS_QUALIFY_H

#include "analysis/graph.h"

/* A zeroed value is empty. */
typedef struct sm_qualified_names {
    sm_slice *of_group;
    sm_arena bytes;
} sm_qualified_names;

/* Gives each group its name and, if another with any cost shares it, the shortest end of its path that
 * differs: "init (a/util.c)". A line is always shown with its file's name: "init (util.c:12)". */
sm_status sm_qualified_names_build(sm_qualified_names *names, const sm_graph *graph,
                                   const sm_profile *profile);
void sm_qualified_names_fini(sm_qualified_names *names);

#endif
