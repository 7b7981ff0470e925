/* Placing a call tree's nodes as boxes. Children start at their parent's left edge, and those left out are
 * gathered into one box after them, so that what stays uncovered is the parent's self cost. */
#include "render/flame/layout.h"

int64_t *sm_flame_widths(const sm_tree *tree)
{
    uint32_t count = tree->nodes.count;
    int64_t *widths = SM_NEW_ARRAY(int64_t, count);
    if (!widths)
        return NULL;
    /* Self costs are found from the totals, which also hold whatever lay beyond the tree's own depth limit.
     */
    memcpy(widths, tree->total.at, count * sizeof *widths);
    for (uint32_t node = 1; node < count; node++)
        widths[tree->nodes.at[node].parent] -= tree->total.at[node];
    for (uint32_t node = 0; node < count; node++)
        widths[node] = (int64_t)sm_magnitude(widths[node]);
    for (uint32_t node = count; node-- > 1;)
        widths[tree->nodes.at[node].parent] += widths[node];
    return widths;
}

typedef struct placer {
    sm_flame_layout *layout;
    const sm_tree *tree;
    const int64_t *widths;
    uint32_t max_depth;
    SM_VEC(sm_flame_box) pending; /* the next to be placed is last */
} placer;

static sm_flame_box node_box(const placer *p, uint32_t node, uint32_t depth, int64_t start)
{
    return (sm_flame_box){.name = node ? sm_tree_name(p->tree, node) : SM_SLICE("all"),
                          .start = start,
                          .width = p->widths[node],
                          .depth = depth,
                          .key = node,
                          .is_stand_in = !node};
}

static sm_status queue_children(placer *p, sm_flame_box *parent)
{
    sm_flame_layout *layout = p->layout;
    const uint32_t *children = sm_tree_children(p->tree, parent->key);
    uint32_t count = sm_tree_child_count(p->tree, parent->key), depth = parent->depth + 1;
    bool too_deep = p->max_depth && depth > p->max_depth;

    int64_t end = parent->start, left_out = 0;
    for (uint32_t i = 0; i < count; i++) {
        int64_t width = p->widths[children[i]];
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
        if (p->widths[children[i]] >= layout->min_width) {
            end -= p->widths[children[i]];
            SM_TRY(SM_VEC_PUSH(&p->pending, node_box(p, children[i], depth, end)));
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
    SM_TRY(SM_VEC_PUSH(&p->pending, node_box(p, 0, 0, 0)));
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

sm_status sm_flame_layout_build(sm_flame_layout *layout, const sm_tree *tree, const int64_t *widths,
                                const sm_flame_limits *limits)
{
    *layout = (sm_flame_layout){.min_width = limits->min_width};
    placer p = {.layout = layout, .tree = tree, .widths = widths, .max_depth = limits->max_depth};
    sm_status status;
    for (;; layout->min_width *= 2) {
        /* Only depth can make a picture large once no more than a few columns are left. */
        bool can_narrow = limits->max_bytes && layout->min_width <= widths[0] / 8;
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
