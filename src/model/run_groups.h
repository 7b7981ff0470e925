/* Groups of runs that agree in some of their labels. */
#ifndef SM_MODEL_RUN_GROUPS_H
#define SM_MODEL_RUN_GROUPS_H

#include "model/import.h"

/* Groups are numbered from 0, in the order of their first runs. */
typedef struct sm_run_groups {
    uint32_t count;
    uint32_t *of_run;
    uint32_t *runs;   /* group after group, each in ascending order */
    uint32_t *starts; /* by group, and one more: a position in `runs` */
} sm_run_groups;

/* To lack a label is a value too. Values of `path` agree if their routes do. Call
 * sm_run_groups_fini() whether or not this succeeds. */
sm_status sm_run_groups_init(sm_run_groups *groups, const sm_profile *profile, sm_label_keys keys);
void sm_run_groups_fini(sm_run_groups *groups);

static inline uint32_t sm_run_groups_size(const sm_run_groups *groups, uint32_t group)
{
    return groups->starts[group + 1] - groups->starts[group];
}

#endif
