/* What the rows of a flat table stand for: functions, or lines, files, modules, classes or label values. */
#ifndef SM_ANALYSIS_GROUPS_H
#define SM_ANALYSIS_GROUPS_H

#include "model/profile.h"

typedef enum sm_group_by {
    SM_BY_FUNCTION,
    SM_BY_LINE,
    SM_BY_FILE,
    SM_BY_MODULE,
    SM_BY_CLASS,
    SM_BY_LABEL
} sm_group_by;

typedef struct sm_group {
    uint32_t name;           /* a row of `names`; 0, the empty name, if the profile does not say */
    sm_function_id function; /* only by function and by line */
    sm_string_id file, module;
    uint32_t line;
} sm_group;

typedef struct sm_groups {
    sm_group_by by;
    sm_pool names;
    SM_DICT(sm_group) rows; /* row 0 is the root: it has no frames, and calls the outermost ones */
    uint32_t *of_frame;     /* unless by label */
    uint32_t *of_labels;    /* if by label */
} sm_groups;

/* `label` is the key, when grouping by label. Call sm_groups_fini() whether or not this succeeds. */
sm_status sm_groups_build(sm_groups *groups, const sm_profile *profile, sm_group_by by, sm_slice label);
void sm_groups_fini(sm_groups *groups);

static inline sm_slice sm_groups_name(const sm_groups *groups, uint32_t row)
{
    return groups->names.at[groups->rows.at[row].name];
}

/* The class or namespace in a function's name, as PHP, C++, Rust, Java and Go spell it; may be empty. */
sm_slice sm_class_of(sm_slice name);

#endif
