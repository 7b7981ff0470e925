/* A parent's row precedes its children's, so a backward pass sizes the subtrees and a forward one places
 * them. Meanwhile `ends` holds a subtree's size, and then the position of its next child. */
#include "model/stack_order.h"

#include "base/huge_pages.h"

sm_status sm_stack_order_init(sm_stack_order *order, const sm_profile *profile)
{
    *order = (sm_stack_order){.ends = sm_huge_pages_offer(SM_NEW_ARRAY(uint32_t, profile->stacks.count))};
    return order->ends ? SM_OK : SM_ERR_MEMORY;
}

sm_status sm_stack_order_build(sm_stack_order *order, const sm_profile *profile)
{
    const sm_stack *stacks = profile->stacks.at;
    uint32_t count = profile->stacks.count, *ends = order->ends;
    uint32_t carried = 0; /* from the row just after, which spares most children a trip through memory */
    for (uint32_t row = count; row-- > 1;) {
        if (row > SM_STACK_ORDER_AHEAD)
            __builtin_prefetch(&ends[stacks[row - SM_STACK_ORDER_AHEAD].parent.row]);
        uint32_t size = ends[row], parent = stacks[row].parent.row;
        size += carried + (carried && !size);
        carried = 0;
        if (!size)
            continue;
        ends[row] = size;
        if (parent == row - 1)
            carried = size;
        else
            ends[parent] += size + !ends[parent];
    }
    order->count = ends[0] - (ends[0] > 0) + carried;
    uint32_t *rows = order->rows =
        sm_huge_pages_offer(SM_NEW_ARRAY(uint32_t, order->count + SM_STACK_ORDER_AHEAD));
    if (!rows)
        return SM_ERR_MEMORY;
    ends[0] = 0;
    for (uint32_t row = 1; row < count; row++) {
        if (!ends[row])
            continue;
        if (row + SM_STACK_ORDER_AHEAD < count) {
            __builtin_prefetch(&ends[stacks[row + SM_STACK_ORDER_AHEAD].parent.row]);
            __builtin_prefetch(&rows[ends[stacks[row + SM_STACK_ORDER_AHEAD / 2].parent.row]]);
        }
        uint32_t *parent = &ends[stacks[row].parent.row], position = *parent;
        *parent += ends[row];
        ends[row] = position + 1;
        rows[position] = row;
    }
    return SM_OK;
}

void sm_stack_order_fini(sm_stack_order *order)
{
    free(order->rows);
    free(order->ends);
}
