/* Collecting the edges or samples of a run. At its end it is checked as xhprof_valid_run() does, and handed
 * to the sink. */
#include "read/formats/xhprof/run.h"

#include "model/bulk.h"
#include "model/identity.h"

enum { MAX_EXPECTED_EDGES = 16 * 1024 };

sm_status sm_xhprof_init(sm_xhprof_run *run, sm_sink *sink)
{
    run->sink = sink;
    return sm_profile_string(sink->profile,
                             SM_SLICE("XHProf records cpu only with XHPROF_FLAGS_CPU, mu and pmu only with "
                                      "XHPROF_FLAGS_MEMORY, and samples only in sample mode"),
                             &sm_sink_source(sink)->hint);
}

sm_status sm_xhprof_begin(sm_xhprof_run *run, uint64_t entries)
{
    run->offset = run->sink->place;
    for (size_t i = 1; i < run->nodes.count; i++)
        run->node_of.at[run->nodes.at[i].row] = 0;
    run->edges.count = run->samples.count = run->nodes.count = 0;
    run->present = run->main_present = 0;
    run->start_ns = 0;
    run->kind = (sm_own_kind){0};
    /* Growing step by step shows in the merge benchmark. */
    SM_TRY(SM_VEC_RESERVE(&run->edges, entries < MAX_EXPECTED_EDGES ? entries : MAX_EXPECTED_EDGES));
    for (size_t i = 0; i < run->column_count; i++)
        run->columns[i].values.count = run->columns[i].places = 0;
    return SM_VEC_PUSH(&run->nodes, SM_STACK_ROOT);
}

/* The "@2" at the end of a name, or nothing. An anonymous class has an @ too, but no number. */
static sm_slice level_of(sm_slice name)
{
    size_t at = name.size;
    while (at && sm_is_digit(name.at[at - 1]))
        at--;
    bool is_marked = at > 1 && at < name.size && name.at[at - 1] == '@';
    return sm_slice_from(name, is_marked ? at - 1 : name.size);
}

static sm_status find_frame(sm_sink *sink, sm_slice name, sm_frame_id *id)
{
    if (!name.size)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "a function has no name");
    sm_slice level = level_of(name);
    sm_function function = {0};
    sm_frame frame = {0};
    SM_TRY(sm_profile_string(sink->profile, sm_slice_head(name, name.size - level.size), &function.name));
    SM_TRY(sm_profile_string(sink->profile, level, &frame.level));
    SM_TRY(sm_profile_function(sink->profile, &function, &frame.function));
    return sm_profile_frame(sink->profile, &frame, id);
}

/* Takes what is before the first "==>" off the text, with the arrow. */
static bool take_caller(sm_slice *text, sm_slice *caller)
{
    const char *arrow = sm_slice_find(*text, "==>");
    if (!arrow)
        return false;
    *caller = sm_slice_between(text->at, arrow);
    *text = sm_slice_from(*text, caller->size + strlen("==>"));
    return true;
}

static sm_status find_stacks(sm_sink *sink, sm_slice key, sm_edge_stacks *stacks)
{
    sm_slice caller;
    sm_frame_id frame;
    if (take_caller(&key, &caller)) {
        SM_TRY(find_frame(sink, caller, &frame));
        SM_TRY(sm_profile_stack(sink->profile, SM_STACK_ROOT, frame, &stacks->caller));
    }
    SM_TRY(find_frame(sink, key, &frame));
    SM_TRY(sm_profile_stack(sink->profile, SM_STACK_ROOT, frame, &stacks->callee));
    return sm_profile_stack(sink->profile, stacks->caller, frame, &stacks->edge);
}

/* Runs of one program list their edges in much the same order, so the next string is tried first. */
static inline sm_status find_key(sm_xhprof_run *run, sm_slice key, sm_string_id *id)
{
    sm_profile *profile = run->sink->profile;
    id->row = run->last_key.row + 1;
    if (id->row >= profile->strings.count || !sm_slice_equal(sm_profile_text(profile, *id), key))
        SM_TRY(sm_profile_string(profile, key, id));
    run->last_key = *id;
    return SM_OK;
}

/* Makes the profile's `edge_of_text` know the keys. Their names are interned after all of them, which keeps
 * the keys next to each other for find_key(). */
