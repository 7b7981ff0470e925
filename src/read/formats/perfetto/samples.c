/* The three packets that hold sampled stacks: traced_perf's PerfSample, the StreamingProfilePacket of
 * Chrome's CPU profiler, and the general StackSample. A sample whose stack is missing counts, at the root.
 *
 * A trace can hold recordings of several events. The first has the metric `samples`, and each other its own.
 */
#include <inttypes.h>

#include "model/quantity.h"
#include "read/formats/perfetto/reader.h"

enum { STREAMING_CALLSTACKS = 1, STREAMING_DELTAS_US, MONOTONIC = 3 };
/* Each of these can be replaced by an id in the next field. */
enum { SAMPLE_TASK = 1, SAMPLE_EXECUTION = 3, SAMPLE_CALLSTACK = 5, SAMPLE_ERROR = 7, SAMPLE_COUNTER = 9 };
enum { SAMPLE_WEIGHT = 11, SAMPLE_FOLLOWERS = 14, TASK_PID = 2, TASK_TID, EXECUTION_CPU = 2 };
enum { COUNTER_NAME = 2, COUNTER_UNIT, COUNTER_UNIT_TEXT, COUNTER_MULTIPLIER, UNIT_NS = 1, UNIT_BYTES = 4 };
enum { DEFAULT_TIMEBASE = 1, DEFAULT_COUNTER, STOP_REASON = 1, STOP_GUARDRAIL = 1, UNWIND_ERROR_NONE = 1 };
enum { TIMEBASE_TRACEPOINT = 3, TIMEBASE_COUNTER, TIMEBASE_RAW, TIMEBASE_NAME = 10, TIMEBASE_MODIFIERS = 12 };

static const sm_damage_kind
    records_lost = {"kernel_records_lost",
                    "the kernel lost samples here; try a lower rate or more ring_buffer_pages", false},
    guardrail = {"hit_guardrail", "the profiler reached its memory limit and stopped; its samples end early",
                 false},
    skipped = {"sample_skipped", "the profiler did not unwind this sample; it counts without a stack", false},
    unwind_error = {"unwind_error",
                    "the profiler could not unwind a whole stack; its outer frames are missing", false},
    unpaired = {"unpaired_samples", "this packet has more stacks than times; the rest have no time", false},
    unknown_context = {
        "unknown_context",
        "the id of a sample's task, processor or counter is not defined; the sample counts without it",
        false};

static sm_status declare_weight(sm_perfetto *r, sm_sample_type *type, sm_slice name, sm_slice unit)
{
    bool is_first = !r->has_weight;
    unsigned roles = sm_slice_is(unit, "ns") ? SM_ROLE_TIME : sm_slice_is(unit, "bytes") ? SM_ROLE_MEMORY : 0;
    r->has_weight = true;
    r->text.count = 0;
    sm_buffer_printf(&r->text, is_first ? "%.0sweight" : "%s:weight", name.at);
    SM_TRY(r->text.status);
    return sm_sink_type_metric(r->sink, type, sm_buffer_slice(&r->text), unit, is_first ? roles : 0);
}

/* A sample's values are its processor, 1, and its weight if the counter has a unit. */
static sm_status find_type(sm_perfetto *r, sm_perfetto_counter counter, const sm_sample_type **found)
{
    uint32_t row = r->last_counter;
    counter.multiplier = 0;
    if (!r->counters.count || memcmp(&r->counters.at[row], &counter, sizeof counter) != 0)
        SM_TRY(SM_DICT_INTERN(&r->counters, &counter, &row));
    r->last_counter = row;
    if (row == r->type_of_counter.count) {
        sm_sample_type *type;
        sm_slice name = sm_profile_text(r->sink->profile, counter.name);
        r->text.count = 0;
        sm_buffer_printf(
            &r->text, counter.name.row == r->counters.at[0].name.row ? "%.0ssamples" : "%s:samples", name.at);
        SM_TRY(r->text.status);
        SM_TRY(sm_sink_type(r->sink, SM_TABLE_SAMPLES, &type));
        SM_TRY(sm_sink_type_column(r->sink, type, &(sm_column_spec){.name = "cpu_id"}));
        SM_TRY(sm_sink_type_metric(r->sink, type, sm_buffer_slice(&r->text), SM_SLICE("count"), 0));
        if (counter.unit.row)
            SM_TRY(declare_weight(r, type, name, sm_profile_text(r->sink->profile, counter.unit)));
        SM_TRY(SM_VEC_PUSH(&r->type_of_counter, type));
    }
    *found = r->type_of_counter.at[row];
    return SM_OK;
}

