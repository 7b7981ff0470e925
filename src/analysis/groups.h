/* What the rows of a flat table stand for: functions, or their lines, files, packages and so on. */
#ifndef SM_ANALYSIS_GROUPS_H
#define SM_ANALYSIS_GROUPS_H

#include "model/profile.h"

typedef enum sm_group_by {
    SM_BY_FUNCTION,
    SM_BY_LINE,
    SM_BY_FILE,
    SM_BY_MODULE,
    SM_BY_CLASS,
    SM_BY_PACKAGE,
    SM_BY_LABEL,
    SM_BY_SOURCE_LINE /* for listings: each version of a function apart, and built-ins by themselves */
} sm_group_by;

typedef struct sm_group {
    uint32_t name;           /* a row of `names`; 0, the empty name, if the profile does not say */
    sm_function_id function; /* only by function and by line */
    sm_string_id file, module;
    uint32_t line;
} sm_group;

typedef struct sm_groups {
    const sm_profile *profile;
    sm_group_by by;
    sm_pool names;
    SM_DICT(sm_group) rows; /* row 0 is the root: it has no frames, and calls the outermost ones */
    uint32_t *of_frame;     /* unless by label */
    uint32_t *of_function;  /* if by function: by identity */
    uint32_t *of_labels;    /* if by label */
    /* By line, file or package: a built-in, which has no file, belongs to a caller that has one. These are by
     * frame. */
    bool *is_built_in, *has_file;
    /* By group, for people: its name and, if another has that too, the shortest end of its path that differs,
     * as in "init (a/util.c)". A line is always shown with its file's name: "init (util.c:12)". */
    sm_slice *shown;
    sm_arena arena; /* of those texts, and of all the arrays */
} sm_groups;

#define SM_NO_NAME "(none)"

/* False for none, and for the mark that Xdebug gives built-ins. */
bool sm_is_source_file(const sm_profile *profile, sm_string_id file);

/* `label` is the key, when grouping by label. Call sm_groups_fini() whether or not this succeeds. */
sm_status sm_groups_build(sm_groups *groups, const sm_profile *profile, sm_group_by by, sm_slice label);
void sm_groups_fini(sm_groups *groups);

static inline sm_slice sm_groups_name(const sm_groups *groups, uint32_t row)
{
    return groups->names.at[groups->rows.at[row].name];
}

/* For groups by function: its module, or else its class or namespace. Pictures colour by this. */
sm_slice sm_groups_family(const sm_groups *groups, uint32_t row);

/* How a user names a function: by its public id, or if that is 0 by a name as shown or in any spelling. */
typedef struct sm_function_name {
    sm_slice text;
    int64_t id;
} sm_function_name;

/* For groups by function: appends those that are so named. If there is none it fails, with a suggestion. */
sm_status sm_groups_find(const sm_groups *groups, sm_function_name name, sm_u32_vec *found, sm_error *error);

#endif
