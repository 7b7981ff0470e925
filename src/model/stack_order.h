/* Stacks in depth-first order, for questions about what lies above a stack.
 *
 * A subtree is a range of positions, so no walk needs to follow links: each of those would wait for memory
 * before the next could start (benchmarks: top-pprof, and the viewer's first table). */
#ifndef SM_MODEL_STACK_ORDER_H
#define SM_MODEL_STACK_ORDER_H

#include "model/profile.h"

enum { SM_STACK_ORDER_AHEAD = 128 };

typedef struct sm_stack_order {
    uint32_t *rows; /* by position: callers first, siblings by row, without the root; zeros follow */
    uint32_t count;
    uint32_t *ends; /* by stack: the position after its subtree */
} sm_stack_order;

/* Call these in turn, and sm_stack_order_fini() whether or not they succeed. The order holds the stacks that
 * were included, and their callers. */
sm_status sm_stack_order_init(sm_stack_order *order, const sm_profile *profile);

static inline void sm_stack_order_include(sm_stack_order *order, uint32_t stack, bool is_included)
{
    order->ends[stack] |= is_included;
}

sm_status sm_stack_order_build(sm_stack_order *order, const sm_profile *profile);
void sm_stack_order_fini(sm_stack_order *order);

/* Starts to fetch the stack that a loop at this position will soon reach, and returns its row. */
__attribute__((always_inline)) static inline uint32_t
sm_stack_order_prefetch(const sm_stack_order *order, const sm_stack *stacks, uint32_t position)
{
    uint32_t later = order->rows[position + SM_STACK_ORDER_AHEAD];
    __builtin_prefetch(&stacks[later]);
    __builtin_prefetch(&order->ends[later]);
    return later;
}

/* Whether no stack of the same kind lies above this position. `*covered_to` belongs to the kind and starts
 * at 0. Positions must ascend. */
static inline bool sm_stack_order_is_outermost(const sm_stack_order *order, uint32_t position,
                                               uint32_t *covered_to)
{
    uint32_t end = order->ends[order->rows[position]], covered = *covered_to;
    *covered_to = end > covered ? end : covered;
    return position >= covered;
}

#endif
