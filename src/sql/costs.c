/* The chosen metric as tables: by function, by edge, by node of the call tree and by stack. */
#include "sql/catalog.h"

static sm_status load_graph(sm_sql_catalog *catalog)
{
    sm_graph *graph = &catalog->graph;
    if (graph->costs)
        return SM_OK;
    SM_TRY(sm_graph_build(graph, catalog->profile, catalog->metric, &(sm_graph_options){.edges = true}));
    for (uint32_t row = 1; row < graph->groups.rows.count; row++) {
        if (!sm_cost_is_zero(graph->costs[row]))
            SM_TRY(SM_VEC_PUSH(&catalog->flat_rows, row));
    }
    for (uint32_t row = 0; row < graph->edges.count; row++) {
        if (!sm_cost_is_zero(graph->edge_costs.at[row]))
            SM_TRY(SM_VEC_PUSH(&catalog->edge_rows, row));
    }
    return SM_OK;
}

static sm_sql_value function_id(const sm_graph *graph, uint32_t group)
{
    return sm_sql_nonzero(group ? graph->groups.rows.at[group].function.row : 0);
}

static const sm_sql_column flat_columns[] = {
    SM_SQL_COLUMN("function_id", KEY), SM_SQL_COLUMN("function", TEXT), SM_SQL_COLUMN("file", TEXT),
    SM_SQL_COLUMN("line", NUMBER),     SM_SQL_COLUMN("module", TEXT),   SM_SQL_COLUMN("self", NUMBER),
    SM_SQL_COLUMN("total", NUMBER),    SM_SQL_COLUMN("calls", NUMBER),
};

static sm_status load_flat(sm_sql_vtab *table)
{
    sm_sql_catalog *catalog = table->context;
    SM_TRY(load_graph(catalog));
    table->end = (uint32_t)catalog->flat_rows.count;
    return SM_OK;
}

static sm_sql_value flat_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { FUNCTION_ID, FUNCTION, FILE_NAME, LINE, MODULE, SELF, TOTAL, CALLS };
    const sm_sql_catalog *catalog = table->context;
    const sm_graph *graph = &catalog->graph;
    const sm_profile *profile = catalog->profile;
    uint32_t at = catalog->flat_rows.at[row];
    const sm_group *group = &graph->groups.rows.at[at];
    switch (column) {
    case FUNCTION_ID:
        return function_id(graph, at);
    case FUNCTION:
        return sm_sql_text(sm_groups_name(&graph->groups, at));
    case FILE_NAME:
        return sm_sql_string(profile, group->file);
    case LINE:
        return sm_sql_nonzero(group->line);
    case MODULE:
        return sm_sql_string(profile, group->module);
    case SELF:
        return sm_sql_quotient(graph->costs[at].self, graph->measure.divisor);
    case TOTAL:
        return sm_sql_quotient(graph->costs[at].total, graph->measure.divisor);
    default:
        return sm_sql_quotient(graph->costs[at].calls, graph->calls_divisor);
    }
}

static const sm_sql_column edges_columns[] = {
    SM_SQL_COLUMN("caller_id", KEY), SM_SQL_COLUMN("callee_id", KEY), SM_SQL_COLUMN("caller", TEXT),
    SM_SQL_COLUMN("callee", TEXT),   SM_SQL_COLUMN("total", NUMBER),  SM_SQL_COLUMN("calls", NUMBER),
};

static sm_status load_edges(sm_sql_vtab *table)
{
    sm_sql_catalog *catalog = table->context;
    SM_TRY(load_graph(catalog));
    table->end = (uint32_t)catalog->edge_rows.count;
    return SM_OK;
}

static sm_sql_value edges_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { CALLER_ID, CALLEE_ID, CALLER, CALLEE, TOTAL, CALLS };
    const sm_sql_catalog *catalog = table->context;
    const sm_graph *graph = &catalog->graph;
    sm_edge edge = graph->edges.at[catalog->edge_rows.at[row]];
    const sm_cost *cost = &graph->edge_costs.at[catalog->edge_rows.at[row]];
    switch (column) {
    case CALLER_ID:
        return function_id(graph, edge.caller);
    case CALLEE_ID:
        return function_id(graph, edge.callee);
    case CALLER:
        return sm_sql_text(sm_groups_name(&graph->groups, edge.caller));
    case CALLEE:
        return sm_sql_text(sm_groups_name(&graph->groups, edge.callee));
    case TOTAL:
        return sm_sql_quotient(cost->total, graph->measure.divisor);
    default:
        return sm_sql_quotient(cost->calls, graph->calls_divisor);
    }
}

