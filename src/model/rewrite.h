/* Replacing a profile's sums with others made from them. Dictionaries only grow, so ids stay valid. */
#ifndef SM_MODEL_REWRITE_H
#define SM_MODEL_REWRITE_H

#include "model/metric.h"

typedef struct sm_rewrite {
    sm_profile *profile;
    sm_sums old[SM_PART_COUNT];
} sm_rewrite;

/* Moves the sums out of the profile, into `old`. */
void sm_rewrite_init(sm_rewrite *rewrite, sm_profile *profile);
void sm_rewrite_fini(sm_rewrite *rewrite);

/* What to carry over from a row. A cost that moves to another function leaves its calls behind. */
typedef enum sm_carry {
    SM_CARRY_COSTS = 1,
    SM_CARRY_CALLS = 2,
    SM_CARRY_ALL = 3,
    SM_CARRY_NEGATED = 4
} sm_carry;

/* Adds an old row to the row of `key` in part `to`. `carry` is a set of sm_carry. */
sm_status sm_rewrite_carry(sm_rewrite *rewrite, sm_part from, uint32_t row, sm_part to, sm_sum_key key,
                           unsigned carry);

/* The stack of an edge, or of a cost if `caller` is none. */
static inline sm_status sm_profile_pair(sm_profile *profile, sm_frame_id caller, sm_frame_id callee,
                                        sm_stack_id *id)
{
    SM_TRY(sm_profile_stack(profile, SM_STACK_ROOT, caller, id));
    return sm_profile_stack(profile, *id, callee, id);
}

static inline sm_frame_id sm_profile_leaf(const sm_profile *profile, sm_stack_id stack)
{
    return profile->stacks.at[stack.row].frame;
}

/* The frame above the leaf; none for an outermost one. */
static inline sm_frame_id sm_profile_caller(const sm_profile *profile, sm_stack_id stack)
{
    return sm_profile_leaf(profile, profile->stacks.at[stack.row].parent);
}

/* The frame of the same function and level, at no particular place: a node of the call graph. */
sm_status sm_profile_node(sm_profile *profile, sm_frame_id frame, sm_frame_id *node);

/* Pushes on `frames` the rows of the frames that replace `frame`, outermost first: at least one, and just one
 * if the profile has edge data. Called once for each frame in use. It may intern. */
typedef sm_status sm_frame_replacer(void *context, sm_profile *profile, sm_frame_id frame,
                                    sm_u32_vec *frames);

/* For names that are known only late, such as symbols. */
sm_status sm_profile_replace_frames(sm_profile *profile, sm_frame_replacer *replace, void *context);

/* Changes a set of labels. It may intern. */
typedef sm_status sm_labels_replacer(void *context, sm_profile *profile, sm_labels_id *set);

/* In the sums, the events and the runs' records. */
sm_status sm_profile_replace_labels(sm_profile *profile, sm_labels_replacer *replace, void *context);

/* Adds up the rows that differ only in what is not kept. */
sm_status sm_profile_collapse(sm_profile *profile, bool keep_labels, bool keep_runs);

typedef struct sm_rekeying {
    bool keeps_labels, keeps_runs;
    const uint32_t *new_run; /* NULL, or by run: its new number, or 0 to drop its rows */
} sm_rekeying;

/* The same in place, since the sums of many runs can be most of the memory. The rows must be distinct and in
 * order of their runs, and only dropped ones lower the metrics' magnitudes. */
sm_status sm_profile_rekey(sm_profile *profile, sm_rekeying how);

#endif
