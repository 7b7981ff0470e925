/* XHProf runs, serialised or as JSON. A run is one map, of edges or of samples:
 *
 *     "main()==>f"        => {ct: 2, wt: 130, ...}     calls and inclusive costs
 *     "main()"            => {ct: 1, wt: 150, ...}     a root
 *     "1700000000.100000" => "main()==>f==>f@1"        sample mode
 *
 * `f@1` is f while it is already on the stack once. Tideways writes many roots, and some producers write
 * edges from a function to itself. Runs may follow each other in one file.
 *
 * A run is held until its end, since only then is it known whether it is valid and what its labels are. */
#include <inttypes.h>

#include "base/cycles.h"
#include "base/dates.h"
#include "base/scan.h"
#include "base/secrets.h"
#include "model/bulk.h"
#include "model/identity.h"
#include "model/labels.h"
#include "read/common/json_sink.h"

#define ARROW "==>"

enum { MAX_COLUMNS = SM_MAX_OWN_METRICS, MAX_EXPECTED = 16 * 1024, MAP_HEAD_BYTES = 16 * 1024 };
enum { SECOND = 9, MILLISECOND = 6, MICROSECOND = 3 }; /* in ns, as powers of ten */

/* The values under one key, such as "wt". */
typedef struct value_column {
    sm_slice key;
    sm_i64_vec values; /* by entry, times 10^places; empty if the run has none; those it lacks are 0 */
    unsigned places;
    unsigned kind; /* a row of `kinds` */
} value_column;

/* One object serves all the runs of an input. */
typedef struct xhprof_run {
    sm_sink *sink;
    value_column columns[MAX_COLUMNS];
    size_t column_count;
    uint32_t ended; /* runs, valid or not */
    bool has_self_edges;
    sm_string_id last_key;

    /* Of the current run. */
    uint64_t offset;
    int64_t start_ns; /* since 1970, or 0 */
    /* The string of each edge's key, or the stack of each sample. At the run's end its row takes its place.
     */
    sm_u32_vec entries;
    size_t sample_count;
    const value_column *main_column; /* of those that main() has, the one whose kind comes first */
    bool in_main;

    /* Room for the work at a run's end. A node is a function at one level of recursion, and node 0 is the
     * caller of the roots. */
    SM_VEC(sm_edge) edges;
    sm_u32_vec nodes;   /* the stack of each one's frame alone, until its row takes its place */
    sm_u32_vec node_of; /* by such a stack */
    sm_i64_vec self;    /* by node */
} xhprof_run;

/* Metrics are declared in this order. The mem ones are Tideways', and the last row is for any other key. */
static const struct {
    const char *key, *name, *unit;
    unsigned roles;
} kinds[] = {
    {"wt", "wt", "us", SM_ROLE_TIME},
    {"samples", "samples", "count", 0},
    {"cpu", "cpu", "us", SM_ROLE_CPU},
    {"ut", "ut", "us", 0},
    {"st", "st", "us", 0},
    {"mu", "mu", "bytes", SM_ROLE_MEMORY},
    {"pmu", "pmu", "bytes", 0},
    {"ct", "calls", "count", SM_ROLE_CALLS},
    {"mem.aa", "mem.aa", "bytes", SM_ROLE_ALLOC_SPACE},
    {NULL, NULL, "count", 0},
};
enum { KIND_SAMPLES = 1 };

static sm_status start_runs(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    xhprof_run *run = state;
    run->sink = sink;
    return sm_profile_string(sink->profile,
                             SM_SLICE("XHProf records cpu only with XHPROF_FLAGS_CPU, mu and pmu only with "
                                      "XHPROF_FLAGS_MEMORY, and samples only in sample mode"),
                             &sm_sink_source(sink)->hint);
}

static void run_fini(xhprof_run *run)
{
    for (size_t i = 0; i < run->column_count; i++)
        SM_VEC_FINI(&run->columns[i].values);
    SM_VEC_FINI(&run->entries);
    SM_VEC_FINI(&run->edges);
    SM_VEC_FINI(&run->nodes);
    SM_VEC_FINI(&run->node_of);
    SM_VEC_FINI(&run->self);
}

/* Begins a run at the sink's place. The `expected` number of entries is only a hint, and may be 0. */
static sm_status begin_run(xhprof_run *run, uint64_t expected)
{
    run->offset = run->sink->place;
    run->start_ns = 0;
    run->entries.count = run->sample_count = 0;
    run->main_column = NULL;
    for (size_t i = 0; i < run->column_count; i++)
        run->columns[i].values.count = run->columns[i].places = 0;
    /* Growing step by step shows in the merge benchmark. */
    return SM_VEC_RESERVE(&run->entries, expected < MAX_EXPECTED ? expected : MAX_EXPECTED);
}

/* Takes what is before the first arrow off the text, with the arrow. */
static bool take_caller(sm_slice *text, sm_slice *caller)
{
    const char *arrow = sm_slice_find(*text, ARROW);
    if (!arrow)
        return false;
    *caller = sm_slice_between(text->at, arrow);
    *text = sm_slice_from(*text, caller->size + strlen(ARROW));
    return true;
}

/* A name can end in a level, such as "@2". An anonymous class has an @ too, but no number. */
static sm_status find_frame(sm_sink *sink, sm_slice name, sm_frame_id *id)
{
    if (!name.size)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "a function has no name");
    size_t digits_at = name.size;
    while (digits_at && sm_is_digit(name.at[digits_at - 1]))
        digits_at--;
    bool has_level = digits_at > 1 && digits_at < name.size && name.at[digits_at - 1] == '@';
    size_t level_at = has_level ? digits_at - 1 : name.size;
    sm_function function = {0};
    sm_frame frame = {0};
    SM_TRY(sm_profile_string(sink->profile, sm_slice_head(name, level_at), &function.name));
    SM_TRY(sm_profile_string(sink->profile, sm_slice_from(name, level_at), &frame.level));
    return sm_sink_frame_in(sink, function, frame, id);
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