static sm_status find_type_named(sm_perfetto *r, const char *name, const sm_sample_type **type)
{
    sm_perfetto_counter counter = {0};
    SM_TRY(sm_profile_string(r->sink->profile, sm_slice_of(name), &counter.name));
    return find_type(r, counter, type);
}

/* Early versions of traced_perf named no timebase, and had only one. */
static inline sm_status find_perf_type(sm_perfetto *r, sm_perfetto_sequence *s)
{
    if (s->perf_type)
        return SM_OK;
    return s->timebase.name.row ? find_type(r, s->timebase, &s->perf_type)
                                : find_type_named(r, "cpu-clock", &s->perf_type);
}

sm_status sm_perfetto_finish_samples(sm_perfetto *r)
{
    const sm_profile *profile = r->sink->profile;
    if (!r->counters.count)
        return profile->metrics.count ? SM_OK : find_type_named(r, "cpu-clock", &(const sm_sample_type *){0});
    sm_slice first = sm_profile_text(profile, r->counters.at[0].name);
    /* Samples on a timer are what inputs that name no event have, so those still compare with them. */
    sm_slice quantity = sm_quantity_named(first);
    if (!sm_slice_is(quantity, "cpu") && !sm_slice_is(quantity, "wall"))
        sm_sink_source(r->sink)->period_name = r->counters.at[0].name;
    for (uint32_t row = 1; row < r->counters.count; row++) {
        if (r->counters.at[row].name.row != r->counters.at[0].name.row)
            return sm_sink_note(r->sink, "several_events",
                                "the trace has samples of several events, and `samples` counts "
                                "only %s; -m chooses another, such as %s:samples",
                                first.at, sm_profile_text(profile, r->counters.at[row].name).at);
    }
    return SM_OK;
}

static inline sm_status add_sample(sm_perfetto *r, sm_perfetto_sequence *s, const sm_sample_type *type,
                                   sm_perfetto_time time, const sm_perfetto_origin *origin, sm_stack_id stack,
                                   int64_t weight)
{
    sm_event event = {.pid = origin->pid, .tid = origin->tid, .stack = stack};
    SM_TRY(sm_perfetto_event_time(r, s, time, &event.ts));
    if (r->sink->options->labels)
        SM_TRY(sm_perfetto_labels(r, origin, &event.labels));
    return sm_sink_sample(r->sink, type, &event, (int64_t[]){origin->cpu, 1, weight});
}

/* Events are spelled as perf spells them. */
static sm_status read_timebase(sm_perfetto *r, sm_slice bytes, sm_string_id *name)
{
    static const char *const counters[] = {"cpu-clock",
                                           "cpu-clock",
                                           "page-faults",
                                           "task-clock",
                                           "context-switches",
                                           "cpu-migrations",
                                           "minor-faults",
                                           "major-faults",
                                           "alignment-faults",
                                           "emulation-faults",
                                           "cpu-cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branch-instructions",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles",
                                           "dummy"};
    sm_perfetto_record timebase, tracepoint, raw;
    SM_TRY(sm_perfetto_parse(r, bytes, &timebase));
    SM_TRY(sm_perfetto_parse(r, sm_perfetto_bytes(&timebase, TIMEBASE_TRACEPOINT), &tracepoint));
    SM_TRY(sm_perfetto_parse(r, sm_perfetto_bytes(&timebase, TIMEBASE_RAW), &raw));
    uint64_t counter = sm_perfetto_number(&timebase, TIMEBASE_COUNTER);
    r->text.count = 0;
    sm_buffer_add(&r->text, sm_perfetto_bytes(&timebase, TIMEBASE_NAME));
    if (!r->text.count)
        sm_buffer_add(&r->text, sm_perfetto_bytes(&tracepoint, 1));
    if (!r->text.count && raw.present)
        sm_buffer_printf(&r->text, "raw.0x%" PRIx64 ".0x%" PRIx64 ".0x%" PRIx64 ".0x%" PRIx64,
                         sm_perfetto_number(&raw, 1), sm_perfetto_number(&raw, 2),
                         sm_perfetto_number(&raw, 3), sm_perfetto_number(&raw, 4));
    if (!r->text.count && counter < SM_COUNT(counters))
        sm_buffer_text(&r->text, counters[counter]);
    if (!r->text.count)
        sm_buffer_printf(&r->text, "counter-%" PRIu64, counter);
    sm_perfetto_numbers modifiers = {.message = timebase.all};
    for (uint64_t modifier, count = 0; sm_perfetto_next_number(&modifiers, TIMEBASE_MODIFIERS, &modifier);) {
        if (modifier - 1 < 3)
            sm_buffer_printf(&r->text, count++ ? "%c" : ":%c", "ukh"[modifier - 1]);
    }
    SM_TRY(r->text.status);
    return sm_profile_string(r->sink->profile, sm_buffer_slice(&r->text), name);
}

