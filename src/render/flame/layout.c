/* Placing a call tree's nodes as boxes. Children start at their parent's left edge, and those left out are
 * gathered into one box after them, so that what stays uncovered is the parent's self cost. */
#include "render/flame/layout.h"

typedef struct placer {
    sm_flame_layout *layout;
    sm_tree *tree;
    uint32_t root;
    sm_error *error;
    uint32_t max_depth;
    SM_VEC(sm_flame_box) pending; /* the next to be placed is last */
} placer;

static sm_flame_box node_box(const placer *p, uint32_t node, uint32_t depth, int64_t start)
{
    return (sm_flame_box){.name = node ? sm_tree_name(p->tree, node) : SM_SLICE("all"),
                          .start = start,
                          .width = p->tree->nodes.at[node].size,
                          .depth = depth,
                          .key = node,
                          .is_stand_in = !node};
}

static sm_status queue_children(placer *p, sm_flame_box *parent)
{
    sm_flame_layout *layout = p->layout;
    SM_TRY(sm_tree_split(p->tree, parent->key, p->error));
    const sm_tree_node *nodes = p->tree->nodes.at;
    uint32_t first = nodes[parent->key].first_child, count = nodes[parent->key].child_count,
             depth = parent->depth + 1;
    bool too_deep = p->max_depth && depth > p->max_depth;

    int64_t end = parent->start, left_out = 0;
    for (uint32_t i = 0; i < count; i++) {
        int64_t width = nodes[first + i].size;
        *(too_deep || width < layout->min_width ? &left_out : &end) += width;
    }
    if (left_out)
        *(too_deep ? &layout->has_deep : &layout->has_narrow) = true;
    if (left_out < layout->min_width) {
        parent->unseen = left_out;
    } else {
        sm_flame_box stand_in = {.name = too_deep ? SM_SLICE("deeper frames") : SM_SLICE("narrow frames"),
                                 .start = end,
                                 .width = left_out,
                                 .unseen = left_out,
                                 .depth = depth,
                                 .key = SM_FLAME_LEFT_OUT,
                                 .is_stand_in = true};
        SM_TRY(SM_VEC_PUSH(&p->pending, stand_in));
    }
    for (uint32_t i = too_deep ? 0 : count; i--;) {
        if (nodes[first + i].size >= layout->min_width) {
            end -= nodes[first + i].size;
            SM_TRY(SM_VEC_PUSH(&p->pending, node_box(p, first + i, depth, end)));
        }
    }
    return SM_OK;
}

/* Stops early, with boxes still pending, once they take more than `max_bytes`. */
static sm_status place(placer *p, size_t max_bytes)
{
    sm_flame_layout *layout = p->layout;
    layout->boxes.count = p->pending.count = 0;
    layout->has_narrow = layout->has_deep = layout->has_long_names = false;
    SM_TRY(SM_VEC_PUSH(&p->pending, node_box(p, p->root, 0, 0)));
    for (size_t bytes = 0; p->pending.count && bytes <= max_bytes;) {
        sm_flame_box box = p->pending.at[--p->pending.count];
        if (box.key != SM_FLAME_LEFT_OUT)
            SM_TRY(queue_children(p, &box));
        SM_TRY(SM_VEC_PUSH(&layout->boxes, box));
        layout->has_long_names |= box.name.size > SM_FLAME_NAME_BYTES;
        bytes += sm_flame_box_bytes(&box);
    }
    return SM_OK;
}

sm_status sm_flame_layout_build(sm_flame_layout *layout, sm_tree *tree, uint32_t root,
                                const sm_flame_limits *limits, sm_error *error)
{
    *layout = (sm_flame_layout){.min_width = limits->min_width};
    placer p = {.layout = layout, .tree = tree, .root = root, .error = error, .max_depth = limits->max_depth};
    sm_status status;
    for (;; layout->min_width *= 2) {
        /* Only depth can make a picture large once no more than a few columns are left. */
        bool can_narrow = limits->max_bytes && layout->min_width <= tree->nodes.at[root].size / 8;
        status = place(&p, can_narrow ? limits->max_bytes : SIZE_MAX);
        if (status || !p.pending.count)
            break;
    }
    SM_VEC_FINI(&p.pending);
    return status;
}

void sm_flame_layout_fini(sm_flame_layout *layout)
{
    SM_VEC_FINI(&layout->boxes);
}
