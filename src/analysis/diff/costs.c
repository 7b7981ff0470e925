/* Building a call graph for each mean and each batch. */
#include "analysis/diff/costs.h"

#include <math.h>

#include "base/parallel.h"

typedef struct building {
    sm_costs *costs;
    sm_graph means[SM_SIDES];
} building;

static sm_status build_graph(sm_graph *graph, const sm_costs *costs, const sm_profile *profile,
                             sm_metric_id metric, uint32_t run)
{
    SM_TRY(sm_graph_build(graph, profile,
                          &(sm_graph_options){costs->placed, metric, {run, run}, .edges = true}));
    graph->costs[0] = (sm_cost){.total = graph->total, .calls = sm_profile_run_size(profile, run)};
    return SM_OK;
}

/* 0 for an edge that no mean has. */
static uint32_t item_of(const sm_costs *costs, const sm_edge *edge)
{
    uint32_t row = SM_DICT_FIND(&costs->edges, edge);
    return row == SM_DICT_MISSING ? 0 : costs->function_count + row;
}

static void list_by_item(const sm_costs *costs, const sm_graph *graph, sm_cost *sums)
{
    memcpy(sums, graph->costs, costs->function_count * sizeof *sums);
    memset(sums + costs->function_count, 0, costs->edges.count * sizeof *sums);
    for (uint32_t row = 0; row < graph->edges.count; row++) {
        uint32_t item = item_of(costs, &graph->edges.at[row]);
        if (item)
            sums[item] = graph->edge_costs.at[row];
    }
}

sm_status sm_costs_of_run(const sm_costs *costs, const sm_profile *profile, sm_metric_id metric, uint32_t run,
                          sm_cost *sums)
{
    sm_graph graph;
    sm_status status = build_graph(&graph, costs, profile, metric, run);
    if (!status)
        list_by_item(costs, &graph, sums);
    sm_graph_fini(&graph);
    return status;
}

static sm_status build_mean(void *context, size_t side)
{
    building *b = context;
    const sm_costs *costs = b->costs;
    return build_graph(&b->means[side], costs, costs->profile, costs->metric,
                       costs->comparison->sides[side].first);
}

static sm_status take_means(building *b)
{
    sm_costs *costs = b->costs;
    costs->measure = b->means[SM_AFTER].measure;
    costs->measure.estimated |= b->means[SM_BEFORE].measure.estimated;
    costs->calls = b->means[SM_AFTER].calls;
    for (const sm_graph *graph = b->means; graph < b->means + SM_SIDES; graph++) {
        for (uint32_t row = 0, edge; row < graph->edges.count; row++) {
            if (!sm_cost_is_zero(graph->edge_costs.at[row]))
                SM_TRY(SM_DICT_INTERN(&costs->edges, &graph->edges.at[row], &edge));
        }
    }
    costs->item_count = costs->function_count + costs->edges.count;
    for (sm_side side = 0; side < SM_SIDES; side++) {
        SM_TRY(SM_VEC_COVER(&costs->sides[side].sums, costs->item_count));
        list_by_item(costs, &b->means[side], costs->sides[side].sums.at);
        sm_graph_fini(&b->means[side]);
        b->means[side] = (sm_graph){0};
    }
    return SM_OK;
}

static void describe_sides(sm_costs *costs)
{
    const sm_comparison *c = costs->comparison;
    sm_sampling found[SM_SIDES];
    found[SM_AFTER] = sm_sampling_find(costs->profile, costs->metric, c->sides[SM_AFTER]);
    /* Weights hide a period that shows only as a common divisor. */
    found[SM_BEFORE] =
        c->pages > 1 ? found[SM_AFTER] : sm_sampling_find(costs->profile, costs->metric, c->sides[SM_BEFORE]);
    costs->method = found[SM_BEFORE].method == found[SM_AFTER].method ? found[SM_AFTER].method : SM_TIMED;
    for (sm_side side = 0; side < SM_SIDES; side++) {
        sm_side_costs *own = &costs->sides[side];
        own->size = sm_profile_run_size(costs->profile, c->sides[side].first);
        own->first = costs->batch_count;
        own->count = c->batches[side].last - c->batches[side].first + 1;
        own->runs_in_batch = c->effective_runs[side] / own->count;
        own->sample_cost = found[side].sample_cost / own->runs_in_batch;
        costs->batch_count += own->count;
    }
}

