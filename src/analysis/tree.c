/* Building the call tree. */
#include "analysis/tree.h"

/* Stacks share their callers, and inverted ones do not, so that tree can take the square of the depth. */
enum { FREE_NODES = 12000000, FREE_STEPS = 200000000, MORE_PER_STACK = 200, MAX_NODES = 1 << 30 };

typedef struct builder {
    sm_tree *tree;
    const sm_profile *profile;
    const sm_tree_options *options;
    uint32_t *name_of_frame;
    uint32_t *frames_of_name;    /* how many */
    bool *is_shared;             /* by node: whether several stacks can lead to it; NULL if any can */
    uint32_t *node_of_stack;     /* 0 if not yet known */
    sm_u32_vec depths;           /* by node, if the depth is limited */
    SM_DICT(sm_tree_node) forks; /* the shared nodes that do not come right after their parent */
    sm_u32_vec node_of_fork;
    uint64_t inverted_steps;
    sm_u32_vec pending;
    sm_buffer spelling;
} builder;

static sm_status name_frame(builder *b, sm_frame_id frame)
{
    sm_slice name = sm_profile_frame_name(b->profile, frame);
    if (b->options->folded_names) {
        b->spelling.count = 0;
        sm_buffer_add(&b->spelling, name);
        sm_buffer_replace(&b->spelling, 0, ';', ':');
        sm_buffer_replace(&b->spelling, 0, '\n', ' ');
        SM_TRY(b->spelling.status);
        name = sm_buffer_slice(&b->spelling);
    }
    SM_TRY(sm_pool_intern(&b->tree->names, name, &b->name_of_frame[frame.row]));
    b->frames_of_name[b->name_of_frame[frame.row]]++;
    return SM_OK;
}

static sm_status add_node(sm_tree *tree, sm_tree_node key, uint32_t *node)
{
    *node = tree->nodes.count;
    return *node == MAX_NODES ? SM_ERR_MEMORY : SM_VEC_PUSH(&tree->nodes, key);
}

/* A new path is a chain of consecutive nodes, so only the place where it forks needs an index. */
static sm_status find_or_add(builder *b, sm_tree_node key, uint32_t *node)
{
    sm_tree *tree = b->tree;
    uint32_t fork;
    *node = key.parent + 1;
    if (*node == tree->nodes.count)
        return add_node(tree, key, node);
    if (tree->nodes.at[*node].parent == key.parent && tree->nodes.at[*node].name == key.name)
        return SM_OK;
    SM_TRY(SM_DICT_INTERN(&b->forks, &key, &fork));
    if (fork < b->node_of_fork.count) {
        *node = b->node_of_fork.at[fork];
        return SM_OK;
    }
    SM_TRY(add_node(tree, key, node));
    return SM_VEC_PUSH(&b->node_of_fork, *node);
}

static sm_status descend(builder *b, sm_frame_id frame, uint32_t *node)
{
    sm_tree_node key = {*node, b->name_of_frame[frame.row]};
    /* Most nodes stand for one stack, which comes here once, so they need no look-up. */
    if (b->is_shared && !b->is_shared[key.parent] && b->frames_of_name[key.name] == 1)
        return add_node(b->tree, key, node);
    SM_TRY(find_or_add(b, key, node));
    if (b->is_shared)
        b->is_shared[*node] = true;
    return SM_OK;
}

/* Marks a node that stands in for stacks which go deeper than the limit. */
#define BEYOND 0x80000000U

static sm_status descend_within_limit(builder *b, sm_frame_id frame, uint32_t *node)
{
    uint32_t parent = *node;
    if ((parent & BEYOND) || b->depths.at[parent] == b->options->max_depth) {
        *node |= BEYOND;
        return SM_OK;
    }
    SM_TRY(descend(b, frame, node));
    return *node < b->depths.count ? SM_OK : SM_VEC_PUSH(&b->depths, b->depths.at[parent] + 1);
}

static sm_status step(builder *b, uint32_t stack, uint32_t *node)
{
    sm_frame_id frame = b->profile->stacks.at[stack].frame;
    return b->options->max_depth ? descend_within_limit(b, frame, node) : descend(b, frame, node);
}

static sm_status find_node(builder *b, uint32_t stack, uint32_t *node)
{
    for (; stack && !b->node_of_stack[stack]; stack = b->profile->stacks.at[stack].parent.row)
        SM_TRY(SM_VEC_PUSH(&b->pending, stack));
    for (*node = b->node_of_stack[stack]; b->pending.count; b->node_of_stack[stack] = *node) {
        stack = b->pending.at[--b->pending.count];
        SM_TRY(step(b, stack, node));
    }
    return SM_OK;
}

static sm_status find_inverted_node(builder *b, uint32_t stack, uint32_t *node)
{
    *node = b->node_of_stack[stack];
    if (*node)
        return SM_OK;
    for (uint32_t row = stack; row && !(*node & BEYOND); row = b->profile->stacks.at[row].parent.row) {
        SM_TRY(step(b, row, node));
        b->inverted_steps++;
    }
    b->node_of_stack[stack] = *node;
    uint64_t more = (uint64_t)b->profile->stacks.count * MORE_PER_STACK;
    if (!b->options->error ||
        (b->tree->nodes.count <= FREE_NODES + more && b->inverted_steps <= FREE_STEPS + more))
        return SM_OK;
    return sm_fail(b->options->error, SM_ERR_LIMIT,
                   "the stacks are too deep to invert; --depth, --prune or --focus leaves fewer frames");
}

