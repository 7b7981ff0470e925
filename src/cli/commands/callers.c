/* `callers`: who calls one function, and whom it calls. */
#include "base/text.h"
#include "cli/command.h"
#include "cli/graph_report.h"
#include "symbols/names.h"

enum { FIELD_ROLE = SM_FIELD_COUNT };

typedef enum role { ROLE_CALLER, ROLE_SELF, ROLE_CALLEE } role;

typedef struct relation {
    role role;
    uint32_t group;
    sm_cost cost;
} relation;

typedef struct callers {
    sm_graph_report g;
    SM_VEC(relation) relations;
    sm_u32_vec chosen; /* relations: the function, or several if they share the name */
    sm_buffer spelling;
} callers;

static sm_cell cell(const void *context, uint32_t row, unsigned field)
{
    static const char *const roles[] = {"caller", "self", "callee"};
    const callers *c = context;
    const relation *r = &c->relations.at[row];
    if (field == FIELD_ROLE)
        return sm_cell_text(sm_slice_of(roles[r->role]));
    if (field == SM_FIELD_SELF && r->role != ROLE_SELF)
        return (sm_cell){0};
    sm_cell found = sm_graph_report_cell(&c->g, r->group, &r->cost, field);
    found.indent = field == SM_FIELD_QUALIFIED_NAME ? 2 * r->role : 0;
    return found;
}

static sm_status add_relation(callers *c, sm_u32_vec *rows, relation r)
{
    SM_TRY(SM_VEC_PUSH(rows, (uint32_t)c->relations.count));
    return SM_VEC_PUSH(&c->relations, r);
}

static sm_status choose(callers *c, sm_slice name, sm_error *error)
{
    const sm_graph *graph = &c->g.graph;
    sm_suggestion suggestion = {.typed = name};
    bool is_free = false;
    for (uint32_t group = 1; group < graph->groups.rows.count; group++) {
        sm_slice other = sm_groups_name(&graph->groups, group);
        bool is_named =
            sm_slice_equal(other, name) || sm_slice_equal(c->g.names.of_group[group], name) ||
            sm_function_answers_to(c->g.profile, graph->groups.rows.at[group].function, name, &c->spelling);
        if (sm_cost_is_zero(graph->costs[group]))
            is_free |= is_named;
        else if (is_named)
            SM_TRY(add_relation(c, &c->chosen, (relation){ROLE_SELF, group, graph->costs[group]}));
        else
            sm_suggestion_offer(&suggestion, other);
    }
    SM_TRY(c->spelling.status);
    sm_table_sort(&c->g.report.order, c->chosen.at, c->chosen.count);
    if (c->chosen.count)
        return SM_OK;
    if (is_free)
        return sm_fail(error, SM_ERR_NOT_FOUND, "function '%s' has no cost in metric '%s'", name.at,
                       graph->measure.name.at);
    return sm_report_no_function(&suggestion, error);
}

/* The limit holds for each side, so that many callers never push the callees out. */
static sm_status add_side(callers *c, uint32_t group, role side)
{
    const sm_graph *graph = &c->g.graph;
    sm_report *report = &c->g.report;
    size_t first = report->rows.count;
    for (uint32_t row = 0; row < graph->edges.count; row++) {
        sm_edge edge = graph->edges.at[row];
        uint32_t near = side == ROLE_CALLER ? edge.callee : edge.caller;
        uint32_t far = side == ROLE_CALLER ? edge.caller : edge.callee;
        if (near == group && far && !sm_cost_is_zero(graph->edge_costs.at[row]))
            SM_TRY(add_relation(c, &report->rows, (relation){side, far, graph->edge_costs.at[row]}));
    }
    sm_report_sort(report, first);
    if (report->rows.count - first > report->limit) {
        report->table.rows_left_out += report->rows.count - first - report->limit;
        report->rows.count = first + report->limit;
    }
    return SM_OK;
}

static sm_status report(sm_session *session, callers *c)
{
    if (!session->args.operands.count)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "callers needs a FUNCTION");
    session->first_input = 1;
    sm_graph_report *g = &c->g;
    const sm_measure *measure = &g->graph.measure;
    const sm_column exact[] = {
        {"role", FIELD_ROLE, .is_text = true},         {"function", SM_FIELD_NAME, .is_text = true},
        {"file", SM_FIELD_FILE, .is_text = true},      {"module", SM_FIELD_MODULE, .is_text = true},
        {"total", SM_FIELD_TOTAL, .measure = measure}, {"calls", SM_FIELD_CALLS, .measure = &g->calls}};
    const sm_column for_people[] = {{"role", FIELD_ROLE, .is_text = true},
                                    {"total", SM_FIELD_TOTAL, .measure = measure},
                                    {"total%", SM_FIELD_TOTAL, .as_share = true},
                                    {"self", SM_FIELD_SELF, .measure = measure},
                                    {"calls", SM_FIELD_CALLS, .measure = &g->calls, .optional = true},
                                    {"function", SM_FIELD_QUALIFIED_NAME, .is_text = true, .is_name = true}};
    g->report.table = (sm_table){SM_COLUMNS(exact), SM_COLUMNS(for_people), cell, .context = c};
    SM_TRY(sm_report_prepare(&g->report, session, "total"));
    SM_TRY(sm_graph_report_load(g, session, &(sm_graph_options){.edges = true}));
    SM_TRY(choose(c, sm_slice_of(session->args.operands.at[0]), &session->error));
    for (size_t i = 0; i < c->chosen.count; i++) {
        uint32_t group = c->relations.at[c->chosen.at[i]].group;
        SM_TRY(add_side(c, group, ROLE_CALLER));
        SM_TRY(SM_VEC_PUSH(&g->report.rows, c->chosen.at[i]));
        SM_TRY(add_side(c, group, ROLE_CALLEE));
    }
    g->report.limit = SIZE_MAX;
    return sm_report_print(&g->report, session);
}

static sm_status run(sm_session *session)
{
    callers c = {0};
    sm_status status = report(session, &c);
    sm_graph_report_fini(&c.g);
    SM_VEC_FINI(&c.relations);
    SM_VEC_FINI(&c.chosen);
    sm_buffer_fini(&c.spelling);
    return status;
}

const sm_command sm_command_callers = {
    .name = "callers",
    .operands = "FUNCTION [INPUT...]",
    .summary = "Show who calls a function, and whom it calls",
    .examples = "stackmill callers 'PDO->query' trace.xt  # who runs the queries\n"
                "stackmill callers malloc perf.txt --hide '^std::'  # look past the library's frames\n",
    .options = SM_OPTION_LIST(SM_OPT_METRIC, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_reshape_options, &sm_merge_options, &sm_store_options,
                               &sm_reading_options, &sm_perf_options),
    .run = run,
};
