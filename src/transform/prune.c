/* Pruning and trimming. Both choose functions, and then remove frames or edges by one rule each. */
#include "transform/prune.h"

#include "model/rewrite.h"

typedef struct cut_stack {
    sm_stack_id rest; /* what is left of it */
    uint32_t removed; /* frames at its end */
} cut_stack;

typedef struct cutting {
    sm_rewrite rewrite;
    sm_profile *profile;
    sm_metric_id metric;
    bool is_trim;
    const bool *is_chosen;
    bool *is_called; /* by function: an edge into it stays */
    cut_stack *stacks;
    uint32_t stack_count;
    sm_frame_id stand_in;
} cutting;

static uint32_t function_of(const cutting *c, sm_frame_id frame)
{
    return sm_profile_function_of(c->profile, frame).row;
}

static bool call_stays(const cutting *c, sm_stack_id stack)
{
    sm_frame_id caller = sm_profile_caller(c->profile, stack);
    if (c->is_chosen[function_of(c, sm_profile_leaf(c->profile, stack))])
        return true;
    return c->is_trim && (!caller.row || c->is_chosen[function_of(c, caller)]);
}

static sm_status cut_stacks(cutting *c)
{
    for (sm_stack_id id = {1}; id.row < c->stack_count; id.row++) {
        sm_stack stack = c->profile->stacks.at[id.row];
        cut_stack *cut = &c->stacks[id.row];
        *cut = c->stacks[stack.parent.row];
        if (!call_stays(c, id)) {
            cut->removed++;
            continue;
        }
        if (cut->removed > c->is_trim)
            SM_TRY(sm_profile_stack(c->profile, cut->rest, c->stand_in, &cut->rest));
        if (cut->removed && c->is_trim)
            SM_TRY(sm_profile_stack(c->profile, cut->rest, sm_profile_caller(c->profile, id), &cut->rest));
        cut->removed = 0;
        SM_TRY(sm_profile_stack(c->profile, cut->rest, stack.frame, &cut->rest));
    }
    return SM_OK;
}

static sm_status cut_samples(cutting *c)
{
    const sm_sums *samples = &c->rewrite.old[SM_PART_SAMPLES];
    bool calls_are_cost = c->profile->metrics.at[c->metric.row].roles & SM_ROLE_CALLS;
    if (samples->keys.count)
        SM_TRY(cut_stacks(c));
    for (uint32_t row = 0; row < samples->keys.count; row++) {
        sm_sum_key key = samples->keys.at[row];
        cut_stack cut = c->stacks[key.stack.row];
        key.stack = cut.rest;
        if (!key.stack.row && cut.removed)
            SM_TRY(sm_profile_stack(c->profile, SM_STACK_ROOT, c->stand_in, &key.stack));
        SM_TRY(sm_rewrite_carry(&c->rewrite, SM_PART_SAMPLES, row, SM_PART_SAMPLES, key,
                                cut.removed && !calls_are_cost ? SM_CARRY_COSTS : SM_CARRY_ALL));
    }
    return SM_OK;
}

static sm_status add_to_self(cutting *c, uint32_t edge, sm_frame_id frame, unsigned carry)
{
    sm_sum_key key = c->rewrite.old[SM_PART_EDGES].keys.at[edge];
    SM_TRY(sm_profile_node(c->profile, frame, &frame));
    SM_TRY(sm_profile_stack(c->profile, SM_STACK_ROOT, frame, &key.stack));
    return sm_rewrite_carry(&c->rewrite, SM_PART_EDGES, edge, SM_PART_COSTS, key, carry);
}

/* Self costs are worked out again, as what comes in less what goes out. Where a caller is gone, its callee's
 * cost is also in the self cost of some function above, so the empty stack takes it off the whole again. */
static sm_status cut_edge(cutting *c, uint32_t row)
{
    sm_sum_key key = c->rewrite.old[SM_PART_EDGES].keys.at[row];
    sm_frame_id caller = sm_profile_caller(c->profile, key.stack),
                callee = sm_profile_leaf(c->profile, key.stack);
    if (!call_stays(c, key.stack))
        return caller.row ? SM_OK : add_to_self(c, row, caller, SM_CARRY_COSTS);
    bool caller_stays = c->is_called[function_of(c, caller)];
    if (caller.row && !caller_stays && !c->is_trim)
        SM_TRY(sm_profile_pair(c->profile, c->stand_in, callee, &key.stack));
    SM_TRY(sm_rewrite_carry(&c->rewrite, SM_PART_EDGES, row, SM_PART_EDGES, key, SM_CARRY_ALL));
    SM_TRY(add_to_self(c, row, callee, SM_CARRY_ALL));
    return caller.row ? add_to_self(c, row, caller_stays ? caller : (sm_frame_id){0},
                                    SM_CARRY_COSTS | SM_CARRY_NEGATED)
                      : SM_OK;
}

static sm_status cut_edges(cutting *c)
{
    const sm_sums *edges = &c->rewrite.old[SM_PART_EDGES];
    for (uint32_t row = 0; row < edges->keys.count; row++) {
        sm_stack_id stack = edges->keys.at[row].stack;
        c->is_called[function_of(c, sm_profile_leaf(c->profile, stack))] |= call_stays(c, stack);
    }
    for (uint32_t row = 0; row < edges->keys.count; row++)
        SM_TRY(cut_edge(c, row));
    return SM_OK;
}

sm_status sm_profile_prune(sm_profile *profile, sm_metric_id metric, sm_pruning pruning,
                           const bool *is_chosen)
{
    cutting c = {.profile = profile,
                 .metric = metric,
                 .is_trim = pruning == SM_KEEP_CALLS,
                 .is_chosen = is_chosen,
                 .is_called = SM_NEW_ARRAY(bool, profile->functions.count),
                 .stacks = SM_NEW_ARRAY(cut_stack, profile->stacks.count),
                 .stack_count = profile->stacks.count};
    sm_status status = c.is_called && c.stacks
                           ? sm_profile_frame_named(profile, SM_SLICE("__pruned__()"), &c.stand_in)
                           : SM_ERR_MEMORY;
    if (!status) {
        sm_rewrite_init(&c.rewrite, profile);
        status = cut_samples(&c);
    }
    status = status ? status : cut_edges(&c);
    sm_rewrite_fini(&c.rewrite);
    free(c.is_called);
    free(c.stacks);
    return status;
}
