/* Interning whole stacks, one after another, for a reader that has all of a stack's frames at hand. */
#ifndef SM_MODEL_STACK_PATH_H
#define SM_MODEL_STACK_PATH_H

#include "model/profile.h"

typedef struct sm_stack_step {
    uint32_t frame, stack;
} sm_stack_step;

/* Remembers the stack before, whose start the next one often shares. A zeroed one is empty. */
typedef struct sm_stack_path {
    SM_VEC(sm_stack_step) steps;
    sm_dict_index branches; /* over the profile's stacks, but only the first of each chain that was added */
    sm_u32_vec branch_rows;
    size_t capacity; /* of the profile's stacks, while they have no index */
} sm_stack_path;

/* The same as sm_profile_stack() for each of `frames`: rows other than 0, outermost first.
 * It may leave the stacks without an index. sm_profile_stack() then builds one; SM_DICT_FIND() does not. */
sm_status sm_stack_path_intern(sm_stack_path *path, sm_profile *profile, const uint32_t *frames, size_t count,
                               sm_stack_id *id);

static inline void sm_stack_path_fini(sm_stack_path *path)
{
    SM_VEC_FINI(&path->steps);
    free(path->branches.slots);
    SM_VEC_FINI(&path->branch_rows);
}

#endif
