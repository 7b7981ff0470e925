/* Choosing the frames, functions and edges that an offline file keeps, and writing them as rows of numbers.
 */
#include "render/html/offline_data.h"

#include "analysis/graph.h"
#include "analysis/tree.h"
#include "codec/json/writer.h"
#include "model/copy.h"
#include "transform/estimate_stacks.h"

typedef struct edge_row {
    uint32_t caller, callee; /* places among the functions that are kept */
    sm_cost cost;
} edge_row;

typedef struct visit {
    uint32_t node, depth;
} visit;

typedef struct builder {
    sm_offline_data *data;
    size_t limit;
    sm_graph graph;
    sm_tree tree;
    sm_profile *unfolded;
    sm_i64_vec sizes;         /* of the candidates for a cutoff */
    sm_i64_vec gains, losses; /* by node: the sums of the positive and the negative self costs within it */
    sm_u32_vec kept;          /* groups */
    sm_u32_vec place;         /* by group: its position in `kept`, plus one */
    SM_VEC(edge_row) edges;
    SM_VEC(visit) pending;
} builder;

static int larger_first(const void *a, const void *b)
{
    return SM_ORDER(*(const int64_t *)b, *(const int64_t *)a);
}

/* At most `limit` of the sizes are above the result. Equal sizes share one fate, so their order cannot show.
 * Empties `sizes`. */
static int64_t take_cutoff(sm_i64_vec *sizes, size_t limit)
{
    size_t count = sizes->count;
    sizes->count = 0;
    if (count <= limit)
        return -1;
    qsort(sizes->at, count, sizeof *sizes->at, larger_first);
    return sizes->at[limit];
}

static int64_t size_of(sm_cost cost)
{
    uint64_t self = sm_magnitude(cost.self), total = sm_magnitude(cost.total);
    return (int64_t)(self > total ? self : total);
}

static void add_row(sm_buffer *json, const int64_t *values, size_t count)
{
    sm_buffer_text(json, sm_slice_ends(sm_buffer_slice(json), "]") ? ",[" : "[");
    for (size_t i = 0; i < count; i++) {
        sm_buffer_i64(json, values[i]);
        sm_buffer_char(json, i + 1 < count ? ',' : ']');
    }
}

static int compare_text(const sm_profile *profile, sm_string_id a, sm_string_id b)
{
    return sm_slice_compare(sm_profile_text(profile, a), sm_profile_text(profile, b));
}

static int by_name(const void *left, const void *right, void *context)
{
    const builder *b = context;
    const sm_groups *groups = &b->graph.groups;
    uint32_t i = *(const uint32_t *)left, k = *(const uint32_t *)right;
    const sm_group *x = &groups->rows.at[i], *y = &groups->rows.at[k];
    int order = sm_slice_compare(sm_groups_name(groups, i), sm_groups_name(groups, k));
    order = order ? order : compare_text(b->data->profile, x->file, y->file);
    order = order ? order : compare_text(b->data->profile, x->module, y->module);
    order = order ? order : SM_ORDER(x->line, y->line);
    return order ? order : SM_ORDER(i, k);
}

static sm_status choose_functions(builder *b)
{
    const sm_graph *graph = &b->graph;
    for (uint32_t group = 1; group < graph->groups.rows.count; group++) {
        if (!sm_cost_is_zero(graph->costs[group]))
            SM_TRY(SM_VEC_PUSH(&b->sizes, size_of(graph->costs[group])));
    }
    size_t count = b->sizes.count;
    int64_t cutoff = take_cutoff(&b->sizes, b->limit / 2);
    for (uint32_t group = 1; group < graph->groups.rows.count; group++) {
        if (!sm_cost_is_zero(graph->costs[group]) && size_of(graph->costs[group]) > cutoff)
            SM_TRY(SM_VEC_PUSH(&b->kept, group));
    }
    b->data->functions = count - b->kept.count;
    if (b->kept.count)
        qsort_r(b->kept.at, b->kept.count, sizeof *b->kept.at, by_name, b);
    return SM_VEC_COVER(&b->place, graph->groups.rows.count);
}

