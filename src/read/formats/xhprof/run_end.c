/* The end of a run: checking it as xhprof_valid_run() does, and handing it to the sink. */
#include "read/formats/xhprof/run.h"

#include "model/bulk.h"

#define INVALID(reason)                                                     \
    {                                                                       \
        "invalid_run", "this XHProf run " reason "; it was left out", false \
    }
static const sm_damage_kind no_main = INVALID("has no main()");
static const sm_damage_kind no_time = INVALID("has neither wt nor samples for main()");
static const sm_damage_kind negative = INVALID("has a negative time");
static const sm_damage_kind too_long = INVALID("has a time of more than a day");
static const sm_damage_kind mixed = INVALID("mixes edges with samples");
static const sm_damage_kind uneven = {
    "uneven_metrics", "its runs do not all have the same metrics; one that a run lacks counts as 0", true};

typedef struct known_key {
    const char *key, *name, *unit;
    unsigned roles;
} known_key;

/* Metrics are declared in this order, and then any others. The mem ones are Tideways'. */
static const known_key known_keys[] = {
    {"wt", "wt", "us", SM_ROLE_TIME},
    {"samples", "samples", "count", 0},
    {"cpu", "cpu", "us", SM_ROLE_CPU},
    {"ut", "ut", "us", 0},
    {"st", "st", "us", 0},
    {"mu", "mu", "bytes", SM_ROLE_MEMORY},
    {"pmu", "pmu", "bytes", 0},
    {"ct", "calls", "count", SM_ROLE_CALLS},
    {"mem.aa", "mem.aa", "bytes", SM_ROLE_ALLOC_SPACE},
};

/* The bit of the column with this key, if it is among those given; otherwise 0. */
static uint64_t bit_of(const sm_xhprof_run *run, uint64_t among, const char *key)
{
    for (size_t i = 0; i < run->column_count; i++) {
        if (sm_slice_is(run->columns[i].key, key))
            return among & (uint64_t)1 << i;
    }
    return 0;
}

static const sm_damage_kind *fault_of(const sm_xhprof_run *run)
{
    if (run->samples.count)
        return run->edges.count ? &mixed : NULL;
    if (!run->main_present)
        return &no_main;
    uint64_t bit = bit_of(run, run->main_present, "wt");
    if (!bit && !(bit = bit_of(run, run->main_present, "samples")))
        return &no_time;
    const sm_xhprof_column *time = &run->columns[__builtin_ctzll(bit)];
    const int64_t day_us = 86400000000, limit = day_us * sm_power_of_ten(time->places);
    for (size_t i = 0; i < time->values.count; i++) {
        if (time->values.at[i] < 0 || time->values.at[i] > limit)
            return time->values.at[i] < 0 ? &negative : &too_long;
    }
    return NULL;
}

/* Flattened for the merge benchmark. */
__attribute__((flatten)) static sm_status find_rows(sm_xhprof_run *run, sm_labels_id labels)
{
    sm_sink *sink = run->sink;
    SM_TRY(SM_VEC_COVER(&run->self, run->nodes.count));
    SM_TRY(SM_VEC_COVER(&run->cost_rows, run->nodes.count));
    SM_TRY(SM_VEC_COVER(&run->edge_rows, run->edges.count));
    /* In a pruned or trimmed run nobody calls some callers. What they call is also in the self cost of some
     * function above, so the empty stack takes it off the whole again. */
    int64_t *is_called = memset(run->self.at, 0, run->nodes.count * sizeof *is_called);
    for (size_t i = 0; i < run->edges.count; i++)
        is_called[run->edges.at[i].callee] = true;
    for (size_t i = 1; i < run->nodes.count; i++) {
        sm_stack_id stack = is_called[i] ? run->nodes.at[i] : SM_STACK_ROOT;
        SM_TRY(sm_sink_row(sink, SM_PART_COSTS, stack, labels, &run->cost_rows.at[i]));
    }
    for (size_t i = 0; i < run->edges.count; i++) {
        sm_xhprof_edge edge = run->edges.at[i];
        SM_TRY(sm_sink_row(sink, SM_PART_EDGES, edge.stack, labels, &run->edge_rows.at[i]));
        run->has_self_edges |= edge.caller == edge.callee;
    }
    sm_sink_source(sink)->marks_recursion = !run->has_self_edges;
    return SM_OK;
}