static sm_status read_counter(sm_perfetto *r, sm_slice bytes, sm_perfetto_counter *counter)
{
    /* Chrome repeats it in every sample. */
    if (r->described.unit.row && sm_slice_equal(bytes, sm_buffer_slice(&r->descriptor))) {
        *counter = r->described;
        return SM_OK;
    }
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    counter->multiplier = sm_perfetto_number(&record, COUNTER_MULTIPLIER);
    uint64_t known = sm_perfetto_number(&record, COUNTER_UNIT);
    sm_slice unit = sm_perfetto_bytes(&record, COUNTER_UNIT_TEXT);
    if (known || !unit.size)
        unit = sm_slice_of(known == UNIT_NS ? "ns" : known == UNIT_BYTES ? "bytes" : "count");
    SM_TRY(sm_profile_string(r->sink->profile, unit, &counter->unit));
    SM_TRY(sm_perfetto_string(r, &record, COUNTER_NAME, &counter->name));
    r->described = *counter;
    r->descriptor.count = 0;
    sm_buffer_add(&r->descriptor, bytes);
    return r->descriptor.status;
}

sm_status sm_perfetto_read_sample_defaults(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice perf,
                                           sm_slice stack)
{
    sm_perfetto_record record;
    s->default_counter = (sm_perfetto_counter){0};
    SM_TRY(sm_perfetto_parse(r, stack, &record));
    if (sm_perfetto_has(&record, DEFAULT_COUNTER))
        SM_TRY(read_counter(r, sm_perfetto_bytes(&record, DEFAULT_COUNTER), &s->default_counter));
    if (!perf.size)
        return SM_OK;
    SM_TRY(sm_perfetto_report_counted(r, s));
    s->perf_type = NULL;
    SM_TRY(sm_perfetto_parse(r, perf, &record));
    return read_timebase(r, sm_perfetto_bytes(&record, DEFAULT_TIMEBASE), &s->timebase.name);
}

sm_status sm_perfetto_read_perf_sample(sm_perfetto *r, sm_perfetto_sequence *s, sm_perfetto_time time,
                                       sm_slice bytes)
{
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    if (sm_perfetto_number(&record, SM_PERF_RECORDS_LOST))
        return sm_sink_damage(r->sink, &records_lost);
    if (sm_perfetto_has(&record, SM_PERF_PRODUCER_EVENT)) {
        SM_TRY(sm_perfetto_parse(r, sm_perfetto_bytes(&record, SM_PERF_PRODUCER_EVENT), &record));
        return sm_perfetto_number(&record, STOP_REASON) == STOP_GUARDRAIL
                   ? sm_sink_damage(r->sink, &guardrail)
                   : SM_OK;
    }
    /* traced_perf samples whole processors, and so also processes that nobody asked for. */
    if (sm_perfetto_number(&record, SM_PERF_SKIP_REASON) == SM_PERF_NOT_IN_SCOPE) {
        r->out_of_scope++;
        return SM_OK;
    }
    if (sm_perfetto_has(&record, SM_PERF_SKIP_REASON))
        SM_TRY(sm_sink_damage(r->sink, &skipped));
    if (sm_perfetto_has(&record, SM_PERF_UNWIND_ERROR) &&
        sm_perfetto_number(&record, SM_PERF_UNWIND_ERROR) != UNWIND_ERROR_NONE)
        SM_TRY(sm_sink_damage(r->sink, &unwind_error));
    r->with_followers += sm_perfetto_has(&record, SM_PERF_FOLLOWERS);
    SM_TRY(find_perf_type(r, s));
    sm_perfetto_origin origin = {.pid = sm_perfetto_id(&record, SM_PERF_PID),
                                 sm_perfetto_id(&record, SM_PERF_TID),
                                 sm_perfetto_id(&record, SM_PERF_CPU)};
    sm_stack_id stack = SM_STACK_ROOT;
    if (sm_perfetto_has(&record, SM_PERF_CALLSTACK))
        SM_TRY(
            sm_perfetto_stack(r, s->interned, NULL, sm_perfetto_number(&record, SM_PERF_CALLSTACK), &stack));
    return add_sample(r, s, s->perf_type, time, &origin, stack, SM_NULL);
}