static sm_status cover_nodes(sm_tree *tree)
{
    size_t count = tree->nodes.count;
    SM_TRY(SM_VEC_COVER(&tree->self, count));
    SM_TRY(SM_VEC_COVER(&tree->total, count));
    return SM_VEC_COVER(&tree->calls, count);
}

static sm_status add_samples(builder *b, sm_metric_id metric, sm_metric_id calls_metric)
{
    sm_tree *tree = b->tree;
    const sm_sums *samples = &b->profile->parts[SM_PART_SAMPLES];
    sm_row_range rows = sm_sums_of_runs(samples, b->options->first_run, b->options->last_run);
    for (uint32_t row = rows.begin; row < rows.end; row++) {
        int64_t value = sm_sums_value(samples, metric, row),
                calls = sm_sums_value(samples, calls_metric, row);
        if (!value && !calls)
            continue;
        uint32_t stack = samples->keys.at[row].stack.row, node;
        SM_TRY(b->options->invert ? find_inverted_node(b, stack, &node) : find_node(b, stack, &node));
        SM_TRY(cover_nodes(tree));
        bool beyond = node & BEYOND;
        node &= ~BEYOND;
        tree->total.at[node] += value;
        tree->self.at[node] += beyond ? 0 : value;
        tree->calls.at[node] += beyond && !b->options->invert ? 0 : calls;
    }
    SM_TRY(cover_nodes(tree));
    /* Inverted, a node's calls are those of the top function that came by way of the node's path. */
    for (uint32_t node = tree->nodes.count; node-- > 1;) {
        uint32_t parent = tree->nodes.at[node].parent;
        tree->total.at[parent] += tree->total.at[node];
        tree->calls.at[parent] += b->options->invert ? tree->calls.at[node] : 0;
    }
    return SM_OK;
}

static int compare_names(const void *left, const void *right, void *tree)
{
    return sm_slice_compare(sm_tree_name(tree, *(const uint32_t *)left),
                            sm_tree_name(tree, *(const uint32_t *)right));
}

static sm_status list_children(sm_tree *tree)
{
    uint32_t count = tree->nodes.count;
    uint32_t *first = tree->first_child = SM_NEW_ARRAY(uint32_t, count + 1);
    tree->children = SM_NEW_ARRAY(uint32_t, count);
    if (!first || !tree->children)
        return SM_ERR_MEMORY;
    for (uint32_t node = 1; node < count; node++)
        first[tree->nodes.at[node].parent]++;
    for (uint32_t node = 1; node <= count; node++)
        first[node] += first[node - 1];
    for (uint32_t node = count; node-- > 1;)
        tree->children[--first[tree->nodes.at[node].parent]] = node;
    for (uint32_t node = 0; node < count; node++) {
        if (sm_tree_child_count(tree, node) > 1)
            qsort_r(tree->children + first[node], sm_tree_child_count(tree, node), sizeof(uint32_t),
                    compare_names, tree);
    }
    return SM_OK;
}

static sm_status build(builder *b, sm_metric_id metric)
{
    sm_tree *tree = b->tree;
    sm_metric_id calls = sm_metric_calls(b->profile);
    tree->measure = sm_metric_measure(b->profile, metric);
    if (calls.row != SM_NO_METRIC.row)
        tree->calls_divisor = sm_metric_measure(b->profile, calls).divisor;

    /* The root has a parent that no node can have, so a nameless frame stays apart from it. */
    sm_tree_node root = {UINT32_MAX, 0};
    uint32_t row;
    for (sm_frame_id frame = {0}; frame.row < b->profile->frames.count; frame.row++)
        SM_TRY(name_frame(b, frame));
    if (!b->options->max_depth && !b->options->invert) {
        SM_TRY(SM_VEC_RESERVE(&tree->nodes, b->profile->stacks.count));
        b->is_shared = SM_NEW_ARRAY(bool, b->profile->stacks.count);
        if (!b->is_shared)
            return SM_ERR_MEMORY;
    }
    SM_TRY(add_node(tree, root, &row));
    SM_TRY(SM_VEC_PUSH(&b->depths, 0));
    SM_TRY(add_samples(b, metric, calls));
    return list_children(tree);
}

sm_status sm_tree_build(sm_tree *tree, const sm_profile *profile, sm_metric_id metric,
                        const sm_tree_options *options)
{
    *tree = (sm_tree){0};
    builder b = {.tree = tree,
                 .profile = profile,
                 .options = options,
                 .name_of_frame = SM_NEW_ARRAY(uint32_t, profile->frames.count),
                 .frames_of_name = SM_NEW_ARRAY(uint32_t, profile->frames.count),
                 .node_of_stack = SM_NEW_ARRAY(uint32_t, profile->stacks.count)};
    sm_status status =
        b.name_of_frame && b.frames_of_name && b.node_of_stack ? build(&b, metric) : SM_ERR_MEMORY;
    free(b.name_of_frame);
    free(b.frames_of_name);
    free(b.is_shared);
    free(b.node_of_stack);
    SM_DICT_FINI(&b.forks);
    SM_VEC_FINI(&b.node_of_fork);
    SM_VEC_FINI(&b.depths);
    SM_VEC_FINI(&b.pending);
    sm_buffer_fini(&b.spelling);
    return status;
}

void sm_tree_fini(sm_tree *tree)
{
    sm_pool_fini(&tree->names);
    free(tree->nodes.at);
    SM_VEC_FINI(&tree->self);
    SM_VEC_FINI(&tree->total);
    SM_VEC_FINI(&tree->calls);
    free(tree->first_child);
    free(tree->children);
    *tree = (sm_tree){0};
}
