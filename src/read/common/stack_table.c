/* Resolving a file's stacks. */
#include "read/common/stack_table.h"

sm_status sm_stack_table_node(sm_stack_table *table, uint64_t id, sm_stack_node **node)
{
    uint32_t row = sm_id_map_get(&table->rows, id);
    if (!row) {
        SM_TRY(SM_VEC_PUSH(&table->nodes, (sm_stack_node){.parent = SM_NO_PARENT}));
        row = (uint32_t)table->nodes.count;
        SM_TRY(sm_id_map_set(&table->rows, id, row));
    }
    *node = &table->nodes.at[row - 1];
    return SM_OK;
}

/* Lists the nodes from `id` up to the nearest whose stack is known, and gives that stack. */
static sm_status climb(sm_stack_table *table, uint64_t id, sm_stack_id *stack)
{
    *stack = SM_STACK_ROOT;
    for (table->pending.count = 0; id != SM_NO_PARENT;) {
        uint32_t row = sm_id_map_get(&table->rows, id);
        if (!row)
            return SM_ERR_NOT_FOUND;
        const sm_stack_node *node = &table->nodes.at[row - 1];
        if (node->stack) {
            stack->row = node->stack - 1;
            break;
        }
        if (table->pending.count == table->nodes.count)
            return SM_ERR_FORMAT;
        SM_TRY(SM_VEC_PUSH(&table->pending, row - 1));
        id = node->parent;
    }
    return SM_OK;
}

sm_status sm_stack_table_resolve(sm_stack_table *table, sm_profile *profile, uint64_t id, sm_stack_id *stack)
{
    SM_TRY(climb(table, id, stack));
    while (table->pending.count) {
        sm_stack_node *node = &table->nodes.at[table->pending.at[--table->pending.count]];
        if (table->extend)
            SM_TRY(table->extend(table->context, node->frame, stack));
        else if (node->frame)
            SM_TRY(sm_profile_stack(profile, *stack, (sm_frame_id){node->frame}, stack));
        node->stack = stack->row + 1;
    }
    return SM_OK;
}

void sm_stack_table_fini(sm_stack_table *table)
{
    sm_id_map_fini(&table->rows);
    SM_VEC_FINI(&table->nodes);
    SM_VEC_FINI(&table->pending);
}