static sm_status add_function(builder *b, uint32_t row)
{
    sm_offline_data *data = b->data;
    const sm_group *group = &b->graph.groups.rows.at[row];
    sm_slice text = sm_groups_name(&b->graph.groups, row);
    uint32_t name, file, module;
    SM_TRY(sm_pool_intern(&data->strings, text, &name));
    SM_TRY(sm_pool_intern(&data->strings, sm_profile_text(data->profile, group->file), &file));
    SM_TRY(sm_pool_intern(&data->strings, sm_profile_text(data->profile, group->module), &module));
    SM_TRY(SM_VEC_COVER(&data->group_of, (size_t)name + 1));
    data->group_of.at[name] = module;
    if (!module)
        SM_TRY(sm_pool_intern(&data->strings, sm_class_of(text), &data->group_of.at[name]));
    sm_cost cost = b->graph.costs[row];
    const int64_t values[] = {name, file, group->line, module, cost.self, cost.total, cost.calls};
    add_row(&data->json, values, SM_COUNT(values));
    return SM_OK;
}

static sm_status add_functions(builder *b)
{
    SM_TRY(choose_functions(b));
    for (uint32_t i = 0; i < b->kept.count; i++) {
        b->place.at[b->kept.at[i]] = i + 1;
        SM_TRY(add_function(b, b->kept.at[i]));
    }
    return SM_OK;
}

static int by_ends(const void *left, const void *right)
{
    const edge_row *a = left, *b = right;
    return a->caller != b->caller ? SM_ORDER(a->caller, b->caller) : SM_ORDER(a->callee, b->callee);
}

static sm_status add_edges(builder *b)
{
    const sm_graph *graph = &b->graph;
    b->data->edges = 0;
    for (uint32_t row = 0; row < graph->edges.count; row++) {
        sm_edge edge = graph->edges.at[row];
        sm_cost cost = graph->edge_costs.at[row];
        if (!edge.caller || sm_cost_is_zero(cost))
            continue;
        b->data->edges++;
        uint32_t caller = b->place.at[edge.caller], callee = b->place.at[edge.callee];
        if (!caller || !callee)
            continue;
        SM_TRY(SM_VEC_PUSH(&b->edges, (edge_row){caller - 1, callee - 1, cost}));
        SM_TRY(SM_VEC_PUSH(&b->sizes, size_of(cost)));
    }
    int64_t cutoff = take_cutoff(&b->sizes, b->limit);
    if (b->edges.count)
        qsort(b->edges.at, b->edges.count, sizeof *b->edges.at, by_ends);
    for (size_t i = 0; i < b->edges.count; i++) {
        const edge_row *edge = &b->edges.at[i];
        if (size_of(edge->cost) <= cutoff)
            continue;
        const int64_t values[] = {edge->caller, edge->callee, edge->cost.total, edge->cost.calls};
        add_row(&b->data->json, values, SM_COUNT(values));
        b->data->edges--;
    }
    return SM_OK;
}

static int64_t width_of(const builder *b, uint32_t node)
{
    return b->gains.at[node] - b->losses.at[node];
}

static sm_status measure_nodes(builder *b)
{
    const sm_tree *tree = &b->tree;
    SM_TRY(SM_VEC_COVER(&b->gains, tree->nodes.count));
    SM_TRY(SM_VEC_COVER(&b->losses, tree->nodes.count));
    for (uint32_t node = tree->nodes.count; node-- > 1;) {
        int64_t self = tree->self.at[node];
        (self < 0 ? b->losses.at : b->gains.at)[node] += self;
        b->gains.at[tree->nodes.at[node].parent] += b->gains.at[node];
        b->losses.at[tree->nodes.at[node].parent] += b->losses.at[node];
        SM_TRY(SM_VEC_PUSH(&b->sizes, width_of(b, node)));
    }
    return SM_OK;
}

static sm_status add_frame(builder *b, uint32_t depth, sm_slice text, int64_t self, int64_t calls)
{
    uint32_t name;
    SM_TRY(sm_pool_intern(&b->data->strings, text, &name));
    const int64_t values[] = {depth, name, self, calls};
    add_row(&b->data->json, values, SM_COUNT(values));
    return SM_OK;
}

