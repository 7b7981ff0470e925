/* An open call's values are laid out as the sample that it becomes. Until it ends, its duration and memory
 * hold the totals at its entry. */
#include "read/common/call_tracker.h"

enum { FIRST_TOTAL = SM_CALL_MEMORY + 1, MAX_VALUES = FIRST_TOTAL + SM_MAX_CALL_TOTALS };

/* A program repeats the same few calls, so a small direct-mapped cache finds most stacks and their rows of
 * sums without probing the profile's large tables. Chosen on the benchmarks top-speedscope and top-spx. */
enum { CACHE_SLOTS = 4096 };

typedef struct sm_cached_call {
    uint64_t key; /* the callers and the frame */
    sm_stack_id stack;
    uint32_t row; /* a guess */
} sm_cached_call;

/* The table of calls has these already, with its own descriptions. */
static const sm_column_spec columns[FIRST_TOTAL] = {
    [SM_CALL_DURATION] = {"duration", SM_TYPE_INTEGER, "Time from start to end", .unit = "ns"},
    [SM_CALL_SELF] = {"self", SM_TYPE_INTEGER, "Time outside all that it contains", .unit = "ns"},
    [SM_CALL_DEPTH] = {"depth", SM_TYPE_INTEGER, "How many others contain it", .unit = NULL},
    [SM_CALL_MEMORY] = {"memory", SM_TYPE_INTEGER, "Change in memory use from start to end",
                        .unit = "bytes"}};

static sm_status add_columns(sm_call_type *type)
{
    for (size_t i = 0; i < FIRST_TOTAL; i++)
        SM_TRY(sm_sink_type_column(type->sink, type->samples, &columns[i]));
    return SM_OK;
}

sm_status sm_call_type_init(sm_call_type *type, sm_sink *sink)
{
    *type = (sm_call_type){sink, .clock = -1, .memory = -1};
    SM_TRY(sm_sink_type(sink, SM_TABLE_CALLS, &type->samples));
    return add_columns(type);
}

sm_status sm_call_type_init_in(sm_call_type *type, sm_sink *sink, sm_slice table)
{
    *type = (sm_call_type){sink, .clock = -1, .memory = -1};
    SM_TRY(sm_sink_type_in_other_table(sink, table, &type->samples));
    return add_columns(type);
}

sm_status sm_call_type_total(sm_call_type *type, sm_slice name, sm_slice unit, unsigned roles, unsigned uses)
{
    if (type->total_count == SM_MAX_CALL_TOTALS)
        return sm_sink_fail(type->sink, SM_ERR_LIMIT, "calls have more than %d metrics", SM_MAX_CALL_TOTALS);
    uint32_t position = type->total_count++;
    type->clock = uses & SM_TOTAL_CLOCK ? (int)position : type->clock;
    type->memory = uses & SM_TOTAL_MEMORY ? (int)position : type->memory;
    type->has_fractions |= (uses & SM_TOTAL_FRACTIONS) != 0;
    if (uses != SM_TOTAL_CLOCK)
        return sm_sink_type_metric(type->sink, type->samples, name, unit, roles);
    /* Whole nanoseconds need no column but `self`. */
    SM_TRY(sm_sink_type_column(type->sink, type->samples, &columns[SM_CALL_SELF]));
    return sm_sink_type_rule(type->sink, type->samples, name, unit, roles,
                             (sm_event_rule){.column = FIRST_TOTAL + position});
}

sm_status sm_call_type_shift_times(const sm_call_type *type, int64_t start_ns)
{
    if (!type->sink || type->samples->table == SM_NO_TABLE)
        return SM_OK;
    return sm_sink_shift_table(type->sink, type->samples->table, start_ns);
}

void sm_calls_fini(sm_call_tracker *calls)
{
    SM_VEC_FINI(&calls->open);
    SM_VEC_FINI(&calls->values);
    free(calls->cache);
    calls->cache = NULL;
}

static bool multiply_overflows(int64_t *values, size_t count, int64_t factor)
{
    bool overflows = false;
    for (size_t i = 0; i < count; i++)
        overflows |= __builtin_mul_overflow(values[i], factor, &values[i]);
    return overflows;
}

sm_status sm_calls_advance_decimal(sm_call_tracker *calls, const sm_decimal *totals)
{
    size_t count = calls->type->total_count;
    int64_t scaled[SM_MAX_CALL_TOTALS];
    bool overflows = false;
    for (size_t i = 0; i < count; i++) {
        scaled[i] = totals[i].digits;
        if (totals[i].places < calls->places) {
            overflows |= multiply_overflows(&scaled[i], 1, sm_power_of_ten(calls->places - totals[i].places));
        } else if (totals[i].places > calls->places) {
            int64_t factor = sm_power_of_ten(totals[i].places - calls->places);
            calls->places = totals[i].places;
            overflows |= multiply_overflows(scaled, i, factor) ||
                         multiply_overflows(calls->values.at, calls->values.count, factor) ||
                         (calls->open.count && multiply_overflows(calls->totals, count, factor));
        }
    }
    return overflows ? sm_sink_overflow(calls->type->sink) : sm_calls_advance(calls, scaled);
}

static int64_t total_at(const sm_call_tracker *calls, int position)
{
    return position < 0 ? 0 : calls->totals[position];
}