/* A function's own cost is what comes in less what goes out; its calls are all that come in.
 * Fails like sm_profile_add(). */
static sm_status add_column(sm_xhprof_run *run, const sm_xhprof_column *column, sm_metric_id metric)
{
    sm_profile *profile = run->sink->profile;
    const sm_metric *kept = &profile->metrics.at[metric.row];
    SM_TRY(sm_metric_refine(profile, metric, column->places));
    int64_t factor = sm_power_of_ten(kept->places - column->places);
    const int64_t *values = column->values.at;
    size_t count = column->values.count < run->edges.count ? column->values.count : run->edges.count;
    /* This bounds the sum of magnitudes, so the sums below cannot overflow. */
    SM_TRY(sm_profile_add_all(profile, SM_PART_EDGES, metric, run->edge_rows.at, values, count, factor));

    const sm_xhprof_edge *edges = run->edges.at;
    int64_t *self = memset(run->self.at, 0, run->nodes.count * sizeof *self);
    bool is_calls = kept->roles & SM_ROLE_CALLS;
    for (size_t i = 0; i < count; i++) {
        self[edges[i].callee] += values[i];
        self[edges[i].caller] -= is_calls ? 0 : values[i];
    }
    return sm_profile_add_all(profile, SM_PART_COSTS, metric, run->cost_rows.at + 1, self + 1,
                              run->nodes.count - 1, factor);
}

static sm_status emit_column(sm_xhprof_run *run, const sm_xhprof_column *column, const known_key *kind)
{
    sm_metric_id metric;
    SM_TRY(sm_sink_metric(run->sink, kind->name ? sm_slice_of(kind->name) : column->key,
                          sm_slice_of(kind->unit), kind->roles, &metric));
    sm_status status = add_column(run, column, metric);
    return status == SM_ERR_LIMIT ? sm_sink_overflow(run->sink) : status;
}

static sm_status emit_edges(sm_xhprof_run *run, sm_labels_id labels)
{
    SM_TRY(find_rows(run, labels));
    uint64_t left = run->present;
    for (const known_key *kind = known_keys; kind < known_keys + SM_COUNT(known_keys); kind++) {
        uint64_t bit = bit_of(run, left, kind->key);
        if (bit)
            SM_TRY(emit_column(run, &run->columns[__builtin_ctzll(bit)], kind));
        left &= ~bit;
    }
    for (; left; left &= left - 1)
        SM_TRY(emit_column(run, &run->columns[__builtin_ctzll(left)], &(known_key){.unit = "count"}));
    return SM_OK;
}

static sm_status emit_samples(sm_xhprof_run *run, sm_labels_id labels)
{
    sm_metric_id metric;
    SM_TRY(sm_sink_metric(run->sink, SM_SLICE("samples"), SM_SLICE("count"), 0, &metric));
    for (size_t i = 0; i < run->samples.count; i++) {
        uint32_t row;
        SM_TRY(sm_sink_row(run->sink, SM_PART_SAMPLES, run->samples.at[i], labels, &row));
        SM_TRY(sm_sink_add_decimal(run->sink, SM_PART_SAMPLES, row, metric, (sm_decimal){1, 0}));
    }
    return SM_OK;
}

sm_status sm_xhprof_end(sm_xhprof_run *run, sm_labels_id labels)
{
    sm_sink *sink = run->sink;
    const sm_damage_kind *fault = fault_of(run);
    run->ended++;
    sink->place = run->offset;
    if (fault)
        return sm_sink_itemise(sink, fault);
    if (sink->profile->run_count && run->present != run->kept_columns)
        SM_TRY(sm_sink_damage(sink, &uneven));
    run->kept_columns = run->present;
    sm_sink_next_run(sink);
    return run->samples.count ? emit_samples(run, labels) : emit_edges(run, labels);
}