/* Runs of one program list their edges in much the same order, so the next string is tried first. To keep the
 * keys next to each other, they are only taken apart at the run's end. */
static inline sm_status add_edge(xhprof_run *run, sm_slice key)
{
    sm_profile *profile = run->sink->profile;
    /* If a name may be missing, this is the time to find out, while the place is known. */
    if (SM_UNLIKELY(!key.size || sm_slice_starts(key, ARROW) || sm_slice_ends(key, ARROW)))
        SM_TRY(find_stacks(run->sink, key, &(sm_edge_stacks){0}));
    sm_string_id *id = &run->last_key;
    if (++id->row >= profile->strings.count || !sm_slice_equal(sm_profile_text(profile, *id), key))
        SM_TRY(sm_profile_string(profile, key, id));
    run->in_main = sm_slice_is(key, "main()");
    return SM_VEC_PUSH(&run->entries, id->row);
}

static sm_status find_column(xhprof_run *run, sm_slice key, value_column **column)
{
    for (*column = run->columns; *column < run->columns + run->column_count; ++*column) {
        if (sm_slice_equal((*column)->key, key))
            return SM_OK;
    }
    if (run->column_count == MAX_COLUMNS)
        return sm_sink_fail(run->sink, SM_ERR_LIMIT, "more than %d metrics", MAX_COLUMNS);
    sm_string_id id;
    SM_TRY(sm_profile_string(run->sink->profile, key, &id));
    unsigned kind = 0;
    while (kinds[kind].key && !sm_slice_is(key, kinds[kind].key))
        kind++;
    run->columns[run->column_count++] = (value_column){sm_profile_text(run->sink->profile, id), .kind = kind};
    return SM_OK;
}

/* Sets a value of the last entry. */
static sm_status set_value(xhprof_run *run, value_column *column, sm_slice text)
{
    sm_decimal value;
    sm_status status = sm_parse_decimal(text, 0, SM_MAX_PLACES, &value);
    if (status)
        return sm_sink_fail(run->sink, status, "the value %s",
                            status == SM_ERR_LIMIT ? "overflows: it does not fit in 64 bits"
                                                   : "is not a finite number");
    if (run->in_main && (!run->main_column || column->kind < run->main_column->kind))
        run->main_column = column;
    /* Covering all that is allocated makes growth rare. */
    SM_TRY(SM_VEC_COVER(&column->values, run->entries.capacity));
    int64_t *values = column->values.at;
    bool overflows = false;
    for (; column->places < value.places; column->places++) {
        for (size_t i = 0; i < column->values.count; i++)
            overflows |= __builtin_mul_overflow(values[i], 10, &values[i]);
    }
    overflows |= __builtin_mul_overflow(value.digits, sm_power_of_ten(column->places - value.places),
                                        &values[run->entries.count - 1]);
    return overflows ? sm_sink_overflow(run->sink) : SM_OK;
}

/* Hot. Does the same for a whole number if it only has to be stored, which is nearly always. */
static inline bool store_value(xhprof_run *run, value_column *column, int64_t value)
{
    if (SM_UNLIKELY(column->places || column->values.count < run->entries.count || run->in_main))
        return false;
    column->values.at[run->entries.count - 1] = value;
    return true;
}

/* 0 unless the number, in that unit, is a time. */
static int64_t parse_time_ns(sm_slice text, int unit)
{
    sm_decimal value;
    return !sm_parse_decimal(text, unit, 0, &value) && sm_is_time(value.digits) ? value.digits : 0;
}

/* Such as "1700000000.100000". */
static bool is_timestamp(sm_slice key)
{
    sm_slice microseconds;
    uint64_t number;
    return sm_slice_cut_last(&key, '.', &microseconds) && sm_parse_u64(key, &number) &&
           sm_parse_u64(microseconds, &number);
}

/* The first one's timestamp dates the run. */
static sm_status add_sample(xhprof_run *run, sm_slice timestamp, sm_slice stack)
{
    if (!run->sample_count++)
        run->start_ns = parse_time_ns(timestamp, SECOND);
    sm_stack_id id = SM_STACK_ROOT;
    for (bool has_more = true; has_more;) {
        sm_slice name = stack;
        sm_frame_id frame;
        has_more = take_caller(&stack, &name);
        SM_TRY(find_frame(run->sink, name, &frame));
        SM_TRY(sm_profile_stack(run->sink->profile, id, frame, &id));
    }
    value_column *column;
    SM_TRY(SM_VEC_PUSH(&run->entries, id.row));
    SM_TRY(find_column(run, SM_SLICE("samples"), &column));
    return set_value(run, column, SM_SLICE("1"));
}

/* What makes the run invalid, as in xhprof_valid_run(), or NULL. */
static const char *fault_of(const xhprof_run *run)
{
    if (run->sample_count)
        return run->sample_count < run->entries.count ? "mixes edges with samples" : NULL;
    const value_column *time = run->main_column;
    if (!time || time->kind > KIND_SAMPLES)
        return time ? "has neither wt nor samples for main()" : "has no main()";
    const int64_t day_us = 86400000000, limit = day_us * sm_power_of_ten(time->places);
    for (size_t i = 0; i < time->values.count; i++) {
        if (time->values.at[i] < 0 || time->values.at[i] > limit)
            return time->values.at[i] < 0 ? "has a negative time" : "has a time of more than a day";
    }
    return NULL;
}