static sm_status give_slots(sm_costs *costs)
{
    SM_TRY(SM_VEC_COVER(&costs->slots, costs->item_count));
    double least = SM_LEAST_SHARE / 2 * fabs(sm_costs_mean(costs, SM_AFTER, 0, SM_TOTAL));
    for (uint32_t item = 0; item < costs->item_count; item++) {
        if (item < costs->function_count || sm_costs_mean(costs, SM_AFTER, item, SM_TOTAL) >= least)
            costs->slots.at[item] = ++costs->slot_count;
    }
    for (sm_figure figure = 0; figure < (costs->calls.divisor ? SM_FIGURES : SM_CALLS); figure++) {
        if (!(costs->batches[figure] = SM_NEW_ARRAY(double, (size_t)costs->slot_count * costs->batch_count)))
            return SM_ERR_MEMORY;
    }
    return SM_OK;
}

static void keep_batch(const sm_costs *costs, size_t batch, const sm_cost *sums, double size)
{
    for (uint32_t item = 0; item < costs->item_count; item++) {
        for (sm_figure figure = 0; figure < SM_FIGURES && costs->slots.at[item]; figure++) {
            double *values = (double *)sm_costs_batches(costs, item, figure);
            if (values)
                values[batch] = (double)sm_cost_figure(sums[item], figure) / size;
        }
    }
}

static sm_status build_batch(void *context, size_t batch)
{
    const sm_costs *costs = context;
    sm_side side = sm_costs_side_of(costs, (uint32_t)batch);
    const sm_side_costs *own = &costs->sides[side];
    if (own->count == 1) {
        keep_batch(costs, batch, own->sums.at, (double)own->size);
        return SM_OK;
    }
    uint32_t run = costs->comparison->batches[side].first + (uint32_t)batch - own->first;
    sm_cost *sums = SM_NEW_ARRAY(sm_cost, costs->item_count);
    sm_status status =
        sums ? sm_costs_of_run(costs, costs->profile, costs->metric, run, sums) : SM_ERR_MEMORY;
    if (!status)
        keep_batch(costs, batch, sums, (double)sm_profile_run_size(costs->profile, run));
    free(sums);
    return status;
}

sm_status sm_costs_build(sm_costs *costs, const sm_profile *profile, const sm_stack_groups *placed,
                         sm_metric_id metric, const sm_comparison *comparison, unsigned threads)
{
    *costs = (sm_costs){profile,        comparison, placed,
                        placed->groups, metric,     .function_count = placed->groups->rows.count};
    describe_sides(costs);
    building b = {.costs = costs};
    sm_status status = sm_parallel_for(threads, SM_SIDES, build_mean, &b);
    status = status ? status : take_means(&b);
    for (sm_side side = 0; side < SM_SIDES; side++)
        sm_graph_fini(&b.means[side]);
    status = status ? status : give_slots(costs);
    return status ? status : sm_parallel_for(threads, costs->batch_count, build_batch, costs);
}

void sm_costs_fini(sm_costs *costs)
{
    SM_DICT_FINI(&costs->edges);
    SM_VEC_FINI(&costs->slots);
    for (sm_side side = 0; side < SM_SIDES; side++)
        SM_VEC_FINI(&costs->sides[side].sums);
    for (sm_figure figure = 0; figure < SM_FIGURES; figure++)
        free(costs->batches[figure]);
    *costs = (sm_costs){0};
}