/* Children that are too narrow become a stand-in, so that they do not pass for self cost. */
static sm_status add_node(builder *b, visit at, int64_t cutoff)
{
    const sm_tree *tree = &b->tree;
    int64_t gains = 0, losses = 0;
    for (uint32_t i = sm_tree_child_count(tree, at.node); i--;) {
        uint32_t child = sm_tree_children(tree, at.node)[i];
        if (width_of(b, child) > cutoff) {
            SM_TRY(SM_VEC_PUSH(&b->pending, (visit){child, at.depth + 1}));
            b->data->frames--;
        } else {
            gains += b->gains.at[child];
            losses += b->losses.at[child];
        }
    }
    SM_TRY(add_frame(b, at.depth, at.node ? sm_tree_name(tree, at.node) : sm_slice_of("all"),
                     tree->self.at[at.node], tree->calls_divisor ? tree->calls.at[at.node] : 0));
    if (gains)
        SM_TRY(add_frame(b, at.depth + 1, sm_slice_of("[left out]"), gains, 0));
    return losses ? add_frame(b, at.depth + 1, sm_slice_of("[left out, negative]"), losses, 0) : SM_OK;
}

static sm_status add_frames(builder *b)
{
    SM_TRY(measure_nodes(b));
    b->data->frames = b->sizes.count;
    int64_t cutoff = take_cutoff(&b->sizes, b->limit);
    SM_TRY(SM_VEC_PUSH(&b->pending, (visit){0}));
    while (b->pending.count)
        SM_TRY(add_node(b, b->pending.at[--b->pending.count], cutoff));
    return SM_OK;
}

static sm_status build_views(builder *b, sm_metric_id metric)
{
    const sm_profile *profile = b->data->profile;
    SM_TRY(sm_graph_build(&b->graph, profile, metric, &(sm_graph_options){.edges = true}));
    if (sm_profile_has_edges(profile)) {
        SM_TRY(sm_profile_copy(profile, false, &b->unfolded));
        SM_TRY(sm_profile_estimate_stacks(b->unfolded, metric));
    }
    return sm_tree_build(&b->tree, b->unfolded ? b->unfolded : profile, metric, &(sm_tree_options){0});
}

static void add_number(sm_buffer *json, const char *key, int64_t value)
{
    sm_buffer_printf(json, ",\"%s\":", key);
    sm_buffer_i64(json, value);
}

static void add_flag(sm_buffer *json, const char *key, bool value)
{
    sm_buffer_printf(json, ",\"%s\":%s", key, value ? "true" : "false");
}

static sm_status add_metric(builder *b, sm_metric_id metric)
{
    sm_buffer *json = &b->data->json;
    const sm_measure *measure = &b->graph.measure;
    uint32_t empty;
    SM_TRY(sm_pool_intern(&b->data->strings, sm_slice_of(""), &empty));
    SM_TRY(build_views(b, metric));
    sm_buffer_text(json, "{\"name\":");
    sm_json_string(json, measure->name);
    sm_buffer_text(json, ",\"unit\":");
    sm_json_string(json, measure->unit);
    add_number(json, "total", b->graph.total);
    add_number(json, "divisor", measure->divisor);
    add_number(json, "calls_divisor", b->graph.calls_divisor);
    add_flag(json, "functions_estimated", measure->estimated);
    add_flag(json, "frames_estimated", b->tree.measure.estimated);
    sm_buffer_text(json, ",\"functions\":[");
    SM_TRY(add_functions(b));
    sm_buffer_text(json, "],\"edges\":[");
    SM_TRY(add_edges(b));
    sm_buffer_text(json, "],\"frames\":[");
    SM_TRY(add_frames(b));
    sm_buffer_char(json, ']');
    add_flag(json, "is_pruned", b->data->frames > 0);
    sm_buffer_char(json, '}');
    return json->status;
}

sm_status sm_offline_data_add(sm_offline_data *data, sm_metric_id metric, size_t limit)
{
    builder b = {.data = data, .limit = limit};
    sm_status status = add_metric(&b, metric);
    sm_graph_fini(&b.graph);
    sm_tree_fini(&b.tree);
    sm_profile_free(b.unfolded);
    SM_VEC_FINI(&b.sizes);
    SM_VEC_FINI(&b.gains);
    SM_VEC_FINI(&b.losses);
    SM_VEC_FINI(&b.kept);
    SM_VEC_FINI(&b.place);
    SM_VEC_FINI(&b.edges);
    SM_VEC_FINI(&b.pending);
    return status;
}

void sm_offline_data_fini(sm_offline_data *data)
{
    sm_buffer_fini(&data->json);
    sm_pool_fini(&data->strings);
    SM_VEC_FINI(&data->group_of);
}
