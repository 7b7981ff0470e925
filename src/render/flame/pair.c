/* Laying two call trees over each other. Nodes are numbered breadth first, so each one's children are
 * neighbours, and come from merging two lists that are already in order of name. */
#include "render/flame/pair.h"

typedef struct cursor {
    const sm_tree *tree;
    const uint32_t *next;
    uint32_t left;
} cursor;

static cursor children_of(const sm_tree *tree, uint32_t node)
{
    if (node == SM_FLAME_ABSENT)
        return (cursor){tree, tree->children, 0};
    return (cursor){tree, sm_tree_children(tree, node), sm_tree_child_count(tree, node)};
}

static sm_slice next_name(const cursor *c)
{
    return sm_tree_name(c->tree, *c->next);
}

static uint32_t take(cursor *c)
{
    c->left--;
    return *c->next++;
}

static sm_status add_node(sm_flame_pair *pair, uint32_t parent, sm_slice name, sm_flame_origin origin)
{
    uint32_t node = pair->shape.nodes.count++;
    pair->origins[node] = origin;
    pair->shape.children[node] = node;
    pair->shape.nodes.at[node].parent = parent;
    return sm_pool_intern(&pair->shape.names, name, &pair->shape.nodes.at[node].name);
}

static sm_status add_children(sm_flame_pair *pair, uint32_t parent, cursor a, cursor b)
{
    while (a.left || b.left) {
        int order = !a.left ? 1 : !b.left ? -1 : sm_slice_compare(next_name(&a), next_name(&b));
        sm_slice name = next_name(order <= 0 ? &a : &b);
        sm_flame_origin origin = {
            {order <= 0 ? take(&a) : SM_FLAME_ABSENT, order >= 0 ? take(&b) : SM_FLAME_ABSENT}};
        SM_TRY(add_node(pair, parent, name, origin));
    }
    return SM_OK;
}

sm_status sm_flame_pair_build(sm_flame_pair *pair, const sm_tree *first, const sm_tree *second)
{
    size_t most = (size_t)first->nodes.count + second->nodes.count;
    *pair = (sm_flame_pair){
        .shape = {.first_child = SM_NEW_ARRAY(uint32_t, most), .children = SM_NEW_ARRAY(uint32_t, most)},
        .origins = SM_NEW_ARRAY(sm_flame_origin, most)};
    sm_tree *shape = &pair->shape;
    if (!shape->first_child || !shape->children || !pair->origins)
        return SM_ERR_MEMORY;
    SM_TRY(SM_VEC_RESERVE(&shape->nodes, most));
    SM_TRY(add_node(pair, UINT32_MAX, SM_SLICE(""), (sm_flame_origin){{0, 0}}));
    for (uint32_t node = 0; node < shape->nodes.count; node++) {
        const uint32_t *origin = pair->origins[node].node;
        shape->first_child[node] = shape->nodes.count;
        SM_TRY(add_children(pair, node, children_of(first, origin[0]), children_of(second, origin[1])));
    }
    shape->first_child[shape->nodes.count] = shape->nodes.count;
    return SM_OK;
}

void sm_flame_pair_fini(sm_flame_pair *pair)
{
    sm_tree_fini(&pair->shape);
    free(pair->origins);
}
