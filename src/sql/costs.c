/* The chosen metric as tables: by function, by edge, by node of the call tree and by stack. */
#include "sql/catalog.h"

static sm_sql_value report_cell(const sm_report *report, uint32_t row, unsigned field)
{
    sm_cell cell = sm_report_cell(report, row, field);
    if (cell.kind != SM_CELL_NUMBER)
        return sm_sql_text(cell.text);
    bool is_figure = field >= SM_FIELD_SELF && field <= SM_FIELD_CALLS;
    return sm_sql_quotient(cell.number, is_figure ? report->measures.at[field == SM_FIELD_CALLS].divisor : 1);
}

static sm_sql_value function_id(const sm_graph *graph, uint32_t group)
{
    return sm_sql_nonzero(group ? graph->groups->rows.at[group].function.row : 0);
}

static const sm_sql_column flat_columns[] = {{"function_id", SM_SQL_KEY, .field = SM_FIELD_FUNCTION_ROW},
                                             {"function", SM_SQL_TEXT, .field = SM_FIELD_NAME},
                                             {"file", SM_SQL_TEXT, .field = SM_FIELD_FILE},
                                             {"line", SM_SQL_NUMBER, .field = SM_FIELD_LINE},
                                             {"module", SM_SQL_TEXT, .field = SM_FIELD_MODULE},
                                             {"self", SM_SQL_NUMBER, .field = SM_FIELD_SELF},
                                             {"total", SM_SQL_NUMBER, .field = SM_FIELD_TOTAL},
                                             {"calls", SM_SQL_NUMBER, .field = SM_FIELD_CALLS}};

static sm_status load_flat(sm_sql_vtab *table)
{
    sm_sql_catalog *catalog = table->catalog;
    SM_TRY(sm_report_functions(&catalog->flat, catalog->query, SM_BY_FUNCTION, false, &(sm_page){0}));
    table->end = (uint32_t)catalog->flat.rows.count;
    return SM_OK;
}

static sm_sql_value flat_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    return report_cell(&table->catalog->flat, row, flat_columns[column].field);
}

static const sm_sql_column edges_columns[] = {
    SM_SQL_COLUMN("caller_id", KEY), SM_SQL_COLUMN("callee_id", KEY), SM_SQL_COLUMN("caller", TEXT),
    SM_SQL_COLUMN("callee", TEXT),   SM_SQL_COLUMN("total", NUMBER),  SM_SQL_COLUMN("calls", NUMBER),
};

static sm_status load_edges(sm_sql_vtab *table)
{
    sm_sql_catalog *catalog = table->catalog;
    SM_TRY(sm_query_graph(catalog->query, SM_BY_FUNCTION, true, &catalog->graph));
    for (uint32_t row = 0; row < catalog->graph->edges.count; row++) {
        if (!sm_cost_is_zero(catalog->graph->edge_costs.at[row]))
            SM_TRY(SM_VEC_PUSH(&catalog->edge_rows, row));
    }
    table->end = (uint32_t)catalog->edge_rows.count;
    return SM_OK;
}

static sm_sql_value edges_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { CALLER_ID, CALLEE_ID, CALLER, CALLEE, TOTAL, CALLS };
    const sm_sql_catalog *catalog = table->catalog;
    const sm_graph *graph = catalog->graph;
    sm_edge edge = graph->edges.at[catalog->edge_rows.at[row]];
    const sm_cost *cost = &graph->edge_costs.at[catalog->edge_rows.at[row]];
    switch (column) {
    case CALLER_ID:
        return function_id(graph, edge.caller);
    case CALLEE_ID:
        return function_id(graph, edge.callee);
    case CALLER:
        return sm_sql_text(sm_groups_name(graph->groups, edge.caller));
    case CALLEE:
        return sm_sql_text(sm_groups_name(graph->groups, edge.callee));
    case TOTAL:
        return sm_sql_quotient(cost->total, graph->measure.divisor);
    default:
        return sm_sql_quotient(cost->calls, graph->calls.divisor);
    }
}

static const sm_sql_column tree_columns[] = {SM_SQL_COLUMN("id", ID),
                                             {"parent_id", SM_SQL_KEY, .field = SM_FIELD_PARENT},
                                             {"depth", SM_SQL_NUMBER, .field = SM_FIELD_DEPTH},
                                             {"function", SM_SQL_TEXT, .field = SM_FIELD_NAME},
                                             {"self", SM_SQL_NUMBER, .field = SM_FIELD_SELF},
                                             {"total", SM_SQL_NUMBER, .field = SM_FIELD_TOTAL},
                                             {"calls", SM_SQL_NUMBER, .field = SM_FIELD_CALLS},
                                             {"function_id", SM_SQL_KEY, .field = SM_FIELD_FUNCTION_ROW},
                                             {"file", SM_SQL_TEXT, .field = SM_FIELD_FILE},
                                             {"line", SM_SQL_NUMBER, .field = SM_FIELD_LINE}};

static sm_status load_tree(sm_sql_vtab *table)
{
    sm_sql_catalog *catalog = table->catalog;
    if (sm_profile_has_edges(catalog->profile))
        sm_warn(&catalog->query->warnings, "a call graph has no stacks, so those in `tree` are estimated");
    SM_TRY(sm_report_tree(&catalog->tree, catalog->query, false, 0, &(sm_page){0}));
    table->end = (uint32_t)catalog->tree.rows.count + 1;
    return SM_OK;
}

static sm_sql_value tree_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    sm_sql_value value = report_cell(&table->catalog->tree, row - 1, tree_columns[column].field);
    value.integer += tree_columns[column].field == SM_FIELD_PARENT;
    return value;
}

static const sm_sql_column sums_columns[] = {
    SM_SQL_COLUMN("stack_id", KEY), SM_SQL_COLUMN("labels_id", KEY), SM_SQL_COLUMN("leaf", TEXT),
    SM_SQL_COLUMN("stack", TEXT),   SM_SQL_COLUMN("self", NUMBER),   {"run", SM_SQL_KEY, .is_hidden = true},
};

static sm_sql_value sums_cell(sm_sql_vtab *table, uint32_t row, unsigned column)
{
    enum { STACK_ID, LABELS_ID, LEAF, STACK, SELF, RUN };
    const sm_sql_catalog *catalog = table->catalog;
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
    case RUN:
        return sm_sql_nonzero(key->run);
    default:
        return sm_sql_quotient(sm_sums_value(sums, catalog->query->metric, row),
                               sm_metric_measure(profile, catalog->query->metric).divisor);
    }
}

sm_status sm_sql_add_costs(sm_sql_catalog *catalog)
{
    const sm_sums *parts = catalog->profile->parts;
    const sm_sql_vtab tables[] = {
        {"flat", SM_SQL_COLUMNS(flat), .load = load_flat},
        {"edges", SM_SQL_COLUMNS(edges), .load = load_edges},
        {"tree", SM_SQL_COLUMNS(tree), .first = 1, .load = load_tree},
        {"sums", SM_SQL_COLUMNS(sums),
         .end = parts[SM_PART_SAMPLES].keys.count + parts[SM_PART_COSTS].keys.count}};
    return sm_sql_add_tables(catalog, tables, SM_COUNT(tables));
}
