/* Edge data from stacks. */
#include "transform/edges.h"

#include <stdio.h>

#include "model/rewrite.h"
#include "model/stack_order.h"

typedef struct conversion {
    sm_rewrite rewrite;
    sm_profile *profile;
    bool by_name;
    uint32_t stack_count;
    sm_stack_order order;
    sm_frame_id *frames; /* by stack, with their levels */
    uint32_t *depth;     /* by function, or by name: how often it is on the path being walked */
    int64_t *totals;     /* by stack, for one metric */
    uint32_t *edge_rows;
} conversion;

static uint32_t *depth_of(const conversion *c, uint32_t stack)
{
    const sm_profile *profile = c->profile;
    sm_function_id id = sm_profile_function_of(profile, profile->stacks.at[stack].frame);
    return &c->depth[c->by_name ? profile->functions.at[id.row].name.row : id.row];
}

static sm_status enter(conversion *c, uint32_t stack)
{
    sm_profile *profile = c->profile;
    sm_frame frame = profile->frames.at[profile->stacks.at[stack].frame.row];
    uint32_t depth = (*depth_of(c, stack))++;
    char level[16] = "";
    if (depth)
        snprintf(level, sizeof level, "@%u", depth);
    SM_TRY(sm_profile_string(profile, sm_slice_of(level), &frame.level));
    frame.inlined = 0;
    SM_TRY(sm_profile_frame(profile, &frame, &c->frames[stack]));
    sm_frame_id callee;
    sm_sum_key key = {0};
    SM_TRY(sm_profile_node(profile, c->frames[stack], &callee));
    SM_TRY(sm_profile_pair(profile, c->frames[profile->stacks.at[stack].parent.row], callee, &key.stack));
    return sm_profile_row(profile, SM_PART_EDGES, key, &c->edge_rows[stack]);
}

static sm_status walk_stacks(conversion *c)
{
    const sm_sums *samples = &c->rewrite.old[SM_PART_SAMPLES];
    SM_TRY(sm_stack_order_init(&c->order, c->profile));
    for (uint32_t row = 0; row < samples->keys.count; row++)
        sm_stack_order_include(&c->order, samples->keys.at[row].stack.row, !sm_sums_is_zero(samples, row));
    SM_TRY(sm_stack_order_build(&c->order, c->profile));
    for (uint32_t at = 0, last = 0; at < c->order.count; last = c->order.rows[at++]) {
        uint32_t stack = c->order.rows[at], parent = c->profile->stacks.at[stack].parent.row;
        for (; last != parent; last = c->profile->stacks.at[last].parent.row)
            --*depth_of(c, last);
        SM_TRY(enter(c, stack));
    }
    return SM_OK;
}

static sm_status add_edge_values(conversion *c, sm_metric_id metric)
{
    const sm_sums *samples = &c->rewrite.old[SM_PART_SAMPLES];
    bool includes_callees = !(c->profile->metrics.at[metric.row].roles & SM_ROLE_CALLS);
    memset(c->totals, 0, c->stack_count * sizeof *c->totals);
    for (uint32_t row = 0; row < samples->keys.count; row++)
        c->totals[samples->keys.at[row].stack.row] += sm_sums_value(samples, metric, row);
    for (uint32_t row = c->stack_count; row-- > 1;) {
        SM_TRY(sm_profile_add(c->profile, SM_PART_EDGES, c->edge_rows[row], metric, c->totals[row]));
        c->totals[c->profile->stacks.at[row].parent.row] += includes_callees ? c->totals[row] : 0;
    }
    return SM_OK;
}

static sm_status add_cost(conversion *c, uint32_t row)
{
    uint32_t stack = c->rewrite.old[SM_PART_SAMPLES].keys.at[row].stack.row;
    sm_frame_id frame = c->frames[stack];
    if (sm_sums_is_zero(&c->rewrite.old[SM_PART_SAMPLES], row))
        return SM_OK;
    if (!stack)
        SM_TRY(sm_profile_frame_named(c->profile, SM_SLICE("[unknown]"), &frame));
    sm_sum_key key = {0};
    SM_TRY(sm_profile_stack(c->profile, SM_STACK_ROOT, frame, &key.stack));
    if (!stack)
        SM_TRY(sm_rewrite_carry(&c->rewrite, SM_PART_SAMPLES, row, SM_PART_EDGES, key, SM_CARRY_ALL));
    return sm_rewrite_carry(&c->rewrite, SM_PART_SAMPLES, row, SM_PART_COSTS, key, SM_CARRY_ALL);
}

static sm_status convert(conversion *c)
{
    SM_TRY(walk_stacks(c));
    for (sm_metric_id m = {0}; m.row < c->profile->metrics.count; m.row++)
        SM_TRY(add_edge_values(c, m));
    for (uint32_t row = 0; row < c->rewrite.old[SM_PART_SAMPLES].keys.count; row++)
        SM_TRY(add_cost(c, row));
    for (sm_part part = SM_PART_COSTS; part <= SM_PART_EDGES; part++) {
        for (uint32_t row = 0; row < c->rewrite.old[part].keys.count; row++) {
            sm_sum_key key = {.stack = c->rewrite.old[part].keys.at[row].stack};
            if (key.stack.row)
                SM_TRY(sm_rewrite_carry(&c->rewrite, part, row, part, key, SM_CARRY_ALL));
        }
    }
    return SM_OK;
}

sm_status sm_profile_to_edges(sm_profile *profile, bool by_name)
{
    uint32_t count = profile->stacks.count;
    for (size_t i = 0; i < profile->sources.count && !sm_profile_has_edges(profile); i++)
        profile->sources.at[i].marks_recursion = true;
    conversion c = {.profile = profile,
                    .by_name = by_name,
                    .stack_count = count,
                    .frames = SM_NEW_ARRAY(sm_frame_id, count),
                    .depth =
                        SM_NEW_ARRAY(uint32_t, by_name ? profile->strings.count : profile->functions.count),
                    .totals = SM_NEW_ARRAY(int64_t, count),
                    .edge_rows = SM_NEW_ARRAY(uint32_t, count)};
    sm_rewrite_init(&c.rewrite, profile);
    sm_status status = c.frames && c.depth && c.totals && c.edge_rows ? convert(&c) : SM_ERR_MEMORY;
    sm_rewrite_fini(&c.rewrite);
    sm_stack_order_fini(&c.order);
    free(c.frames);
    free(c.depth);
    free(c.totals);
    free(c.edge_rows);
    return status;
}