sm_status sm_perfetto_report_counted(sm_perfetto *r, sm_perfetto_sequence *s)
{
    while (s->interned && s->interned->counted.count) {
        sm_perfetto_entry *entry =
            &s->interned->entries.at[s->interned->counted.at[--s->interned->counted.count]];
        sm_event event = sm_event_of((sm_stack_id){entry->row});
        if (entry->samples > 1)
            SM_TRY(sm_sink_sample(r->sink, s->perf_type, &event, (int64_t[]){SM_NULL, entry->samples - 1}));
        entry->samples = 0;
    }
    return SM_OK;
}

/* A sample that cannot just be counted. `*paid` is how much of the series has added to the work budget. */
static sm_status take_from_series(sm_perfetto *r, sm_perfetto_sequence *s, const sm_perfetto_packet *series,
                                  const sm_perfetto_series_sample *sample, size_t *paid)
{
    const char *packet = series->whole.at + sample->offset;
    size_t size_bytes = sample->offset + 2 + (size_t)packet[1] - *paid;
    sm_perfetto_locate(r, packet);
    sm_sink_add_budget(r->sink, size_bytes);
    *paid += size_bytes;
    sm_stack_id stack;
    SM_TRY(find_perf_type(r, s));
    SM_TRY(sm_perfetto_stack(r, s->interned, NULL, sample->callstack_id, &stack));
    uint64_t numbers[SM_PERF_CALLSTACK];
#pragma GCC unroll 4
    for (size_t i = 0; i < SM_PERF_CALLSTACK; i++)
        numbers[i] = sm_perfetto_varint_at(packet + sample->starts[i]);
    sm_perfetto_time time =
        sm_perfetto_packet_time(r, s, series->clock ? series->clock : s->default_clock, numbers[0]);
    sm_perfetto_origin origin = {
        .pid = (int64_t)numbers[SM_PERF_PID], (int64_t)numbers[SM_PERF_TID], (int64_t)numbers[SM_PERF_CPU]};
    SM_TRY(add_sample(r, s, s->perf_type, time, &origin, stack, SM_NULL));
    if (r->sink->options->labels || r->sink->options->events || !stack.row)
        return SM_OK;
    sm_perfetto_entry *callstack =
        sm_perfetto_find(s->interned, SM_PERFETTO_CALLSTACKS, sample->callstack_id);
    if (callstack->samples)
        return SM_OK;
    callstack->samples = 1;
    return SM_VEC_PUSH(&s->interned->counted, (uint32_t)(callstack - s->interned->entries.at));
}

sm_status sm_perfetto_read_series(sm_perfetto *r, sm_perfetto_sequence *s, const sm_perfetto_chunk *chunk,
                                  const sm_perfetto_packet *series)
{
    uint32_t count = series->samples.end - series->samples.begin;
    uint64_t clock = series->clock ? series->clock : s->default_clock;
    bool is_timed = count && sm_perfetto_cover_times(r, clock, series->timestamp, series->last_timestamp);
    size_t paid = 0;
    r->out_of_scope += series->out_of_scope;
    r->with_followers += series->has_followers ? count : 0;
    for (const sm_perfetto_series_sample *sample = chunk->samples.at + series->samples.begin; count--;
         sample++) {
        sm_perfetto_entry *callstack =
            sm_perfetto_find(s->interned, SM_PERFETTO_CALLSTACKS, sample->callstack_id);
        if (is_timed && callstack && callstack->samples && callstack->samples < UINT32_MAX) {
            callstack->samples++;
            continue;
        }
        sm_status status = take_from_series(r, s, series, sample, &paid);
        SM_TRY(status ? sm_perfetto_recover(r, status) : SM_OK);
    }
    sm_sink_add_budget(r->sink, series->whole.size - paid);
    return SM_OK;
}

sm_status sm_perfetto_read_streaming(sm_perfetto *r, sm_perfetto_sequence *s, sm_perfetto_time time,
                                     sm_slice bytes)
{
    const sm_sample_type *type;
    SM_TRY(find_type_named(r, "wall-time", &type));
    bool has_reference = s->reference_ns != SM_NULL, is_paired = true;
    if (has_reference)
        time = (sm_perfetto_time){MONOTONIC, s->reference_ns};
    sm_perfetto_numbers stacks = {.message = sm_proto_of(bytes)}, deltas = stacks;
    for (uint64_t id, delta_us; sm_perfetto_next_number(&stacks, STREAMING_CALLSTACKS, &id);) {
        is_paired = is_paired && sm_perfetto_next_number(&deltas, STREAMING_DELTAS_US, &delta_us);
        time.ns = is_paired && time.ns != SM_NULL ? (int64_t)((uint64_t)time.ns + delta_us * 1000) : SM_NULL;
        if (has_reference && is_paired)
            s->reference_ns = time.ns;
        sm_stack_id stack;
        SM_TRY(sm_perfetto_stack(r, s->interned, NULL, id, &stack));
        SM_TRY(add_sample(r, s, type, time, &(sm_perfetto_origin){.pid = s->pid, s->tid, SM_NULL}, stack,
                          SM_NULL));
    }
    SM_TRY(sm_perfetto_check(r, stacks.message));
    SM_TRY(sm_perfetto_check(r, deltas.message));
    return is_paired ? SM_OK : sm_sink_damage(r->sink, &unpaired);
}