/* No branch asks whether the node is new, since that cannot be predicted. There must be room for it. */
static inline uint32_t find_node(xhprof_run *run, sm_stack_id stack)
{
    uint32_t *node = &run->node_of.at[stack.row], is_new = !*node & (stack.row != 0);
    uint32_t found = *node += is_new * (uint32_t)run->nodes.count;
    run->nodes.at[run->nodes.count] = stack.row;
    run->nodes.count += is_new;
    return found;
}

/* Makes the graph of the keys, and finds its rows. Flattened for the merge benchmark. */
__attribute__((flatten)) static sm_status find_rows(xhprof_run *run, sm_labels_id labels, sm_own_kind *own)
{
    sm_sink *sink = run->sink;
    sm_profile *profile = sink->profile;
    size_t count = run->entries.count;
    SM_TRY(SM_VEC_COVER(&profile->edge_of_text, profile->strings.count));
    SM_TRY(SM_VEC_RESERVE(&run->edges, count));
    SM_TRY(SM_VEC_RESERVE(&run->nodes, 2 * count + 1));
    SM_TRY(SM_VEC_RESERVE(&run->self, 2 * count + 1));
    bool *is_called = memset(run->self.at, 0, 2 * count + 1); /* by node, in room that is still free */
    run->nodes.count = 1;
    own->marks_recursion = true;
    for (size_t i = 0; i < count; i++) {
        sm_edge_stacks *stacks = &profile->edge_of_text.at[run->entries.at[i]];
        if (SM_UNLIKELY(!stacks->edge.row))
            SM_TRY(find_stacks(sink, profile->strings.at[run->entries.at[i]], stacks));
        SM_TRY(SM_VEC_COVER(&run->node_of, profile->stacks.count));
        run->edges.at[i].caller = find_node(run, stacks->caller);
        run->edges.at[i].callee = find_node(run, stacks->callee);
        is_called[run->edges.at[i].callee] = true;
        own->marks_recursion &= stacks->caller.row != stacks->callee.row;
        SM_TRY(sm_sink_row(sink, SM_PART_EDGES, stacks->edge, labels, &run->entries.at[i]));
    }
    run->has_self_edges |= !own->marks_recursion;
    sm_sink_source(sink)->marks_recursion = !run->has_self_edges;

    /* In a pruned or trimmed run nobody calls some callers. What they call is also in the self cost of some
     * function above, so the empty stack takes it off the whole again. */
    for (size_t i = 1; i < run->nodes.count; i++) {
        run->node_of.at[run->nodes.at[i]] = 0;
        sm_stack_id stack = {is_called[i] ? run->nodes.at[i] : SM_STACK_ROOT.row};
        SM_TRY(sm_sink_row(sink, SM_PART_COSTS, stack, labels, &run->nodes.at[i]));
    }
    return SM_OK;
}

/* A function's own cost is what comes in less what goes out; its calls are all that come in.
 * Fails like sm_profile_add(). */
static sm_status add_column(xhprof_run *run, const value_column *column, sm_metric_id metric)
{
    sm_profile *profile = run->sink->profile;
    const sm_metric *kept = &profile->metrics.at[metric.row];
    SM_TRY(sm_metric_refine(profile, metric, column->places));
    int64_t factor = sm_power_of_ten(kept->places - column->places);
    const int64_t *values = column->values.at;
    size_t count = column->values.count < run->entries.count ? column->values.count : run->entries.count;
    if (run->sample_count)
        return sm_profile_add_all(profile, SM_PART_SAMPLES, metric, run->entries.at, values, count, factor);
    /* This bounds the sum of magnitudes, so the sums below cannot overflow. */
    SM_TRY(sm_profile_add_all(profile, SM_PART_EDGES, metric, run->entries.at, values, count, factor));

    int64_t *self = memset(run->self.at, 0, run->nodes.count * sizeof *self);
    bool is_calls = kept->roles & SM_ROLE_CALLS;
    for (size_t i = 0; i < count; i++) {
        self[run->edges.at[i].callee] += values[i];
        self[run->edges.at[i].caller] -= is_calls ? 0 : values[i];
    }
    return sm_profile_add_all(profile, SM_PART_COSTS, metric, run->nodes.at + 1, self + 1,
                              run->nodes.count - 1, factor);
}

static sm_status report_run(xhprof_run *run, sm_labels_id labels)
{
    sm_sink *sink = run->sink;
    sm_own_kind own = {0};
    size_t known = sink->profile->metrics.count; /* from earlier runs */
    if (!run->sample_count)
        SM_TRY(find_rows(run, labels, &own));
    for (uint32_t *entry = run->entries.at; entry < run->entries.at + run->sample_count; entry++)
        SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, (sm_stack_id){*entry}, labels, entry));
    for (unsigned kind = 0; kind < SM_COUNT(kinds); kind++) {
        for (value_column *column = run->columns; column < run->columns + run->column_count; column++) {
            if (column->kind != kind || !column->values.count)
                continue;
            sm_metric_id metric;
            SM_TRY(sm_sink_metric(sink, kinds[kind].name ? sm_slice_of(kinds[kind].name) : column->key,
                                  sm_slice_of(kinds[kind].unit), kinds[kind].roles, &metric));
            own.metrics[own.metric_count++] = (uint8_t)metric.row;
            sm_status status = add_column(run, column, metric);
            SM_TRY(status == SM_ERR_LIMIT ? sm_sink_overflow(sink) : status);
        }
    }
    if (known && (own.metric_count < known || sink->profile->metrics.count > known))
        SM_TRY(sm_sink_note(sink, "uneven_metrics",
                            "its runs do not all have the same metrics; one that a run lacks counts as 0"));
    return sink->options->runs ? sm_profile_note_own_kind(sink->profile, own) : SM_OK;
}

