/* Building ledgers, and writing their rows. */
#include "viewer/ledger.h"

#include "codec/json/writer.h"
#include "viewer/stack_ledger.h"

static sm_status build_ledger(void *item, sm_request *request, const void *argument)
{
    (void)argument;
    sm_ledger *l = item;
    const sm_selection *selection;
    SM_TRY(sm_selection_get(request, 0, &selection));
    l->profile = &selection->profile;
    l->is_diff = request->site->describe_diff;
    sm_metric_id metric = request->scope.metric;
    if (l->is_diff)
        SM_TRY(sm_diff_build(&l->diff, l->profile, metric, &request->site->diff, &request->error));
    else if (sm_profile_has_edges(request->scope.profile))
        SM_TRY(sm_graph_build(&l->graph, l->profile, metric, &(sm_graph_options){.edges = true}));
    else
        SM_TRY(sm_stack_ledger_build(&l->graph, request));
    l->groups = l->is_diff ? &l->diff.runs.graph.groups : &l->graph.groups;
    l->measure = l->is_diff ? l->diff.measure : l->graph.measure;
    l->calls_divisor = l->is_diff ? l->diff.calls_divisor : l->graph.calls_divisor;
    return SM_OK;
}

static void ledger_fini(void *item)
{
    sm_ledger *l = item;
    sm_graph_fini(&l->graph);
    sm_diff_fini(&l->diff);
}

sm_status sm_ledger_get(sm_request *request, const sm_ledger **ledger)
{
    static const sm_cache_kind kind = {sizeof(sm_ledger), 4, build_ledger, ledger_fini};
    sm_cache_key key = sm_scope_key(&request->scope, 0);
    return sm_cache_get(request, &kind, &key, NULL, (void *)ledger);
}

static sm_diff_item figures_of(sm_cost cost)
{
    return (sm_diff_item){.of = {{0, cost.self}, {0, cost.total}, {0, cost.calls}}};
}

sm_ledger_row sm_ledger_function(const sm_ledger *ledger, uint32_t group)
{
    return (sm_ledger_row){group, ledger->is_diff ? ledger->diff.items[group]
                                                  : figures_of(ledger->graph.costs[group])};
}

static void add_figures(sm_diff_item *sum, const sm_diff_item *edge)
{
    for (sm_figure figure = SM_TOTAL; figure < SM_FIGURES; figure++) {
        sum->of[figure].before += edge->of[figure].before;
        sum->of[figure].after += edge->of[figure].after;
    }
}

sm_status sm_ledger_add_edges(const sm_ledger *ledger, sm_request *request, const bool *marked,
                              sm_diff_item *callers, sm_diff_item *callees)
{
    if (!ledger->is_diff && !sm_profile_has_edges(request->scope.profile))
        return sm_stack_ledger_add_edges(ledger->groups, request, marked, callers, callees);
    const sm_runs *runs = &ledger->diff.runs;
    uint32_t count = ledger->is_diff ? runs->edges.count : ledger->graph.edges.count;
    for (uint32_t i = 0; i < count; i++) {
        sm_edge edge = ledger->is_diff ? runs->edges.at[i] : ledger->graph.edges.at[i];
        sm_diff_item figures = ledger->is_diff ? ledger->diff.items[runs->function_count + i]
                                               : figures_of(ledger->graph.edge_costs.at[i]);
        if (marked[edge.callee])
            add_figures(&callers[edge.caller], &figures);
        if (marked[edge.caller])
            add_figures(&callees[edge.callee], &figures);
    }
    return SM_OK;
}

sm_status sm_ledger_find(const sm_ledger *ledger, sm_request *request, bool **marked)
{
    sm_slice name = {0};
    SM_TRY(sm_request_text(request, "function", &name));
    if (!name.size)
        return sm_fail(&request->error, SM_ERR_ARGUMENT, "function must name a function");
    *marked = SM_NEW_ARRAY(bool, ledger->groups->rows.count);
    if (!*marked)
        return SM_ERR_MEMORY;
    for (uint32_t group = 1; group < ledger->groups->rows.count; group++)
        (*marked)[group] = sm_slice_equal(sm_reply_clip(sm_groups_name(ledger->groups, group)), name);
    return SM_OK;
}

void sm_ledger_write_measure(const sm_ledger *ledger, sm_buffer *reply)
{
    sm_buffer_char(reply, '{');
    sm_reply_measure_as(reply, &ledger->measure,
                        ledger->is_diff ? ledger->diff.whole.after : ledger->graph.total);
    if (ledger->is_diff)
        sm_reply_member(reply, "total_before", ledger->diff.whole.before, ledger->measure.divisor);
}

void sm_ledger_write_row(const sm_ledger *ledger, const sm_ledger_row *row, sm_buffer *reply)
{
    static const char *const keys[SM_FIGURES][SM_SIDES] = {
        {"self_before", "self"}, {"total_before", "total"}, {"calls_before", "calls"}};
    static const char *const verdicts[] = {
        [SM_UNTESTED] = "null", [SM_NOISE] = "\"noise\"", [SM_REAL] = "\"real\""};
    const sm_group *group = &ledger->groups->rows.at[row->group];
    sm_reply_comma(reply);
    sm_buffer_text(reply, "{\"function\":");
    sm_json_string(reply, sm_reply_clip(sm_groups_name(ledger->groups, row->group)));
    sm_buffer_text(reply, ",\"file\":");
    sm_json_optional(reply, sm_reply_clip(sm_profile_text(ledger->profile, group->file)));
    sm_buffer_text(reply, ",\"module\":");
    sm_json_optional(reply, sm_reply_clip(sm_profile_text(ledger->profile, group->module)));
    sm_reply_member(reply, "line", group->line, group->line != 0);
    for (sm_figure figure = 0; figure < SM_FIGURES; figure++) {
        int64_t divisor = figure == SM_CALLS ? ledger->calls_divisor : ledger->measure.divisor;
        sm_reply_member(reply, keys[figure][SM_AFTER], row->figures.of[figure].after, divisor);
        if (ledger->is_diff)
            sm_reply_member(reply, keys[figure][SM_BEFORE], row->figures.of[figure].before, divisor);
    }
    if (ledger->is_diff)
        sm_buffer_printf(reply, ",\"change\":%s", verdicts[row->figures.verdict]);
    sm_buffer_char(reply, '}');
}
