/* Building one call graph for each run. */
#include "analysis/diff/runs.h"

#include "model/runs.h"

static sm_metric_id samples_metric(const sm_profile *profile)
{
    for (uint32_t row = 0; row < profile->metrics.count; row++) {
        if (sm_slice_is(sm_profile_text(profile, profile->metrics.at[row].name), "samples"))
            return (sm_metric_id){row};
    }
    return SM_NO_METRIC;
}

/* A run that counts no calls is taken to be sampled. Its period is the cost for each of its `samples`;
 * folded stacks may hold periods in that column, which then show as a common divisor. */
static double find_sample_cost(const sm_profile *profile, sm_metric_id metric, uint32_t run)
{
    const sm_sums *sums = &profile->parts[SM_PART_SAMPLES];
    sm_metric_id samples = samples_metric(profile);
    if (sm_metric_calls_for(profile, metric).row != SM_NO_METRIC.row)
        return 0;
    uint64_t step = 0, cost = 0, count = 0;
    sm_row_range rows = sm_sums_of_runs(sums, run, run);
    for (uint32_t row = rows.begin; row < rows.end; row++) {
        uint64_t value = sm_magnitude(sm_sums_value(sums, metric, row));
        if (!value)
            continue;
        step = sm_common_divisor(value, step);
        cost += value;
        count += sm_magnitude(sm_sums_value(sums, samples, row));
    }
    if (count && samples.row != metric.row)
        return (double)cost / (double)count;
    /* Round counts share a divisor by chance. This many nanoseconds is sampling at 20 kHz. */
    enum { SHORTEST_PERIOD = 50000 };
    sm_slice unit = sm_metric_measure(profile, metric).unit;
    /* Bytes, and times without a period, are measured; nothing says how many samples are behind them. */
    if (sm_unit_find(unit)->dimension == SM_SIZE ||
        (sm_unit_ns(unit) && (double)step * (double)sm_unit_ns(unit) < SHORTEST_PERIOD))
        return 0;
    return (double)(step >= SHORTEST_PERIOD || sm_unit_ns(unit) ? step : step > 0);
}

static sm_status keep_graph(sm_runs *runs, sm_run_costs *run, const sm_graph *graph)
{
    SM_TRY(SM_VEC_COVER(&run->costs, (size_t)runs->function_count + runs->edges.count));
    memcpy(run->costs.at, graph->costs, runs->function_count * sizeof *graph->costs);
    run->costs.at[0] = (sm_cost){.total = graph->total, .calls = 1};
    for (uint32_t row = 0; row < graph->edges.count; row++) {
        uint32_t edge;
        if (sm_cost_is_zero(graph->edge_costs.at[row]))
            continue;
        SM_TRY(SM_DICT_INTERN(&runs->edges, &graph->edges.at[row], &edge));
        SM_TRY(SM_VEC_COVER(&run->costs, (size_t)runs->function_count + edge + 1));
        run->costs.at[runs->function_count + edge] = graph->edge_costs.at[row];
    }
    return SM_OK;
}

static sm_status add_run(sm_runs *runs, const sm_profile *profile, const sm_graph_options *options)
{
    sm_run_costs *run = &runs->at[runs->count++];
    run->sample_cost = find_sample_cost(profile, options->metric, options->runs.first);
    runs->is_sampled |= run->sample_cost > 0;
    sm_graph graph;
    sm_status status = sm_graph_build(&graph, profile, options);
    if (!status)
        status = keep_graph(runs, run, &graph);
    sm_graph_fini(&graph);
    return status;
}

/* A mean keeps six decimal places, or as many as leave room to compare it. */
static void choose_scale(sm_runs *runs, const sm_profile *profile)
{
    bool has_means = sm_profile_has_run_sizes(profile);
    runs->scale = has_means ? sm_metrics_mean_scale(profile, runs->graph.measure.divisor, 10) : 1;
    runs->graph.measure.divisor *= runs->scale;
    runs->graph.calls.divisor *= runs->scale;
}

static void take_mean(sm_run_costs *run, int64_t scale, int64_t size)
{
    for (size_t i = 0; i < run->costs.count; i++) {
        sm_cost *cost = &run->costs.at[i];
        cost->self = (int64_t)sm_divide_rounded((__int128_t)cost->self * scale, size);
        cost->total = (int64_t)sm_divide_rounded((__int128_t)cost->total * scale, size);
        cost->calls = (int64_t)sm_divide_rounded((__int128_t)cost->calls * scale, size);
    }
    run->costs.at[0].calls = scale;
    run->sample_cost *= (double)scale / (double)size;
}

sm_status sm_runs_build(sm_runs *runs, const sm_profile *profile, const sm_stack_groups *functions,
                        sm_metric_id metric, const sm_run_range *sides)
{
    *runs = (sm_runs){0};
    SM_TRY(sm_graph_build(&runs->graph, profile, &(sm_graph_options){functions, .metric = metric}));
    runs->function_count = runs->graph.groups->rows.count;
    choose_scale(runs, profile);
    for (sm_side side = 0; side < SM_SIDES; side++)
        runs->size[side] = sides[side].last - sides[side].first + 1;
    runs->start[SM_AFTER] = runs->size[SM_BEFORE];
    runs->at = SM_NEW_ARRAY(sm_run_costs, (size_t)runs->size[SM_BEFORE] + runs->size[SM_AFTER]);
    if (!runs->at)
        return SM_ERR_MEMORY;
    for (sm_side side = 0; side < SM_SIDES; side++) {
        for (uint32_t number = sides[side].first; number <= sides[side].last; number++) {
            SM_TRY(add_run(runs, profile,
                           &(sm_graph_options){functions, metric, {number, number}, .edges = true}));
            if (runs->scale > 1 || sm_profile_run_size(profile, number) > 1)
                take_mean(&runs->at[runs->count - 1], runs->scale, sm_profile_run_size(profile, number));
        }
    }
    runs->item_count = runs->function_count + runs->edges.count;
    return SM_OK;
}

void sm_runs_fini(sm_runs *runs)
{
    for (uint32_t run = 0; run < runs->count; run++)
        SM_VEC_FINI(&runs->at[run].costs);
    free(runs->at);
    SM_DICT_FINI(&runs->edges);
    sm_graph_fini(&runs->graph);
    *runs = (sm_runs){0};
}
