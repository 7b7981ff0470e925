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
enum { DEFAULTS_PERF_SAMPLE = 12, DEFAULTS_STACK_SAMPLE = 100 };
enum { DEFAULT_TIMEBASE = 1, DEFAULT_COUNTER, STOP_REASON = 1, STOP_GUARDRAIL = 1, UNWIND_ERROR_NONE = 1 };
enum { TIMEBASE_TRACEPOINT = 3, TIMEBASE_COUNTER, TIMEBASE_RAW, TIMEBASE_NAME = 10, TIMEBASE_MODIFIERS = 12 };

static const sm_damage_kind unwind_error = {
    "unwind_error", "the profiler could not unwind a whole stack; its outer frames are missing", false};

/* The metric of a counter other than the first has the counter's name before its own. */
static sm_status declare_metric(sm_perfetto *r, sm_sample_type *type, const char *counter, const char *name,
                                sm_slice unit)
{
    unsigned roles = sm_slice_is(unit, "ns") ? SM_ROLE_TIME : sm_slice_is(unit, "bytes") ? SM_ROLE_MEMORY : 0;
    r->text.count = 0;
    sm_buffer_printf(&r->text, "%s%s%s", counter ? counter : "", counter ? ":" : "", name);
    SM_TRY(r->text.status);
    return sm_sink_type_metric(r->sink, type, sm_buffer_slice(&r->text), unit, counter ? 0 : roles);
}

/* A sample's values are its processor, 1, and its weight if the counter has a unit. */
static sm_status find_type(sm_perfetto *r, sm_perfetto_counter counter, sm_sample_type **type)
{
    uint32_t row;
    counter.multiplier = 0;
    SM_TRY(SM_DICT_INTERN(&r->counters, &counter, &row));
    if (row < r->type_of_counter.count) {
        *type = r->type_of_counter.at[row];
        return SM_OK;
    }
    const char *name = sm_profile_text(r->sink->profile, counter.name).at;
    bool is_first = counter.name.row == r->counters.at[0].name.row;
    SM_TRY(sm_sink_type(r->sink, SM_TABLE_SAMPLES, type));
    SM_TRY(sm_sink_type_column(r->sink, *type, &(sm_column_spec){.name = "cpu_id"}));
    SM_TRY(declare_metric(r, *type, is_first ? NULL : name, "samples", SM_SLICE("count")));
    if (counter.unit.row)
        SM_TRY(declare_metric(r, *type, r->has_weight ? name : NULL, "weight",
                              sm_profile_text(r->sink->profile, counter.unit)));
    r->has_weight |= counter.unit.row != 0;
    return SM_VEC_PUSH(&r->type_of_counter, *type);
}

/* Early versions of traced_perf named no timebase, and had only one. */
static sm_status find_perf_type(sm_perfetto *r, sm_string_id *timebase, sm_sample_type **type)
{
    if (!timebase->row)
        SM_TRY(sm_profile_string(r->sink->profile, SM_SLICE("cpu-clock"), timebase));
    return find_type(r, (sm_perfetto_counter){.name = *timebase}, type);
}