static sm_status find_keys(sm_xhprof_run *run, const sm_slice *keys, size_t count, sm_string_id *ids)
{
    sm_profile *profile = run->sink->profile;
    for (size_t i = 0; i < count; i++)
        SM_TRY(find_key(run, keys[i], &ids[i]));
    SM_TRY(SM_VEC_COVER(&profile->edge_of_text, profile->strings.count));
    for (size_t i = 0; i < count; i++) {
        sm_edge_stacks *stacks = &profile->edge_of_text.at[ids[i].row];
        if (!stacks->edge.row)
            SM_TRY(find_stacks(run->sink, keys[i], stacks));
    }
    return SM_OK;
}

/* No branch asks whether the node is new, since that cannot be predicted. There must be room for it. */
static inline uint32_t find_node(sm_xhprof_run *run, sm_stack_id stack, uint32_t *node_count)
{
    uint32_t *node = &run->node_of.at[stack.row], is_new = !*node & (stack.row != 0);
    uint32_t found = *node += is_new * *node_count;
    run->nodes.at[*node_count] = stack;
    *node_count += is_new;
    return found;
}

static sm_status add_edges(sm_xhprof_run *run, const sm_slice *keys, size_t count)
{
    const sm_profile *profile = run->sink->profile;
    sm_string_id ids[SM_XHPROF_BATCH_EDGES];
    SM_TRY(find_keys(run, keys, count, ids));
    SM_TRY(SM_VEC_COVER(&run->node_of, profile->stacks.count));
    SM_TRY(SM_VEC_RESERVE(&run->nodes, run->nodes.count + 2 * count));
    SM_TRY(SM_VEC_RESERVE(&run->edges, run->edges.count + count));
    uint32_t node_count = (uint32_t)run->nodes.count;
    for (size_t i = 0; i < count; i++) {
        sm_edge_stacks stacks = profile->edge_of_text.at[ids[i].row];
        uint32_t caller = find_node(run, stacks.caller, &node_count);
        run->edges.at[run->edges.count++] =
            (sm_xhprof_edge){stacks.edge, caller, find_node(run, stacks.callee, &node_count)};
    }
    run->nodes.count = node_count;
    return SM_OK;
}

sm_status sm_xhprof_add_edge(sm_xhprof_run *run, sm_slice key)
{
    run->in_main = sm_slice_is(key, "main()");
    return add_edges(run, &key, 1);
}

sm_status sm_xhprof_add_batch(sm_xhprof_run *run, const sm_xhprof_batch *batch)
{
    size_t first = run->edges.count, count = batch->edge_count;
    SM_TRY(add_edges(run, batch->keys, count));
    uint64_t present = 0;
    for (size_t i = 0; i < batch->column_count; i++) {
        sm_xhprof_column *column = &run->columns[batch->columns[i]];
        SM_TRY(SM_VEC_RESERVE(&column->values, run->edges.capacity));
        SM_TRY(SM_VEC_COVER(&column->values, first));
        column->values.count = first + count;
        int64_t *values = memcpy(column->values.at + first, batch->values[i], count * sizeof *values);
        for (size_t k = 0; column->places && k < count; k++) {
            if (__builtin_mul_overflow(values[k], sm_power_of_ten(column->places), &values[k]))
                return sm_sink_overflow(run->sink);
        }
        present |= (uint64_t)1 << batch->columns[i];
    }
    run->present |= present;
    for (size_t k = 0; k < count; k++)
        run->main_present |= sm_slice_is(batch->keys[k], "main()") ? present : 0;
    return SM_OK;
}

sm_status sm_xhprof_add_sample(sm_xhprof_run *run, sm_slice timestamp, sm_slice stack)
{
    enum { NS_PLACES = 9 };
    sm_decimal time_ns;
    if (!run->samples.count && !sm_parse_decimal(timestamp, NS_PLACES, 0, &time_ns))
        run->start_ns = time_ns.digits;
    sm_stack_id id = SM_STACK_ROOT;
    for (bool has_more = true; has_more;) {
        sm_slice name = stack;
        sm_frame_id frame;
        has_more = take_caller(&stack, &name);
        SM_TRY(find_frame(run->sink, name, &frame));
        SM_TRY(sm_profile_stack(run->sink->profile, id, frame, &id));
    }
    return SM_VEC_PUSH(&run->samples, id);
}