/* Hands the run to the sink, or names it as invalid. */
static sm_status end_run(xhprof_run *run, sm_labels_id labels)
{
    sm_sink *sink = run->sink;
    const char *fault = fault_of(run);
    run->ended++;
    sink->place = run->offset;
    if (fault) {
        sm_error text;
        sm_error_set(&text, "this XHProf run %s; it was left out", fault);
        return sm_sink_itemise(sink, &(sm_damage_kind){"invalid_run", text.message, false});
    }
    sm_sink_next_run(sink);
    SM_TRY(sm_sink_run_start(sink, run->start_ns));
    return report_run(run, labels);
}

/* Part of a call graph gives wrong self costs, so a cut run is of no use; whole ones before it are. */
static sm_status drop_cut_run(const xhprof_run *run, const char *sign)
{
    return run->ended ? sm_sink_cut(run->sink)
                      : sm_sink_fail(run->sink, SM_ERR_FORMAT, "%s; is the file cut short?", sign);
}

/* PHP's serialize(). Only its arrays, strings and numbers can be part of a run.
 *
 *     a:2:{s:10:"main()==>f";a:2:{s:2:"ct";i:1;s:2:"wt";d:7.5;}s:6:"main()";a:2:{...}}
 *
 * A string's length counts bytes, and nothing in it is escaped. An entry of the outer array is taken whole,
 * or put off until more bytes have come. */

/* Not a failure: the bytes ran out. */
#define NEEDS_MORE SM_ERR_NOT_FOUND

enum { SAFE_DIGITS = 18, MAX_NUMBER_BYTES = 400, MAX_ENTRY_BYTES = 256 * 1024 * 1024, SEAM_BYTES = 1024 };

/* The bytes before a number, such as `s:2:"wt";i:`. Nearly every edge has the same ones in the same order,
 * and knowing them again saves parsing them (benchmark: merge-xhprof). */
typedef struct lead_in {
    __uint128_t bytes, mask;
    size_t size; /* 0 if none is known */
    value_column *column;
} lead_in;

typedef struct serial_reader {
    xhprof_run run;                      /* first */
    const char *used, *at, *end;         /* `used` is the first byte of the step that is being taken */
    uint64_t offset;                     /* of `used` */
    sm_buffer rest;                      /* the start of an entry that a chunk's end has cut */
    uint64_t entry_count;                /* that the run says it has */
    uint64_t string_offset, string_size; /* of the string that waits for more bytes; size 0 if none does */
    bool in_run, in_noise;               /* noise is a line after a run that is not one */
    lead_in lead_ins[MAX_COLUMNS];       /* by position in an edge */
} serial_reader;

static sm_sink *sink_at(const serial_reader *r, const char *at)
{
    r->run.sink->place = r->offset + (uint64_t)(at - r->used);
    return r->run.sink;
}

static bool sees(const serial_reader *r, char byte)
{
    return r->at < r->end && *r->at == byte;
}

static sm_status fail_expected(const serial_reader *r, const char *wanted)
{
    if (r->at == r->end)
        return NEEDS_MORE;
    return sm_sink_fail(sink_at(r, r->at), SM_ERR_FORMAT, "expected %s in the serialised data", wanted);
}

/* Where a value should start. */
static sm_status fail_type(const serial_reader *r, const char *wanted)
{
    bool is_object = sees(r, 'O') || sees(r, 'C') || sees(r, 'E');
    if (!is_object && !sees(r, 'R') && !sees(r, 'r'))
        return fail_expected(r, wanted);
    return sm_sink_fail(sink_at(r, r->at), SM_ERR_FORMAT,
                        "a serialised %s cannot be part of an XHProf run; expected %s",
                        is_object ? "object" : "reference", wanted);
}

static inline sm_status take(serial_reader *r, const char *bytes)
{
    if (SM_UNLIKELY(!sm_slice_starts(sm_slice_between(r->at, r->end), bytes))) {
        for (; sees(r, *bytes); bytes++)
            r->at++;
        return fail_expected(r, (char[]){'\'', *bytes, '\'', '\0'});
    }
    r->at += strlen(bytes);
    return SM_OK;
}

/* Takes `a:3:{` or `s:3:"`. */
static inline sm_status take_size(serial_reader *r, const char *before, uint64_t *size, const char *after)
{
    SM_TRY(take(r, before));
    const char *start = r->at;
    for (*size = 0; r->at < r->end && sm_is_digit(*r->at); r->at++)
        *size = *size * 10 + (uint64_t)(*r->at - '0');
    if (r->at - start > SAFE_DIGITS)
        return sm_sink_fail(sink_at(r, start), SM_ERR_FORMAT, "this length goes past the end of the input");
    return r->at == start ? fail_expected(r, "a length") : take(r, after);
}

static inline sm_status take_string(serial_reader *r, sm_slice *text)
{
    const char *start = r->at;
    uint64_t size;
    SM_TRY(take_size(r, "s:", &size, ":\""));
    if (size > (size_t)(r->end - r->at)) {
        r->string_offset = sink_at(r, start)->place;
        r->string_size = size;
        return NEEDS_MORE;
    }
    *text = (sm_slice){r->at, size};
    r->at += size;
    if (r->at < r->end && *r->at != '"')
        return sm_sink_fail(
            sink_at(r, start), SM_ERR_FORMAT,
            "this string is not %" PRIu64 " bytes long, as it says; was the file edited or recoded?", size);
    return take(r, "\";");
}

