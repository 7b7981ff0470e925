/* Interning whole stacks, one after another, for a reader that has all of a stack's frames at hand. */
#ifndef SM_MODEL_STACK_PATH_H
#define SM_MODEL_STACK_PATH_H

#include "model/profile.h"

typedef struct sm_stack_step {
    uint32_t frame, stack;
} sm_stack_step;

/* With its hash at hand, a search reads no stack but the one that it finds. */
typedef struct sm_stack_branch {
    uint32_t hash, stack; /* a free slot has the root */
} sm_stack_branch;

/* Remembers the stack before, whose start the next one often shares. A zeroed one is empty. */
typedef struct sm_stack_path {
    SM_VEC(sm_stack_step) steps;
    sm_stack_branch *branches; /* open addressing, over the first stack of each chain that was added */
    uint32_t branch_count, branch_mask;
    sm_u32_vec found, lane_paths; /* for a list */
    size_t capacity;              /* of the profile's stacks, while they have no index */
} sm_stack_path;

/* The same as sm_profile_stack() for each of `frames`: rows other than 0, outermost first.
 * It may leave the stacks without an index. sm_profile_stack() then builds one; SM_DICT_FIND() does not. */
sm_status sm_stack_path_intern(sm_stack_path *path, sm_profile *profile, const uint32_t *frames, size_t count,
                               sm_stack_id *id);

/* Stacks of which each is the first `shared` frames of the one before, followed by frames of its own. */
typedef struct sm_stack_list {
    size_t count;
    const uint32_t *shared; /* by stack; 0 for the first */
    const uint32_t *starts; /* by stack: where its own are in `frames`; one more gives their end */
    const uint32_t *frames;
} sm_stack_list;

/* The same for each of the list. Of millions of stacks it is faster, if one in a hundred or so shares none.
 */
sm_status sm_stack_path_intern_all(sm_stack_path *path, sm_profile *profile, const sm_stack_list *list,
                                   sm_stack_id *ids);

static inline void sm_stack_path_fini(sm_stack_path *path)
{
    SM_VEC_FINI(&path->steps);
    SM_VEC_FINI(&path->found);
    SM_VEC_FINI(&path->lane_paths);
    free(path->branches);
}

#endif