static sm_status find_stack(sm_call_tracker *calls, sm_stack_id callers, sm_frame_id frame,
                            sm_open_call *call)
{
    uint64_t key = (uint64_t)callers.row << 32 | frame.row;
    call->slot = (uint32_t)sm_hash_u64(key) % CACHE_SLOTS;
    if (calls->cache && calls->cache[call->slot].key == key) {
        call->stack = calls->cache[call->slot].stack;
        return SM_OK;
    }
    SM_TRY(sm_profile_stack(calls->type->sink->profile, callers, frame, &call->stack));
    if (calls->cache)
        calls->cache[call->slot] = (sm_cached_call){key, .stack = call->stack};
    else if (++calls->uncached_count == CACHE_SLOTS)
        calls->cache = SM_NEW_ARRAY(sm_cached_call, CACHE_SLOTS); /* it works without */
    return SM_OK;
}

sm_status sm_calls_enter_below(sm_call_tracker *calls, sm_stack_id callers, sm_frame_id frame, int64_t tag)
{
    const sm_call_type *type = calls->type;
    sm_open_call call = {.tag = tag};
    size_t end = calls->values.count + FIRST_TOTAL + type->total_count;
    SM_TRY(sm_sink_check_depth(type->sink, calls->open.count + 1));
    SM_TRY(find_stack(calls, callers, frame, &call));
    SM_TRY(SM_VEC_RESERVE(&calls->values, end + 1));
    SM_TRY(SM_VEC_PUSH(&calls->open, call));
    int64_t *values = &calls->values.at[calls->values.count];
    calls->values.count = end;
    values[SM_CALL_DURATION] = total_at(calls, type->clock);
    values[SM_CALL_MEMORY] = total_at(calls, type->memory);
    /* Most types have one total, which spares them a call of memset(). */
    values[SM_CALL_SELF] = values[SM_CALL_DEPTH] = values[FIRST_TOTAL] = 0;
    for (size_t i = 1; i < type->total_count; i++)
        values[FIRST_TOTAL + i] = 0;
    return SM_OK;
}

/* Less its fraction, for a column that has none. */
static int64_t whole(const sm_call_tracker *calls, int64_t value)
{
    return calls->places ? value / sm_power_of_ten(calls->places) : value;
}

/* Turns the total at the entry into its change since. Returns whether that overflows. */
static bool measure(const sm_call_tracker *calls, int position, int64_t *value)
{
    if (position >= 0)
        return __builtin_sub_overflow(whole(calls, calls->totals[position]), whole(calls, *value), value);
    *value = SM_NULL;
    return false;
}

static sm_status report_decimals(const sm_call_tracker *calls, const sm_event *event, const int64_t *values)
{
    const sm_call_type *type = calls->type;
    sm_decimal decimals[MAX_VALUES];
    for (size_t i = 0; i < FIRST_TOTAL + type->total_count; i++) {
        sm_decimal value = {values[i], i < FIRST_TOTAL ? 0 : calls->places};
        for (; value.places && value.digits % 10 == 0; value.places--)
            value.digits /= 10;
        decimals[i] = value;
    }
    return sm_sink_decimal_sample(type->sink, type->samples, event, decimals);
}

/* What sm_sink_decimal_sample() does with whole numbers and no table. */
static sm_status add_cached(const sm_call_tracker *calls, const sm_open_call *call, const int64_t *values)
{
    sm_sink *sink = calls->type->sink;
    const sm_sample_type *type = calls->type->samples;
    const sm_sums *sums = &sink->profile->parts[SM_PART_SAMPLES];
    uint32_t *guess = &calls->cache[call->slot].row;
    const sm_sum_key *key = *guess < sums->keys.count ? &sums->keys.at[*guess] : NULL;
    if (!key || key->stack.row != call->stack.row || key->labels.row != calls->thread.labels.row ||
        (key->run && key->run < sink->profile->run_count))
        SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, call->stack, calls->thread.labels, guess));
    sink->has_samples = true;
    for (const sm_event_rule *rule = type->rules.at; rule < type->rules.at + type->rules.count; rule++) {
        int64_t value = rule->column == SM_NO_COLUMN ? 1 : values[rule->column];
        SM_TRY(SM_UNLIKELY(sink->profile->metrics.at[rule->metric.row].places)
                   ? sm_sink_add_decimal(sink, SM_PART_SAMPLES, *guess, rule->metric, (sm_decimal){value, 0})
                   : sm_sink_add(sink, SM_PART_SAMPLES, *guess, rule->metric, value));
    }
    return SM_OK;
}

sm_status sm_calls_leave(sm_call_tracker *calls)
{
    const sm_call_type *type = calls->type;
    calls->values.count -= FIRST_TOTAL + type->total_count;
    int64_t *values = &calls->values.at[calls->values.count];
    const sm_open_call *call = &calls->open.at[--calls->open.count];
    if (calls->cache && !calls->places && type->samples->table == SM_NO_TABLE && !type->sink->log)
        return add_cached(calls, call, values);
    sm_event event = calls->thread;
    event.stack = call->stack;
    if (type->samples->table != SM_NO_TABLE) {
        event.ts = type->clock < 0 ? SM_NULL : whole(calls, values[SM_CALL_DURATION]);
        values[SM_CALL_SELF] = type->clock < 0 ? SM_NULL : whole(calls, values[FIRST_TOTAL + type->clock]);
        values[SM_CALL_DEPTH] = (int64_t)calls->open.count;
        if (measure(calls, type->clock, &values[SM_CALL_DURATION]) ||
            measure(calls, type->memory, &values[SM_CALL_MEMORY]))
            return sm_sink_overflow(type->sink);
    }
    return type->has_fractions ? report_decimals(calls, &event, values)
                               : sm_sink_sample(type->sink, type->samples, &event, values);
}

sm_status sm_calls_leave_all(sm_call_tracker *calls)
{
    while (calls->open.count)
        SM_TRY(sm_calls_leave(calls));
    calls->places = 0;
    return SM_OK;
}