/* Takes `i:12;` or `d:1.5;`. */
static sm_status take_number(serial_reader *r, const char *type, const char *wanted, sm_slice *text)
{
    SM_TRY(sees(r, *type) ? take(r, type) : fail_type(r, wanted));
    const char *start = r->at;
    while (r->at < r->end && *r->at != ';' && r->at - start < MAX_NUMBER_BYTES)
        r->at++;
    *text = sm_slice_between(start, r->at);
    return take(r, ";");
}

/* PHP makes an integer of any key that looks like one. */
static inline sm_status take_key(serial_reader *r, sm_slice *key)
{
    return sees(r, 's') ? take_string(r, key) : take_number(r, "i:", "a key", key);
}

/* Takes `s:2:"wt";i:130;`, and learns its lead-in. */
__attribute__((noinline)) static sm_status take_value(serial_reader *r, lead_in *lead)
{
    const char *start = r->at;
    sm_slice key = SM_SLICE(""), text = key;
    *lead = (lead_in){0};
    SM_TRY(take_key(r, &key));
    sink_at(r, start);
    SM_TRY(find_column(&r->run, key, &lead->column));
    SM_TRY(take_number(r, sees(r, 'd') ? "d:" : "i:", "a number", &text));
    if (text.at - start <= (ptrdiff_t)sizeof lead->bytes) {
        lead->size = (size_t)(text.at - start);
        memcpy(&lead->bytes, start, lead->size);
        memset(&lead->mask, 0xff, lead->size);
    }
    sink_at(r, text.at);
    return set_value(&r->run, lead->column, text);
}

/* Takes a whole number after a known lead-in, and leaves anything else to take_value(), which alone decides
 * what is wrong with a text. This looks at the padding. */
static inline bool take_usual_value(serial_reader *r, const lead_in *lead)
{
    __uint128_t bytes;
    memcpy(&bytes, r->at, sizeof bytes);
    /* Lengths vary, so a loop over the digits would be mispredicted. */
    const char *at = r->at + lead->size;
    unsigned sign = *at == '-', size = (unsigned)__builtin_ctzll(~(sm_scan_digits_16(at) | sign));
    if (SM_UNLIKELY(!lead->size || (bytes & lead->mask) != lead->bytes || size == sign ||
                    at + size >= r->end || at[size] != ';'))
        return false;
    int64_t value = (int64_t)sm_scan_long_number(at + sign, size - sign);
    if (!store_value(&r->run, lead->column, sign ? -value : value))
        return false;
    r->at = at + size + 1;
    return true;
}

static sm_status take_edge(serial_reader *r, sm_slice key)
{
    uint64_t count = 0;
    SM_TRY(take_size(r, "a:", &count, ":{"));
    if (count > MAX_COLUMNS)
        return sm_sink_fail(sink_at(r, r->at), SM_ERR_LIMIT, "more than %d metrics", MAX_COLUMNS);
    SM_TRY(add_edge(&r->run, key));
    sm_status status = SM_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = take_usual_value(r, &r->lead_ins[i]) ? SM_OK : take_value(r, &r->lead_ins[i]);
    status = status ? status : take(r, "}");
    /* An edge that is put off will be added again, with the same values. */
    r->run.entries.count -= status == NEEDS_MORE;
    return status;
}

/* Flattened for the merge benchmark. */
__attribute__((flatten)) static sm_status take_entry(serial_reader *r)
{
    sm_slice key = SM_SLICE(""), stack = key;
    SM_TRY(take_key(r, &key));
    if (sees(r, 'a'))
        return take_edge(r, key);
    if (!sees(r, 's') || !is_timestamp(key))
        return fail_type(r, "an array of values");
    SM_TRY(take_string(r, &stack));
    return add_sample(&r->run, key, stack);
}

/* Takes white space, a run's opening, or noise such as the prompt that follows `cat`. */
static sm_status take_between_runs(serial_reader *r)
{
    if (r->in_noise || sm_is_space(*r->at)) {
        r->in_noise &= *r->at++ != '\n';
        return SM_OK;
    }
    sm_slice left = sm_slice_between(r->at, r->end);
    if (r->run.ended && !sm_slice_starts(left, "a:") && !sm_slice_is(left, "a")) {
        r->in_noise = true;
        return sm_sink_damage(r->run.sink, &sm_damage_bad_line);
    }
    SM_TRY(sees(r, 'a') ? take_size(r, "a:", &r->entry_count, ":{") : fail_type(r, "an array"));
    r->in_run = true;
    return begin_run(&r->run, r->entry_count);
}

static sm_status step(serial_reader *r)
{
    r->run.sink->place = r->offset;
    if (!r->in_run)
        return take_between_runs(r);
    if (r->run.entries.count < r->entry_count)
        return take_entry(r);
    SM_TRY(take(r, "}"));
    r->in_run = false;
    return end_run(&r->run, SM_NO_LABELS);
}

/* Leaves in `bytes` what could not be used yet. */
static sm_status parse(serial_reader *r, sm_slice *bytes)
{
    sm_status status = SM_OK;
    r->string_size = 0;
    r->end = sm_slice_end(*bytes);
    for (r->used = r->at = bytes->at; r->at < r->end && !(status = step(r)); r->used = r->at)
        r->offset += (uint64_t)(r->at - r->used);
    *bytes = sm_slice_between(r->used, r->end);
    return status == NEEDS_MORE ? SM_OK : status;
}

