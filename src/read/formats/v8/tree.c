/* Numbering V8's nodes, checking their links, and turning them into stacks. */
#include "read/formats/v8/tree.h"

#include <inttypes.h>

#include "read/sink_events.h"

enum { UNSEEN, ON_PATH, RESOLVED };
/* An id gets a place in the plain array only if the nodes read so far pay for it. */
enum { FREE_IDS = 256, IDS_PER_NODE = 32 };

static const sm_damage_kind unknown_node = {
    "unknown_node", "this id belongs to no node of the profile; it is shown as [unknown]", false};

void sm_v8_tree_fini(sm_v8_tree *tree)
{
    SM_VEC_FINI(&tree->nodes);
    SM_VEC_FINI(&tree->row_by_id);
    SM_DICT_FINI(&tree->sparse_ids);
    SM_VEC_FINI(&tree->sparse_rows);
}

sm_status sm_v8_tree_add(sm_v8_tree *tree, sm_v8_node node, uint32_t *row)
{
    *row = (uint32_t)tree->nodes.count;
    return *row == SM_V8_NO_NODE ? SM_ERR_MEMORY : SM_VEC_PUSH(&tree->nodes, node);
}

sm_status sm_v8_tree_mention(sm_v8_tree *tree, int64_t id, uint64_t place, uint32_t *row)
{
    uint32_t sparse = SM_DICT_FIND(&tree->sparse_ids, &id);
    if (sparse != SM_DICT_MISSING)
        *row = tree->sparse_rows.at[sparse];
    else
        SM_TRY(sm_v8_tree_add(tree, (sm_v8_node){.id = id, .place = place, .parent = SM_V8_NO_NODE}, row));
    if ((uint64_t)id < FREE_IDS + IDS_PER_NODE * tree->nodes.count) {
        SM_TRY(SM_VEC_COVER(&tree->row_by_id, (size_t)id + 1));
        tree->row_by_id.at[id] = *row + 1;
    } else if (sparse == SM_DICT_MISSING) {
        SM_TRY(SM_VEC_PUSH(&tree->sparse_rows, *row));
        SM_TRY(SM_DICT_INTERN(&tree->sparse_ids, &id, &sparse));
    }
    return SM_OK;
}

static sm_status fail_node(sm_sink *sink, const sm_v8_node *node, uint64_t place, const char *problem)
{
    sink->place = place;
    return sm_sink_fail(sink, SM_ERR_FORMAT, "node %" PRId64 " %s", node->id, problem);
}

sm_status sm_v8_tree_define(sm_v8_tree *tree, sm_sink *sink, uint32_t row, sm_frame_id frame, int64_t weight,
                            uint64_t place)
{
    sm_v8_node *node = &tree->nodes.at[row];
    if (node->is_defined)
        return node->frame.row == frame.row ? SM_OK : fail_node(sink, node, place, "is defined twice");
    node->is_defined = true;
    node->frame = frame;
    node->weight = weight;
    node->place = place;
    return SM_OK;
}

sm_status sm_v8_tree_link(sm_v8_tree *tree, sm_sink *sink, uint32_t parent, uint32_t child, uint64_t place)
{
    sm_v8_node *node = &tree->nodes.at[child];
    if (node->parent != SM_V8_NO_NODE && node->parent != parent)
        return fail_node(sink, node, place, "has two parents");
    node->parent = parent;
    return SM_OK;
}

static sm_status fill_gap(const sm_v8_tree *tree, sm_sink *sink, sm_v8_node *node)
{
    if (!tree->may_have_gaps)
        return fail_node(sink, node, node->place, "is mentioned here, but the profile has no such node");
    /* A cut explains any gap, and is reported already. */
    if (!sink->cut_reported) {
        uint64_t place = sink->place;
        sink->place = node->place;
        SM_TRY(sm_sink_damage(sink, &unknown_node));
        sink->place = place;
    }
    return sm_profile_frame_named(sink->profile, SM_SLICE("[unknown]"), &node->frame);
}

/* The node's parent is resolved. */
static sm_status resolve_node(const sm_v8_tree *tree, sm_sink *sink, sm_v8_node *node)
{
    if (!node->is_defined)
        SM_TRY(fill_gap(tree, sink, node));
    bool is_top = node->parent == SM_V8_NO_NODE;
    node->progress = RESOLVED;
    node->stack = is_top ? SM_STACK_ROOT : tree->nodes.at[node->parent].stack;
    if (!node->frame.row ||
        (is_top && sm_slice_is(sm_profile_frame_name(sink->profile, node->frame), "(root)")))
        return SM_OK;
    return sm_profile_stack(sink->profile, node->stack, node->frame, &node->stack);
}

static sm_status resolve_path(sm_v8_tree *tree, sm_sink *sink, uint32_t row, sm_u32_vec *path)
{
    sm_v8_node *nodes = tree->nodes.at;
    for (; row != SM_V8_NO_NODE && nodes[row].progress != RESOLVED; row = nodes[row].parent) {
        if (nodes[row].progress == ON_PATH)
            return fail_node(sink, &nodes[row], nodes[row].place,
                             "is its own ancestor: the parents form a cycle");
        nodes[row].progress = ON_PATH;
        SM_TRY(SM_VEC_PUSH(path, row));
    }
    while (path->count)
        SM_TRY(resolve_node(tree, sink, &nodes[path->at[--path->count]]));
    return SM_OK;
}

sm_status sm_v8_tree_resolve(sm_v8_tree *tree, sm_sink *sink)
{
    sm_u32_vec path = {0};
    sm_status status =
        SM_DICT_RESERVE(&sink->profile->stacks, sink->profile->stacks.count + tree->nodes.count);
    for (uint32_t row = 0; !status && row < tree->nodes.count; row++)
        status = resolve_path(tree, sink, row, &path);
    SM_VEC_FINI(&path);
    return status;
}

sm_status sm_v8_tree_report(const sm_v8_tree *tree, sm_sink *sink, sm_metric_id metric)
{
    enum { MOST_METRICS = 2 };
    uint32_t table = 0, cell = 0;
    if (sink->options->events) {
        SM_TRY(sm_sink_table(sink, SM_TABLE_SAMPLES, &table));
        SM_TRY(sm_sink_metric_column(sink, table, metric, &cell));
    }
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const sm_v8_node *node = &tree->nodes.at[i];
        uint32_t row;
        if (!node->weight)
            continue;
        SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, node->stack, SM_NO_LABELS, &row));
        SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metric, node->weight));
        if (!sink->options->events)
            continue;
        int64_t cells[SM_SAMPLE_CELLS + MOST_METRICS] = {SM_NULL, SM_NULL, SM_NULL};
        cells[cell] = node->weight;
        SM_TRY(
            sm_sink_event(sink, table, &(sm_event){SM_NULL, SM_NULL, SM_NULL, .stack = node->stack}, cells));
    }
    return SM_OK;
}