static const sm_sql_column tree_columns[] = {
    SM_SQL_COLUMN("id", ID),         SM_SQL_COLUMN("parent_id", KEY), SM_SQL_COLUMN("depth", NUMBER),
    SM_SQL_COLUMN("function", TEXT), SM_SQL_COLUMN("self", NUMBER),   SM_SQL_COLUMN("total", NUMBER),
    SM_SQL_COLUMN("calls", NUMBER),
};

static sm_status load_tree(sm_sql_vtab *table)
{
    sm_sql_catalog *catalog = table->context;
    SM_TRY(sm_tree_build(&catalog->tree, catalog->profile, catalog->metric, &(sm_tree_options){0}));
    table->first = 1;
    table->end = catalog->tree.nodes.count;
    sm_u32_vec *depths = &catalog->node_depths;
    SM_TRY(SM_VEC_COVER(depths, table->end));
    for (uint32_t row = 1; row < table->end; row++)
        depths->at[row] = depths->at[catalog->tree.nodes.at[row].parent] + 1;
    return SM_OK;
}

static sm_sql_value tree_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { ID, PARENT_ID, DEPTH, FUNCTION, SELF, TOTAL, CALLS };
    const sm_sql_catalog *catalog = table->context;
    const sm_tree *tree = &catalog->tree;
    switch (column) {
    case PARENT_ID:
        return sm_sql_nonzero(tree->nodes.at[row].parent);
    case DEPTH:
        return sm_sql_integer(catalog->node_depths.at[row] - 1);
    case FUNCTION:
        return sm_sql_text(sm_tree_name(tree, row));
    case SELF:
        return sm_sql_quotient(tree->self.at[row], tree->measure.divisor);
    case TOTAL:
        return sm_sql_quotient(tree->total.at[row], tree->measure.divisor);
    default:
        return sm_sql_quotient(tree->calls.at[row], tree->calls_divisor);
    }
}

static const sm_sql_column sums_columns[] = {
    SM_SQL_COLUMN("stack_id", KEY), SM_SQL_COLUMN("labels_id", KEY), SM_SQL_COLUMN("leaf", TEXT),
    SM_SQL_COLUMN("stack", TEXT),   SM_SQL_COLUMN("self", NUMBER),
};

static sm_status load_sums(sm_sql_vtab *table)
{
    const sm_sql_catalog *catalog = table->context;
    const sm_sums *parts = catalog->profile->parts;
    table->end = parts[SM_PART_SAMPLES].keys.count + parts[SM_PART_COSTS].keys.count;
    return SM_OK;
}

static sm_sql_value sums_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { STACK_ID, LABELS_ID, LEAF, STACK, SELF };
    const sm_sql_catalog *catalog = table->context;
    const sm_profile *profile = catalog->profile;
    const sm_sums *sums = &profile->parts[SM_PART_SAMPLES];
    /* The self costs of a call graph follow those of whole stacks. */
    if (row >= sums->keys.count) {
        row -= sums->keys.count;
        sums = &profile->parts[SM_PART_COSTS];
    }
    const sm_sum_key *key = &sums->keys.at[row];
    switch (column) {
    case STACK_ID:
        return sm_sql_nonzero(key->stack.row);
    case LABELS_ID:
        return sm_sql_nonzero(key->labels.row);
    case LEAF:
        return sm_sql_leaf(profile, key->stack);
    case STACK:
        return sm_sql_stack(table, profile, key->stack);
    default:
        return sm_sql_quotient(sm_sums_value(sums, catalog->metric, row),
                               sm_metric_measure(profile, catalog->metric).divisor);
    }
}

sm_status sm_sql_add_costs(sm_sql_catalog *catalog)
{
    static const sm_sql_vtab tables[] = {
        SM_SQL_VTAB("flat", flat_columns, load_flat, flat_cell),
        SM_SQL_VTAB("edges", edges_columns, load_edges, edges_cell),
        SM_SQL_VTAB("tree", tree_columns, load_tree, tree_cell),
        SM_SQL_VTAB("sums", sums_columns, load_sums, sums_cell),
    };
    for (size_t i = 0; i < SM_COUNT(tables); i++)
        SM_TRY(sm_sql_add_table(catalog, &tables[i]));
    /* A call graph's exact totals are taken now, since it may yet be unfolded for `tree`. */
    return sm_profile_has_edges(catalog->profile) ? load_graph(catalog) : SM_OK;
}