static sm_status feed(void *state, sm_sink *sink, sm_slice bytes)
{
    serial_reader *r = state;
    sm_buffer *rest = &r->rest;
    r->offset = sink->place -= rest->count;
    if (rest->count > MAX_ENTRY_BYTES)
        return sm_sink_fail(sink, SM_ERR_LIMIT, "this entry is longer than %d MiB", MAX_ENTRY_BYTES >> 20);
    /* The entry that the last chunk's end has cut is completed by copying little more than it needs. */
    while (rest->count && bytes.size) {
        sm_slice piece = sm_slice_head(bytes, rest->count + SEAM_BYTES);
        sm_buffer_add(rest, piece);
        sm_buffer_repeat(rest, '\0', SM_SCAN_PAD);
        SM_TRY(rest->status);
        sm_slice left = {rest->at, rest->count - SM_SCAN_PAD};
        SM_TRY(parse(r, &left));
        bool is_past_seam = left.size <= piece.size;
        bytes = sm_slice_from(bytes, is_past_seam ? piece.size - left.size : piece.size);
        rest->count = is_past_seam ? 0 : left.size;
        if (left.at != rest->at)
            memmove(rest->at, left.at, rest->count);
    }
    SM_TRY(bytes.size ? parse(r, &bytes) : SM_OK);
    sm_buffer_add(rest, bytes);
    return rest->status;
}

static sm_status finish_serial(void *state, sm_sink *sink)
{
    serial_reader *r = state;
    sm_error sign = {"an array's length goes past the end of the input"};
    if (r->string_size && !r->run.ended) {
        sink->place = r->string_offset;
        sm_error_set(&sign, "this string's length, %" PRIu64 ", goes past the end of the input",
                     r->string_size);
    }
    return r->in_run || r->rest.count ? drop_cut_run(&r->run, sign.message) : SM_OK;
}

static void serial_fini(void *state)
{
    serial_reader *r = state;
    sm_buffer_fini(&r->rest);
    run_fini(&r->run);
}

/* No other profiler uses serialize(), so whatever is wrong further on deserves the parser's message. */
static sm_evidence detect_serial(sm_slice head)
{
    head = sm_slice_trim(head);
    bool is_array = sm_slice_skip(&head, "a");
    if (!is_array && !sm_slice_skip(&head, "O"))
        return SM_NO;
    size_t size = 0;
    for (bool has_colon = sm_slice_skip(&head, ":");
         has_colon && size < head.size && sm_is_digit(head.at[size]);)
        size++;
    if (size + 2 > head.size)
        return SM_NEED_MORE;
    return size && sm_slice_starts(sm_slice_from(head, size), is_array ? ":{" : ":\"") ? SM_YES : SM_NO;
}

const sm_format sm_format_xhprof_serialized = {
    .name = "xhprof",
    .kind = SM_STREAM,
    .detect = detect_serial,
    .reader_size = sizeof(serial_reader),
    .start = start_runs,
    .feed = feed,
    .finish = finish_serial,
    .reader_fini = serial_fini,
};

/* JSON. XHGui wraps each map in a document, one to a line or all in an array:
 *
 *     {"profile": MAP, "meta": {"url": "/a?b=1", "request_ts": {"sec": 1700000000}, "env": {...}, ...}}
 *
 * Only what the rules name is ever looked at, which keeps the secrets in `env` and `SERVER` out. A URL can
 * hold any secret too, so only its route is interned. For a command, XHGui's collectors put the script and
 * its arguments there. PHP writes an empty map as []. The rules let null in so that it is refused, not
 * skipped. */

enum { PATH, URL, SIMPLE_URL, DATE, TEXTS_END }; /* PATH is no node; its text is room for making routes */
/* The fields that can give the time, the best first; then the members that they can have. */
enum { TS_MICRO = TEXTS_END, SERVER_FLOAT, TS, SERVER_TIME, SEC, USEC, MILLISECONDS, TIMES_END };
enum { SERVER = TIMES_END, META, DOCUMENTS, DOCUMENT, MAP, EDGE, VALUE, SAMPLE };

typedef struct json_reader {
    sm_json_sink text; /* first */
    xhprof_run run;
    bool is_xhgui;
    /* Of the current document, by node. The first release read `sec` and `usec` only as plain integers. */
    sm_buffer texts[TEXTS_END];
    int64_t times_ns[TIMES_END], former_ns[TIMES_END];
    int time_field; /* that is being read */
} json_reader;

/* With its first rule this reads bare maps, and without it documents. A time can be PHP's MongoDate, PHP's
 * UTCDateTime or MongoDB's extended JSON. */
static const sm_json_rule rules[] = {
    {SM_JSON_TOP, NULL, SM_JSON_OBJECT | SM_JSON_ARRAY, MAP},
    {SM_JSON_TOP, NULL, SM_JSON_OBJECT, DOCUMENT},
    {SM_JSON_TOP, NULL, SM_JSON_ARRAY, DOCUMENTS},
    {DOCUMENTS, NULL, SM_JSON_OBJECT, DOCUMENT},
    {DOCUMENT, "profile", SM_JSON_OBJECT | SM_JSON_ARRAY, MAP},
    {DOCUMENT, "meta", SM_JSON_OBJECT | SM_JSON_ARRAY, META},
    {MAP, NULL, SM_JSON_OBJECT | SM_JSON_ARRAY, EDGE},
    {MAP, NULL, SM_JSON_STRING | SM_JSON_NULL, SAMPLE},
    {EDGE, NULL, SM_JSON_NUMBER | SM_JSON_NULL, VALUE},
    {META, "url", SM_JSON_ANY, URL},
    {META, "simple_url", SM_JSON_ANY, SIMPLE_URL},
    {META, "request_date", SM_JSON_ANY, DATE},
    {META, "request_ts", SM_JSON_ANY, TS},
    {META, "request_ts_micro", SM_JSON_ANY, TS}, /* it has the same members; see take_time() */
    {META, "SERVER", SM_JSON_ANY, SERVER},
    {SERVER, "REQUEST_TIME", SM_JSON_ANY, SERVER_TIME},
    {SERVER, "REQUEST_TIME_FLOAT", SM_JSON_ANY, SERVER_FLOAT},
    {TS, "sec", SM_JSON_ANY, SEC},
    {TS, "usec", SM_JSON_ANY, USEC},
    {TS, "milliseconds", SM_JSON_ANY, MILLISECONDS},
    {TS, "$date", SM_JSON_ANY, MILLISECONDS},
    {SEC, NULL, SM_JSON_ANY, SEC}, /* as in {"$numberLong": "1700000000"} */
    {USEC, NULL, SM_JSON_ANY, USEC},
    {MILLISECONDS, NULL, SM_JSON_ANY, MILLISECONDS},
    {0},
};