/* The message in a field of a StackSample, or the one whose id is in the next field; empty for none. */
static sm_status find_part(sm_perfetto *r, const sm_perfetto_sequence *s, const sm_perfetto_record *record,
                           unsigned field, sm_perfetto_kind kind, sm_slice *part)
{
    *part = sm_perfetto_bytes(record, field);
    if (!sm_perfetto_has(record, field + 1))
        return SM_OK;
    const sm_perfetto_entry *entry =
        sm_perfetto_find(s->interned, kind, sm_perfetto_number(record, field + 1));
    if (!entry)
        return sm_sink_damage(r->sink, &unknown_context);
    *part = sm_perfetto_message(s->interned, entry);
    return sm_sink_charge_text(r->sink, part->size);
}

static sm_status read_origin(sm_perfetto *r, const sm_perfetto_sequence *s, const sm_perfetto_record *record,
                             sm_perfetto_origin *origin)
{
    sm_slice task, execution;
    SM_TRY(find_part(r, s, record, SAMPLE_TASK, SM_PERFETTO_TASKS, &task));
    SM_TRY(find_part(r, s, record, SAMPLE_EXECUTION, SM_PERFETTO_EXECUTIONS, &execution));
    if (!r->sink->options->labels && !r->sink->options->events)
        return SM_OK;
    /* A fault here must not lose the sample, or the sums would depend on the options. */
    sm_perfetto_record part;
    SM_TRY(sm_perfetto_recover(r, sm_perfetto_parse(r, task, &part)));
    origin->pid = sm_perfetto_id(&part, TASK_PID);
    origin->tid = sm_perfetto_id(&part, TASK_TID);
    SM_TRY(sm_perfetto_recover(r, sm_perfetto_parse(r, execution, &part)));
    origin->cpu = sm_perfetto_id(&part, EXECUTION_CPU);
    return SM_OK;
}

sm_status sm_perfetto_read_stack_sample(sm_perfetto *r, sm_perfetto_sequence *s, sm_perfetto_time time,
                                        sm_slice bytes)
{
    sm_perfetto_record record;
    sm_perfetto_origin origin = {0};
    sm_perfetto_counter counter = s->default_counter;
    sm_slice descriptor;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    SM_TRY(read_origin(r, s, &record, &origin));
    SM_TRY(find_part(r, s, &record, SAMPLE_COUNTER, SM_PERFETTO_COUNTERS, &descriptor));
    if (descriptor.size || !counter.unit.row)
        SM_TRY(read_counter(r, descriptor, &counter));
    origin.counter = counter.name;
    counter.name = counter.name.row ? counter.name : counter.unit;
    int64_t weight;
    if (__builtin_mul_overflow(sm_perfetto_number(&record, SAMPLE_WEIGHT),
                               counter.multiplier ? counter.multiplier : 1, &weight))
        return sm_sink_overflow(r->sink);
    if (sm_perfetto_bytes(&record, SAMPLE_ERROR).size || sm_perfetto_number(&record, SAMPLE_ERROR + 1))
        SM_TRY(sm_sink_damage(r->sink, &unwind_error));
    r->with_followers += sm_perfetto_has(&record, SAMPLE_FOLLOWERS);

    const sm_sample_type *type;
    sm_stack_id stack = SM_STACK_ROOT;
    SM_TRY(find_type(r, counter, &type));
    if (sm_perfetto_has(&record, SAMPLE_CALLSTACK + 1))
        SM_TRY(sm_perfetto_stack(r, s->interned, NULL, sm_perfetto_number(&record, SAMPLE_CALLSTACK + 1),
                                 &stack));
    else if (sm_perfetto_has(&record, SAMPLE_CALLSTACK))
        SM_TRY(sm_perfetto_inline_stack(r, sm_perfetto_bytes(&record, SAMPLE_CALLSTACK), &stack));
    return add_sample(r, s, type, time, &origin, stack, weight);
}