sm_status sm_perfetto_finish_samples(sm_perfetto *r)
{
    const sm_profile *profile = r->sink->profile;
    if (!r->counters.count)
        return profile->metrics.count ? SM_OK : find_perf_type(r, &(sm_string_id){0}, &(sm_sample_type *){0});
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

static inline sm_status add_sample(sm_perfetto *r, const sm_sample_type *type,
                                   const sm_perfetto_origin *origin, sm_stack_id stack, int64_t weight)
{
    sm_event event = {.pid = origin->pid, .tid = origin->tid, .stack = stack};
    SM_TRY(sm_perfetto_event_time(r, &event.ts));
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
    sm_proto_record timebase, tracepoint, raw;
    SM_TRY(sm_perfetto_parse(r, bytes, &timebase));
    SM_TRY(sm_perfetto_parse(r, sm_proto_get_bytes(&timebase, TIMEBASE_TRACEPOINT), &tracepoint));
    SM_TRY(sm_perfetto_parse(r, sm_proto_get_bytes(&timebase, TIMEBASE_RAW), &raw));
    uint64_t counter = sm_proto_get(&timebase, TIMEBASE_COUNTER);
    r->text.count = 0;
    sm_buffer_add(&r->text, sm_proto_get_bytes(&timebase, TIMEBASE_NAME));
    if (!r->text.count)
        sm_buffer_add(&r->text, sm_proto_get_bytes(&tracepoint, 1));
    if (!r->text.count && raw.present)
        sm_buffer_printf(&r->text, "raw.0x%" PRIx64 ".0x%" PRIx64 ".0x%" PRIx64 ".0x%" PRIx64,
                         sm_proto_get(&raw, 1), sm_proto_get(&raw, 2), sm_proto_get(&raw, 3),
                         sm_proto_get(&raw, 4));
    if (!r->text.count && counter < SM_COUNT(counters))
        sm_buffer_text(&r->text, counters[counter]);
    if (!r->text.count)
        sm_buffer_printf(&r->text, "counter-%" PRIu64, counter);
    sm_proto_repeated modifiers = {.message = timebase.all};
    for (uint64_t modifier, count = 0; sm_proto_next_repeated(&modifiers, TIMEBASE_MODIFIERS, &modifier);) {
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
    sm_proto_record record;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    counter->multiplier = sm_proto_get(&record, COUNTER_MULTIPLIER);
    uint64_t known = sm_proto_get(&record, COUNTER_UNIT);
    sm_slice unit = sm_proto_get_bytes(&record, COUNTER_UNIT_TEXT);
    if (known || !unit.size)
        unit = sm_slice_of(known == UNIT_NS ? "ns" : known == UNIT_BYTES ? "bytes" : "count");
    SM_TRY(sm_profile_string(r->sink->profile, unit, &counter->unit));
    SM_TRY(sm_perfetto_string(r, &record, COUNTER_NAME, &counter->name));
    r->described = *counter;
    r->descriptor.count = 0;
    sm_buffer_add(&r->descriptor, bytes);
    return r->descriptor.status;
}

sm_status sm_perfetto_read_defaults(sm_perfetto *r, sm_slice bytes)
{
    sm_perfetto_sequence *s = r->sequence;
    s->default_clock = 0;
    s->default_counter = (sm_perfetto_counter){0};
    sm_proto message = sm_proto_of(bytes);
    for (sm_proto_field field; sm_proto_next(&message, &field);) {
        sm_proto_record record;
        if (field.tag == SM_PROTO_VARINT(SM_PERFETTO_CLOCK_ID)) {
            s->default_clock = field.value;
        } else if (field.tag == SM_PROTO_BYTES(DEFAULTS_PERF_SAMPLE) && field.value) {
            SM_TRY(sm_perfetto_parse(r, sm_proto_bytes(&field), &record));
            SM_TRY(read_timebase(r, sm_proto_get_bytes(&record, DEFAULT_TIMEBASE), &s->timebase));
        } else if (field.tag == SM_PROTO_BYTES(DEFAULTS_STACK_SAMPLE)) {
            SM_TRY(sm_perfetto_parse(r, sm_proto_bytes(&field), &record));
            if (sm_proto_has(&record, DEFAULT_COUNTER))
                SM_TRY(read_counter(r, sm_proto_get_bytes(&record, DEFAULT_COUNTER), &s->default_counter));
        }
    }
    return sm_perfetto_check(r, message);
}

sm_status sm_perfetto_read_perf_sample(sm_perfetto *r, sm_slice bytes)
{
    sm_proto_record record;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    if (sm_proto_get(&record, SM_PERF_RECORDS_LOST))
        return sm_perfetto_damage(r, "kernel_records_lost",
                                  "the kernel lost samples here; try a lower rate or more ring_buffer_pages");
    if (sm_proto_has(&record, SM_PERF_PRODUCER_EVENT)) {
        SM_TRY(sm_perfetto_parse(r, sm_proto_get_bytes(&record, SM_PERF_PRODUCER_EVENT), &record));
        return sm_proto_get(&record, STOP_REASON) == STOP_GUARDRAIL
                   ? sm_perfetto_damage(
                         r, "hit_guardrail",
                         "the profiler reached its memory limit and stopped; its samples end early")
                   : SM_OK;
    }
    /* traced_perf samples whole processors, and so also processes that nobody asked for. */
    if (sm_proto_get(&record, SM_PERF_SKIP_REASON) == SM_PERF_NOT_IN_SCOPE) {
        r->out_of_scope++;
        return SM_OK;
    }
    if (sm_proto_has(&record, SM_PERF_SKIP_REASON))
        SM_TRY(sm_perfetto_damage(r, "sample_skipped",
                                  "the profiler did not unwind this sample; it counts without a stack"));
    if (sm_proto_has(&record, SM_PERF_UNWIND_ERROR) &&
        sm_proto_get(&record, SM_PERF_UNWIND_ERROR) != UNWIND_ERROR_NONE)
        SM_TRY(sm_sink_damage(r->sink, &unwind_error));
    r->with_followers += sm_proto_has(&record, SM_PERF_FOLLOWERS);
    sm_sample_type *type;
    SM_TRY(find_perf_type(r, &r->sequence->timebase, &type));
    sm_perfetto_origin origin = {.pid = sm_perfetto_id(&record, SM_PERF_PID),
                                 sm_perfetto_id(&record, SM_PERF_TID),
                                 sm_perfetto_id(&record, SM_PERF_CPU)};
    sm_stack_id stack = SM_STACK_ROOT;
    if (sm_proto_has(&record, SM_PERF_CALLSTACK))
        SM_TRY(sm_perfetto_stack(r, NULL, sm_proto_get(&record, SM_PERF_CALLSTACK), &stack));
    return add_sample(r, type, &origin, stack, SM_NULL);
}

sm_status sm_perfetto_report_counted(sm_perfetto *r)
{
    const sm_perfetto_store *store = r->sequence->interned;
    for (size_t i = 0; store && store->counted && i < store->entries.count; i++) {
        sm_perfetto_entry entry = store->entries.at[i];
        sm_event event = sm_event_of((sm_stack_id){entry.row});
        if (entry.samples > 1)
            SM_TRY(sm_sink_sample(r->sink, store->counted, &event, (int64_t[]){SM_NULL, entry.samples - 1}));
    }
    return SM_OK;
}

static sm_status take_from_series(sm_perfetto *r, const sm_sample_type *type, const char *packet,
                                  const sm_perfetto_series_sample *sample)
{
    sm_stack_id stack;
    sm_perfetto_locate(r, packet);
    SM_TRY(sm_perfetto_stack(r, NULL, sample->callstack_id, &stack));
    sm_perfetto_set_time(r, sm_perfetto_varint_at(packet + sample->starts[0]));
    sm_perfetto_origin origin = {.pid = (int64_t)sm_perfetto_varint_at(packet + sample->starts[SM_PERF_PID]),
                                 .tid = (int64_t)sm_perfetto_varint_at(packet + sample->starts[SM_PERF_TID]),
                                 .cpu = (int64_t)sm_perfetto_varint_at(packet + sample->starts[SM_PERF_CPU])};
    return add_sample(r, type, &origin, stack, SM_NULL);
}

sm_status sm_perfetto_read_series(sm_perfetto *r, const sm_perfetto_packet *series,
                                  const sm_perfetto_chunk *chunk)
{
    sm_perfetto_store *store = r->sequence->interned;
    uint32_t count = series->sample_count;
    sm_sample_type *type = NULL;
    SM_TRY(count ? find_perf_type(r, &r->sequence->timebase, &type) : SM_OK);
    bool can_count = count && store && (!store->counted || store->counted == type) &&
                     !r->sink->options->labels && !r->sink->options->events &&
                     sm_perfetto_cover_times(r, (int64_t)series->timestamp, (int64_t)series->last_timestamp);
    if (can_count)
        store->counted = type;
    size_t paid = 0; /* the work budget grows as it would packet by packet */
    r->out_of_scope += series->out_of_scope;
    r->with_followers += series->has_followers ? count : 0;
    for (const sm_perfetto_series_sample *sample = chunk->samples.at + series->first_sample; count--;
         sample++) {
        sm_perfetto_entry *callstack =
            can_count ? sm_perfetto_find(store, SM_PERFETTO_CALLSTACKS, sample->callstack_id) : NULL;
        if (callstack && callstack->samples && callstack->samples < UINT32_MAX) {
            callstack->samples++;
            continue;
        }
        const char *packet = series->whole.at + sample->offset;
        size_t end = sample->offset + 2 + (size_t)packet[1];
        sm_sink_add_budget(r->sink, end - paid);
        paid = end;
        SM_TRY(sm_perfetto_recover(r, take_from_series(r, type, packet, sample)));
        if (callstack && callstack->row && !callstack->samples)
            callstack->samples = 1;
    }
    sm_sink_add_budget(r->sink, series->whole.size - paid);
    return SM_OK;
}

sm_status sm_perfetto_read_streaming(sm_perfetto *r, sm_slice bytes)
{
    sm_perfetto_sequence *s = r->sequence;
    sm_perfetto_counter timer = {0};
    sm_sample_type *type;
    SM_TRY(sm_profile_string(r->sink->profile, SM_SLICE("wall-time"), &timer.name));
    SM_TRY(find_type(r, timer, &type));
    bool has_reference = s->reference_ns != SM_NULL, is_paired = true;
    if (has_reference) {
        r->clock = MONOTONIC;
        r->time_ns = s->reference_ns;
    }
    sm_proto_repeated stacks = {.message = sm_proto_of(bytes)}, deltas = stacks;
    for (uint64_t id, delta_us; sm_proto_next_repeated(&stacks, STREAMING_CALLSTACKS, &id);) {
        is_paired = is_paired && sm_proto_next_repeated(&deltas, STREAMING_DELTAS_US, &delta_us);
        r->time_ns =
            is_paired && r->time_ns != SM_NULL ? (int64_t)((uint64_t)r->time_ns + delta_us * 1000) : SM_NULL;
        if (has_reference && is_paired)
            s->reference_ns = r->time_ns;
        sm_stack_id stack;
        SM_TRY(sm_perfetto_stack(r, NULL, id, &stack));
        SM_TRY(add_sample(r, type, &(sm_perfetto_origin){.pid = s->pid, s->tid, SM_NULL}, stack, SM_NULL));
    }
    SM_TRY(sm_perfetto_check(r, stacks.message));
    SM_TRY(sm_perfetto_check(r, deltas.message));
    return is_paired ? SM_OK
                     : sm_perfetto_damage(r, "unpaired_samples",
                                          "this packet has more stacks than times; the rest have no time");
}

/* The message in a field of a StackSample, or the one whose id is in the next field; empty for none. */
static sm_status find_part(sm_perfetto *r, const sm_proto_record *record, unsigned field, unsigned kind,
                           sm_slice *part)
{
    *part = sm_proto_get_bytes(record, field);
    if (!sm_proto_has(record, field + 1))
        return SM_OK;
    const sm_perfetto_entry *entry =
        sm_perfetto_find(r->sequence->interned, kind, sm_proto_get(record, field + 1));
    if (!entry)
        return sm_perfetto_damage(r, "unknown_context",
                                  "the id of a sample's task, processor or counter is not defined; "
                                  "the sample counts without it");
    *part = sm_perfetto_message(r->sequence->interned, entry);
    return sm_sink_charge_text(r->sink, part->size);
}

static sm_status read_origin(sm_perfetto *r, const sm_proto_record *record, sm_perfetto_origin *origin)
{
    sm_slice task, execution;
    SM_TRY(find_part(r, record, SAMPLE_TASK, SM_PERFETTO_TASKS, &task));
    SM_TRY(find_part(r, record, SAMPLE_EXECUTION, SM_PERFETTO_EXECUTIONS, &execution));
    if (!r->sink->options->labels && !r->sink->options->events)
        return SM_OK;
    /* A fault here must not lose the sample, or the sums would depend on the options. */
    sm_proto_record part;
    SM_TRY(sm_perfetto_recover(r, sm_perfetto_parse(r, task, &part)));
    origin->pid = sm_perfetto_id(&part, TASK_PID);
    origin->tid = sm_perfetto_id(&part, TASK_TID);
    SM_TRY(sm_perfetto_recover(r, sm_perfetto_parse(r, execution, &part)));
    origin->cpu = sm_perfetto_id(&part, EXECUTION_CPU);
    return SM_OK;
}

sm_status sm_perfetto_read_stack_sample(sm_perfetto *r, sm_slice bytes)
{
    sm_proto_record record;
    sm_perfetto_origin origin = {0};
    sm_perfetto_counter counter = r->sequence->default_counter;
    SM_TRY(sm_perfetto_parse(r, bytes, &record));
    SM_TRY(read_origin(r, &record, &origin));
    SM_TRY(find_part(r, &record, SAMPLE_COUNTER, SM_PERFETTO_COUNTERS, &bytes));
    if (bytes.size || !counter.unit.row)
        SM_TRY(read_counter(r, bytes, &counter));
    origin.counter = counter.name;
    counter.name = counter.name.row ? counter.name : counter.unit;
    int64_t weight;
    if (__builtin_mul_overflow(sm_proto_get(&record, SAMPLE_WEIGHT),
                               counter.multiplier ? counter.multiplier : 1, &weight))
        return sm_sink_overflow(r->sink);
    if (sm_proto_get_bytes(&record, SAMPLE_ERROR).size || sm_proto_get(&record, SAMPLE_ERROR + 1))
        SM_TRY(sm_sink_damage(r->sink, &unwind_error));
    r->with_followers += sm_proto_has(&record, SAMPLE_FOLLOWERS);

    sm_sample_type *type;
    sm_stack_id stack = SM_STACK_ROOT;
    SM_TRY(find_type(r, counter, &type));
    if (sm_proto_has(&record, SAMPLE_CALLSTACK + 1))
        SM_TRY(sm_perfetto_stack(r, NULL, sm_proto_get(&record, SAMPLE_CALLSTACK + 1), &stack));
    else if (sm_proto_has(&record, SAMPLE_CALLSTACK))
        SM_TRY(sm_perfetto_inline_stack(r, sm_proto_get_bytes(&record, SAMPLE_CALLSTACK), &stack));
    return add_sample(r, type, &origin, stack, weight);
}