static sm_status take_text(json_reader *r, int node, sm_slice text)
{
    sm_sink_source(r->run.sink)->detail |= SM_DETAIL_LABELS;
    if (text.size && r->run.sink->options->labels) {
        r->texts[node].count = 0;
        sm_buffer_add(&r->texts[node], text);
    }
    return r->texts[node].status;
}

/* A time that makes no sense is left out; the run is of use without it. */
static void take_time(json_reader *r, int node, sm_slice key, sm_slice text)
{
    if (node == SEC || node == USEC) {
        int64_t ns = parse_time_ns(text, node == SEC ? SECOND : MICROSECOND), whole;
        if (ns && (node == SEC || ns < SM_NS_PER_S)) {
            r->times_ns[node] = ns;
            r->former_ns[node] = sm_parse_i64(text, &whole) ? ns : r->former_ns[node];
        }
        return;
    }
    if (node != MILLISECONDS)
        r->time_field = sm_slice_is(key, "request_ts_micro") ? TS_MICRO : node;
    /* It is a date in words, or a number whose size tells its unit. */
    int64_t ns = sm_parse_date_ns(text);
    for (int unit = node == MILLISECONDS ? MILLISECOND : SECOND; !ns && unit >= MICROSECOND; unit -= 3)
        ns = parse_time_ns(text, unit);
    if (sm_is_time(ns))
        r->times_ns[r->time_field] = ns;
}

/* Unlike `GET /a` and `/a page`. */
static bool is_command(sm_slice url)
{
    sm_slice rest = url, first = url;
    if (!sm_slice_next(&rest, ' ', &first) || !rest.at || !first.size || sm_slice_find(first, "://"))
        return false;
    if (first.at[0] == '/')
        return sm_slice_ends(first, ".php") || sm_slice_find(url, " -");
    bool may_be_method = first.at[first.size - 1] <= 'Z';
    return !may_be_method || !(sm_slice_starts(rest, "/") || sm_slice_starts(rest, "http"));
}

/* The first release had whole URLs and no path. */
static sm_status intern_labels(json_reader *r, bool is_former, int64_t start_ns, sm_labels_id *id)
{
    static const char *const keys[TEXTS_END] = {SM_LABEL_PATH, "url", "simple_url", "date"};
    sm_profile *profile = r->run.sink->profile;
    sm_label labels[TEXTS_END + 1] = {0}, *next = labels;
    for (int i = is_former ? URL : PATH; i < TEXTS_END; i++) {
        sm_slice text = sm_buffer_slice(&r->texts[i != PATH ? i : r->texts[URL].count ? URL : SIMPLE_URL]);
        if (!is_former && i != DATE) {
            r->texts[PATH].count = 0;
            if (is_command(text))
                sm_add_program(&r->texts[PATH], text);
            else
                (i == PATH ? sm_add_route : sm_add_url_as_route)(&r->texts[PATH], text);
            SM_TRY(r->texts[PATH].status);
            text = sm_buffer_slice(&r->texts[PATH]);
        }
        if (text.size)
            SM_TRY(sm_label_set_text(next++, profile, sm_slice_of(keys[i]), text));
    }
    if (start_ns) {
        sm_label *time = next++;
        time->number = start_ns / SM_NS_PER_S;
        SM_TRY(sm_profile_string(profile, SM_SLICE("time"), &time->key));
        SM_TRY(sm_profile_string(profile, SM_SLICE("s"), &time->unit));
    }
    return sm_profile_labels(profile, labels, (size_t)(next - labels), id);
}

static void keep_earliest(int64_t *earliest_ns, int64_t time_ns)
{
    if (time_ns && (!*earliest_ns || time_ns < *earliest_ns))
        *earliest_ns = time_ns;
}

static sm_status begin_json_run(json_reader *r)
{
    for (size_t i = 0; i < TEXTS_END; i++)
        r->texts[i].count = 0;
    memset(r->times_ns, 0, sizeof r->times_ns);
    memset(r->former_ns, 0, sizeof r->former_ns);
    r->run.sink->place--; /* back to the bracket */
    return begin_run(&r->run, 0);
}

static sm_status end_json_run(json_reader *r)
{
    sm_sink *sink = r->run.sink;
    sm_former_runs *former = sink->options->former;
    if (former) {
        /* The place is that of the next valid run, so an invalid one's labels are overwritten. */
        size_t place = sink->profile->run_count;
        int64_t former_ns = r->former_ns[SEC] ? r->former_ns[SEC] + r->former_ns[USEC] : 0;
        keep_earliest(&former->start_ns, former_ns);
        SM_TRY(SM_VEC_COVER(&former->labels, place + 1));
        SM_TRY(intern_labels(r, true, former_ns, &former->labels.at[place]));
    }
    int64_t start_ns = r->times_ns[SEC] ? r->times_ns[SEC] + r->times_ns[USEC] : 0;
    for (int field = TS_MICRO; field < SEC && !start_ns; field++)
        start_ns = r->times_ns[field];
    if (start_ns) {
        r->run.start_ns = start_ns;
        keep_earliest(&sm_sink_source(sink)->start_ns, start_ns);
        sm_sink_source(sink)->detail |= SM_DETAIL_LABELS;
    }
    sm_labels_id labels = SM_NO_LABELS;
    if (sink->options->labels)
        SM_TRY(intern_labels(r, false, start_ns, &labels));
    return end_run(&r->run, labels);
}

