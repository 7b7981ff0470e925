/* Paths and searches in a tree that is split only as far as it is drawn. */
#include "report/zoom.h"

#include "filter/pattern.h"

uint32_t *sm_tree_positions(const sm_tree *tree)
{
    const sm_tree_node *nodes = tree->nodes.at;
    uint32_t *positions = SM_NEW_ARRAY(uint32_t, tree->nodes.count);
    for (size_t node = 2; positions && node < tree->nodes.count; node++) {
        if (nodes[node].parent == nodes[node - 1].parent)
            positions[node] = positions[node - 1] + (nodes[node - 1].size > 0);
    }
    return positions;
}

sm_status sm_tree_find_path(sm_tree *tree, const char *path, uint32_t *node, sm_error *error)
{
    *node = 0;
    for (sm_slice rest = {path, path ? strlen(path) : 0}, piece; sm_slice_next(&rest, '.', &piece);) {
        uint64_t position;
        if (!sm_parse_u64(piece, &position) || position > UINT32_MAX)
            return sm_fail(error, SM_ERR_ARGUMENT,
                           "path must be positions with dots between them, such as 0.3.1, not '%s'", path);
        SM_TRY(sm_tree_split(tree, *node, error));
        const sm_tree_node *parent = &tree->nodes.at[*node];
        uint32_t end = parent->first_child + parent->child_count;
        for (*node = parent->first_child; *node < end && (!tree->nodes.at[*node].size || position--);)
            ++*node;
        if (*node == end)
            return sm_fail(error, SM_ERR_NOT_FOUND, "path leads to no frame: level %u has no child %.*s",
                           parent->depth + 1, SM_SLICE_ARGS(piece));
    }
    return SM_OK;
}

sm_status sm_query_zoom(sm_query *query, const sm_tree *tree, uint32_t node, sm_run_range runs,
                        sm_selection *zoomed)
{
    const sm_profile *sums;
    SM_TRY(sm_query_sums(query, SM_NEED_STACKS | SM_NEED_ALL_METRICS, &sums));
    sm_selection_init(zoomed, sums);
    bool *stacks = SM_NEW_ARRAY(bool, sums->stacks.count);
    if (stacks)
        sm_tree_mark_stacks(tree, node, stacks);
    sm_status status = stacks ? sm_selection_keep_stacks(zoomed, stacks, runs) : SM_ERR_MEMORY;
    free(stacks);
    return status;
}

sm_status sm_tree_search_init(sm_tree_search *search, const sm_tree *tree, const char *text, sm_error *error)
{
    const sm_stack_costs *costs = tree->costs;
    const sm_stack *stacks = costs->profile->stacks.at;
    uint32_t count = costs->profile->stacks.count;
    *search = (sm_tree_search){SM_NEW_ARRAY(bool, costs->keys->count), SM_NEW_ARRAY(bool, count), 0};
    bool *matches = search->matches, *marks = search->leads_on;
    sm_pattern *pattern = NULL;
    sm_status status = matches && marks ? sm_pattern_new_search(sm_slice_of(text), &pattern) : SM_ERR_MEMORY;
    for (uint32_t key = 0; !status && key < costs->keys->count; key++)
        status = sm_pattern_match(pattern, costs->keys->names[key], &matches[key], error);
    sm_pattern_free(pattern);
    SM_TRY(status);
    for (uint32_t row = 1; row < count; row++) {
        marks[row] = marks[stacks[row].parent.row] | matches[costs->keys->of_frame[stacks[row].frame.row]];
        search->cost += marks[row] * costs->cost.self[row];
    }
    if (tree->invert)
        return SM_OK;
    memset(marks, 0, count);
    for (uint32_t row = count; row-- > 1;) {
        marks[row] |= matches[costs->keys->of_frame[stacks[row].frame.row]] && costs->size.total[row] > 0;
        marks[stacks[row].parent.row] |= marks[row];
    }
    return SM_OK;
}

void sm_tree_search_fini(sm_tree_search *search)
{
    free(search->matches);
    free(search->leads_on);
}

bool *sm_tree_search_nodes(const sm_tree_search *search, const sm_tree *tree)
{
    bool *marks = SM_NEW_ARRAY(bool, tree->nodes.count);
    for (uint32_t row = (uint32_t)tree->nodes.count; marks && search->matches && row-- > 1;) {
        const sm_tree_node *node = &tree->nodes.at[row];
        marks[row] |= node->size && (node->first_child ? search->matches[node->key]
                                                       : sm_tree_has_marked(tree, row, search->leads_on));
        marks[node->parent] |= marks[row];
    }
    return marks;
}