sm_status sm_xhprof_column_of(sm_xhprof_run *run, sm_slice key, unsigned *column)
{
    for (*column = 0; *column < run->column_count; ++*column) {
        if (sm_slice_equal(run->columns[*column].key, key))
            return SM_OK;
    }
    if (*column == SM_XHPROF_MAX_COLUMNS)
        return sm_sink_fail(run->sink, SM_ERR_LIMIT, "more than %d metrics", SM_XHPROF_MAX_COLUMNS);
    sm_string_id id;
    SM_TRY(sm_profile_string(run->sink->profile, key, &id));
    run->columns[run->column_count++].key = sm_profile_text(run->sink->profile, id);
    return SM_OK;
}

sm_status sm_xhprof_parse_value(sm_xhprof_run *run, sm_slice text, sm_decimal *value)
{
    sm_status status = sm_parse_decimal(text, 0, SM_MAX_PLACES, value);
    if (status == SM_ERR_LIMIT)
        return sm_sink_fail(run->sink, status, "the value overflows: it does not fit in 64 bits");
    return status ? sm_sink_fail(run->sink, status, "the value is not a finite number") : SM_OK;
}

sm_status sm_xhprof_align(sm_xhprof_run *run, sm_xhprof_column *column, sm_decimal *value)
{
    bool overflows = false;
    if (value->places > column->places) {
        int64_t factor = sm_power_of_ten(value->places - column->places);
        for (size_t i = 0; i < column->values.count; i++)
            overflows |= __builtin_mul_overflow(column->values.at[i], factor, &column->values.at[i]);
        column->places = value->places;
    }
    overflows |= __builtin_mul_overflow(value->digits, sm_power_of_ten(column->places - value->places),
                                        &value->digits);
    return overflows ? sm_sink_overflow(run->sink) : SM_OK;
}

void sm_xhprof_fini(sm_xhprof_run *run)
{
    SM_VEC_FINI(&run->nodes);
    SM_VEC_FINI(&run->node_of);
    for (size_t i = 0; i < run->column_count; i++)
        SM_VEC_FINI(&run->columns[i].values);
    SM_VEC_FINI(&run->edges);
    SM_VEC_FINI(&run->samples);
    SM_VEC_FINI(&run->edge_rows);
    SM_VEC_FINI(&run->cost_rows);
    SM_VEC_FINI(&run->self);
}

bool sm_xhprof_is_timestamp(sm_slice key)
{
    sm_slice microseconds;
    uint64_t number;
    return sm_slice_cut_last(&key, '.', &microseconds) && sm_parse_u64(key, &number) &&
           sm_parse_u64(microseconds, &number);
}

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
    bool has_self_edges = false;
    for (size_t i = 0; i < run->edges.count; i++) {
        sm_xhprof_edge edge = run->edges.at[i];
        SM_TRY(sm_sink_row(sink, SM_PART_EDGES, edge.stack, labels, &run->edge_rows.at[i]));
        has_self_edges |= edge.caller == edge.callee;
    }
    run->kind.marks_recursion = !has_self_edges;
    run->has_self_edges |= has_self_edges;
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
    run->kind.metrics[run->kind.metric_count++] = (uint8_t)metric.row;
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
    if (!run->sample_type) {
        SM_TRY(sm_sink_type_without_events(run->sink, &run->sample_type));
        SM_TRY(sm_sink_type_metric(run->sink, run->sample_type, SM_SLICE("samples"), SM_SLICE("count"), 0));
    }
    run->kind.metrics[run->kind.metric_count++] = (uint8_t)run->sample_type->values.at[0].metric.row;
    for (size_t i = 0; i < run->samples.count; i++) {
        sm_event event = {SM_NULL, SM_NULL, SM_NULL, run->samples.at[i], labels, .thread_index = 1};
        SM_TRY(sm_sink_decimal_sample(run->sink, run->sample_type, &event, &(sm_decimal){1, 0}));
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
    SM_TRY(sm_sink_run_start(sink, run->start_ns));
    SM_TRY(run->samples.count ? emit_samples(run, labels) : emit_edges(run, labels));
    return sink->options->runs ? sm_profile_note_own_kind(sink->profile, run->kind) : SM_OK;
}