static sm_status take_json_value(xhprof_run *run, const sm_json_event *event)
{
    if (!event->key.size)
        return sm_sink_fail(run->sink, SM_ERR_FORMAT,
                            "expected named values, such as {\"ct\": 1, \"wt\": 20}");
    /* Every edge has its keys in the same order. */
    value_column *column = &run->columns[event->index % MAX_COLUMNS];
    if (event->index >= run->column_count || !sm_slice_equal(column->key, event->key))
        SM_TRY(find_column(run, event->key, &column));
    bool is_whole = event->type == SM_JSON_NUMBER && !event->token->places;
    return is_whole && store_value(run, column, event->token->digits) ? SM_OK
                                                                      : set_value(run, column, event->text);
}

static sm_status on_value(void *context, const sm_json_event *event)
{
    json_reader *r = context;
    if (event->node == VALUE)
        return take_json_value(&r->run, event);
    if (event->node == EDGE && event->type != SM_JSON_END)
        return add_edge(&r->run, event->key);
    if (event->node == SAMPLE)
        return is_timestamp(event->key)
                   ? add_sample(&r->run, event->key, event->text)
                   : sm_sink_fail(r->run.sink, SM_ERR_FORMAT, "expected an object of values");
    if (event->node < TEXTS_END)
        return take_text(r, event->node, event->text);
    if (event->node == (r->is_xhgui ? DOCUMENT : MAP))
        return event->type == SM_JSON_END ? end_json_run(r) : begin_json_run(r);
    if (event->node < TIMES_END)
        take_time(r, event->node, event->key, event->text);
    return SM_OK;
}

/* The first edge or sample decides, or a key that only XHGui's `meta` has. `context`: one has come. */
static sm_evidence weigh(void *context, const sm_json_event *event)
{
    bool *is_decided = context, fits;
    if (*is_decided)
        return SM_NO;
    if (event->node == EDGE)
        fits = sm_slice_find(event->key, ARROW) || sm_slice_is(event->key, "main()");
    else if (event->node == VALUE)
        fits = sm_slice_is(event->key, "ct") || sm_slice_is(event->key, "wt");
    else if (event->node == SAMPLE)
        fits = is_timestamp(event->key) && sm_slice_starts(event->text, "main()");
    else
        fits = event->node == SIMPLE_URL || event->node == TS;
    *is_decided = event->node == SAMPLE || (event->node == EDGE && event->type == SM_JSON_END);
    return fits ? SM_YES : SM_NO;
}

/* A map tells at once, whereas a document's `meta` can be long. */
static sm_evidence examine(sm_slice head, bool *is_xhgui)
{
    bool is_decided = false;
    sm_evidence evidence =
        sm_json_evidence(sm_slice_head(head, MAP_HEAD_BYTES), rules, weigh, &(bool){false});
    if (evidence == SM_YES || evidence == SM_NO_MEMORY)
        return evidence;
    evidence = sm_json_evidence(head, rules + 1, weigh, &is_decided);
    *is_xhgui = evidence == SM_YES;
    return evidence == SM_NEED_MORE && is_decided ? SM_NO : evidence;
}

static sm_evidence detect_json(sm_slice head)
{
    return examine(head, &(bool){false});
}

/* Not so for an array of documents, or if the first line is just `{` or `{"key":`. */
static bool has_lines(sm_slice head)
{
    sm_slice line = head;
    return sm_slice_next(&head, '\n', &line) && sm_slice_skip(&line, "{") && sm_slice_trim(line).size &&
           (sm_slice_find(line, "{") || !sm_slice_ends(sm_slice_trim(line), ":"));
}

static sm_status start_json(void *state, sm_sink *sink, sm_slice head)
{
    json_reader *r = state;
    if (examine(head, &r->is_xhgui) == SM_NO_MEMORY)
        return SM_ERR_MEMORY;
    SM_TRY(start_runs(&r->run, sink, head));
    if (r->is_xhgui)
        SM_TRY(sm_profile_string(sink->profile, SM_SLICE("XHGui"), &sm_sink_source(sink)->producer));
    r->text.has_lines = has_lines(sm_slice_trim(head));
    return sm_json_sink_init(&r->text, sink, r->is_xhgui ? rules + 1 : rules, on_value, r);
}

static sm_status finish_json(void *state, sm_sink *sink)
{
    json_reader *r = state;
    bool is_cut;
    SM_TRY(sm_json_sink_finish(&r->text, &is_cut));
    if (r->text.first_error.message[0] && !r->run.ended)
        return sm_fail(sink->error, SM_ERR_FORMAT, "%s", r->text.first_error.message);
    return is_cut ? drop_cut_run(&r->run, "the JSON stops before the run's end") : SM_OK;
}

static void json_fini(void *state)
{
    json_reader *r = state;
    sm_json_sink_fini(&r->text);
    for (size_t i = 0; i < TEXTS_END; i++)
        sm_buffer_fini(&r->texts[i]);
    run_fini(&r->run);
}

const sm_format sm_format_xhprof = {
    .name = "xhprof",
    SM_JSON_STREAM,
    .request_labels = SM_MAY_HAVE_PATH,
    .detect = detect_json,
    .reader_size = sizeof(json_reader),
    .start = start_json,
    .finish = finish_json,
    .reader_fini = json_fini,
};
