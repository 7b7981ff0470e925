/* A file's own table of stacks, in which a node is a frame below a parent. Nodes may be defined in any order,
 * and each becomes a stack of ours when it is first asked for. */
#ifndef SM_READ_COMMON_STACK_TABLE_H
#define SM_READ_COMMON_STACK_TABLE_H

#include "model/profile.h"
#include "read/common/id_map.h"

#define SM_NO_PARENT UINT64_MAX

typedef struct sm_stack_node {
    uint64_t parent; /* the file's id, or SM_NO_PARENT */
    uint32_t frame;  /* for `extend` */
    uint32_t stack;  /* the table's: ours plus one, once that is known */
} sm_stack_node;

/* Zero it, and perhaps set the first two. */
typedef struct sm_stack_table {
    /* Adds what a node's `frame` stands for to `*stack`: no frame, one or several. Without this, it is the
     * row of a frame, or 0 for none. */
    sm_status (*extend)(void *context, uint32_t frame, sm_stack_id *stack);
    void *context;

    sm_id_map rows; /* a position in `nodes`, plus one */
    SM_VEC(sm_stack_node) nodes;
    sm_u32_vec pending;
} sm_stack_table;

/* Finds a node for the caller to fill in, or adds one without a parent or a frame. Adding moves the others.
 */
sm_status sm_stack_table_node(sm_stack_table *table, uint64_t id, sm_stack_node **node);

/* Fails, without a message, with SM_ERR_NOT_FOUND if the node or an ancestor is unknown, and with
 * SM_ERR_FORMAT if its parents go in a circle. */
sm_status sm_stack_table_resolve(sm_stack_table *table, sm_profile *profile, uint64_t id, sm_stack_id *stack);

void sm_stack_table_fini(sm_stack_table *table);

#endif
