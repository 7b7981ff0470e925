/* The three packets that hold sampled stacks: traced_perf's PerfSample, the StreamingProfilePacket of
 * Chrome's CPU profiler, and the general StackSample. A sample whose stack is missing counts, at the root. */
#include "read/formats/perfetto/reader.h"
#include "read/formats/perfetto/stacks.h"
#include "read/sink_events.h"

enum { STREAMING_CALLSTACKS = 1, STREAMING_DELTAS_US };
/* Each of these messages can be replaced by an id in the next field. */
enum { SAMPLE_TASK = 1, SAMPLE_EXECUTION = 3, SAMPLE_CALLSTACK = 5, SAMPLE_COUNTER = 9 };
enum { SAMPLE_WEIGHT = 11, TASK_PID = 2, TASK_TID, EXECUTION_CPU = 2, COUNTER_NAME = 2, COUNTER_UNIT };
enum { UNIT_NANOSECONDS = 1, UNIT_BYTES = 4 };

typedef struct sample {
    sm_perfetto_origin origin;
    sm_stack_id stack;
    int64_t weight; /* or SM_NULL */
} sample;

sm_status sm_perfetto_declare_samples(sm_perfetto_reader *reader)
{
    sm_sink *sink = reader->context.sink;
    sm_perfetto_sample_metrics *metrics = &reader->sampled;
    if (metrics->has_samples)
        return SM_OK;
    metrics->has_samples = true;
    SM_TRY(sm_sink_metric(sink, SM_SLICE("samples"), SM_SLICE("count"), 0, &metrics->samples));
    if (!sink->options->events)
        return SM_OK;
    SM_TRY(sm_sink_table(sink, SM_TABLE_SAMPLES, &metrics->table));
    return sm_sink_metric_column(sink, metrics->table, metrics->samples, &metrics->samples_cell);
}

static sm_status declare_weight(sm_perfetto_reader *reader, uint64_t unit)
{
    sm_sink *sink = reader->context.sink;
    sm_perfetto_sample_metrics *metrics = &reader->sampled;
    if (metrics->has_weight) {
        if (unit == metrics->weight_unit || metrics->has_mixed_weights)
            return SM_OK;
        metrics->has_mixed_weights = true;
        return sm_perfetto_count(&reader->context, SM_PERFETTO_MIXED_WEIGHTS);
    }
    SM_TRY(sm_perfetto_declare_samples(reader));
    metrics->has_weight = true;
    metrics->weight_unit = unit;
    const char *name = unit == UNIT_NANOSECONDS ? "ns" : unit == UNIT_BYTES ? "bytes" : "count";
    unsigned roles = unit == UNIT_NANOSECONDS ? SM_ROLE_TIME : unit == UNIT_BYTES ? SM_ROLE_MEMORY : 0;
    SM_TRY(sm_sink_metric(sink, SM_SLICE("weight"), sm_slice_of(name), roles, &metrics->weight));
    return sink->options->events
               ? sm_sink_metric_column(sink, metrics->table, metrics->weight, &metrics->weight_cell)
               : SM_OK;
}

__attribute__((always_inline)) static inline sm_status find_row(sm_perfetto_reader *reader, const sample *s,
                                                                sm_labels_id *labels, uint32_t *row)
{
    sm_sink *sink = reader->context.sink;
    if (sink->options->labels) {
        SM_TRY(sm_perfetto_labels(sink, &reader->tasks, &s->origin, labels));
        return sm_sink_row(sink, SM_PART_SAMPLES, s->stack, *labels, row);
    }
    sm_u32_vec *known = &reader->sampled.row_of_stack;
    SM_TRY(SM_VEC_COVER(known, (size_t)s->stack.row + 1));
    if (SM_UNLIKELY(!known->at[s->stack.row])) {
        SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, s->stack, SM_NO_LABELS, row));
        known->at[s->stack.row] = *row + 1;
    }
    *row = known->at[s->stack.row] - 1;
    return SM_OK;
}

__attribute__((always_inline)) static inline sm_status
add_sample(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence, sm_perfetto_time time, const sample *s)
{
    sm_sink *sink = reader->context.sink;
    const sm_perfetto_sample_metrics *metrics = &reader->sampled;
    sm_event event = {.pid = s->origin.pid, .tid = s->origin.tid, .stack = s->stack};
    uint32_t row;
    if (SM_UNLIKELY(!metrics->has_samples))
        SM_TRY(sm_perfetto_declare_samples(reader));
    SM_TRY(sm_perfetto_event_time(&reader->context, &reader->clocks, &sequence->clocks, time, &event.ts));
    SM_TRY(find_row(reader, s, &event.labels, &row));
    SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metrics->samples, 1));
    if (s->weight != SM_NULL)
        SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metrics->weight, s->weight));
    if (!sink->options->events)
        return SM_OK;
    int64_t cells[SM_SAMPLE_CELLS + 2] = {[SM_SAMPLE_CPU_ID] = s->origin.cpu};
    cells[metrics->samples_cell] = 1;
    if (metrics->has_weight)
        cells[metrics->weight_cell] = s->weight;
    return sm_sink_event(sink, metrics->table, &event, cells);
}

static inline sm_status resolve(sm_perfetto_reader *reader, const sm_perfetto_sequence *sequence, uint64_t id,
                                sm_stack_id *stack)
{
    const sm_perfetto_entry *known = sm_perfetto_find(sequence->interned, SM_PERFETTO_CALLSTACKS, id);
    stack->row = known ? known->row : 0;
    if (stack->row)
        return SM_OK;
    return sm_perfetto_stack((sm_perfetto_scope){&reader->context, sequence->interned, NULL}, id, stack);
}

sm_status sm_perfetto_read_perf_sample(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence,
                                       sm_perfetto_time time, sm_slice bytes)
{
    sm_perfetto_context *context = &reader->context;
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(context, bytes, &record));
    if (sm_perfetto_number(&record, SM_PERFETTO_PERF_RECORDS_LOST))
        return sm_perfetto_count(context, SM_PERFETTO_KERNEL_RECORDS_LOST);
    if (sm_perfetto_has(&record, SM_PERFETTO_PERF_PRODUCER_EVENT))
        return SM_OK;
    if (sm_perfetto_has(&record, SM_PERFETTO_PERF_SKIPPED))
        SM_TRY(sm_perfetto_count(context, SM_PERFETTO_SAMPLE_SKIPPED));
    if (sm_perfetto_has(&record, SM_PERFETTO_PERF_UNWIND_ERROR))
        SM_TRY(sm_perfetto_count(context, SM_PERFETTO_UNWIND_ERROR));
    sample s = {.origin = {.pid = sm_perfetto_id(&record, SM_PERFETTO_PERF_PID),
                           .tid = sm_perfetto_id(&record, SM_PERFETTO_PERF_TID),
                           .cpu = sm_perfetto_id(&record, SM_PERFETTO_PERF_CPU)},
                .weight = SM_NULL};
    if (sm_perfetto_has(&record, SM_PERFETTO_PERF_CALLSTACK))
        SM_TRY(resolve(reader, sequence, sm_perfetto_number(&record, SM_PERFETTO_PERF_CALLSTACK), &s.stack));
    return add_sample(reader, sequence, time, &s);
}

sm_status sm_perfetto_take_perf_sample(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence,
                                       sm_perfetto_time time, const sm_perfetto_plain_sample *found)
{
    sample s = {.origin = {.pid = found->pid, .tid = found->tid, .cpu = found->cpu}, .weight = SM_NULL};
    SM_TRY(resolve(reader, sequence, found->callstack_id, &s.stack));
    return add_sample(reader, sequence, time, &s);
}

sm_status sm_perfetto_read_streaming(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence,
                                     sm_perfetto_time time, sm_slice bytes)
{
    sm_perfetto_thread *thread = &sequence->thread;
    bool has_reference = thread->reference_ns != SM_NULL;
    sample s = {.origin = {.pid = thread->pid, .tid = thread->tid, .cpu = SM_NULL}, .weight = SM_NULL};
    if (has_reference)
        time = (sm_perfetto_time){SM_PERFETTO_MONOTONIC, thread->reference_ns};
    sm_perfetto_numbers stacks = {.message = sm_proto_of(bytes)}, deltas = stacks;
    bool is_paired = true;
    for (uint64_t id, delta_us; sm_perfetto_next_number(&stacks, STREAMING_CALLSTACKS, &id);) {
        is_paired = is_paired && sm_perfetto_next_number(&deltas, STREAMING_DELTAS_US, &delta_us);
        time.ns = is_paired && time.ns != SM_NULL ? (int64_t)((uint64_t)time.ns + delta_us * 1000) : SM_NULL;
        if (has_reference && is_paired)
            thread->reference_ns = time.ns;
        SM_TRY(resolve(reader, sequence, id, &s.stack));
        SM_TRY(add_sample(reader, sequence, time, &s));
    }
    SM_TRY(sm_perfetto_check(&reader->context, &stacks.message));
    SM_TRY(sm_perfetto_check(&reader->context, &deltas.message));
    return is_paired ? SM_OK : sm_perfetto_count(&reader->context, SM_PERFETTO_UNPAIRED_SAMPLES);
}

sm_status sm_perfetto_read_counter(sm_perfetto_context *context, sm_slice descriptor,
                                   sm_perfetto_counter *counter)
{
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(context, descriptor, &record));
    *counter = (sm_perfetto_counter){.unit = sm_perfetto_number(&record, COUNTER_UNIT)};
    return context->sink->options->labels ? sm_perfetto_string(context, &record, COUNTER_NAME, &counter->name)
                                          : SM_OK;
}

/* The message in a field of a StackSample, or the one whose id is in the next field; empty for none. */
static inline sm_status find_part(sm_perfetto_context *context, const sm_perfetto_sequence *sequence,
                                  const sm_perfetto_record *record, unsigned field, sm_perfetto_kind kind,
                                  sm_slice *part)
{
    *part = sm_perfetto_bytes(record, field);
    if (!sm_perfetto_has(record, field + 1))
        return SM_OK;
    const sm_perfetto_entry *entry =
        sm_perfetto_find(sequence->interned, kind, sm_perfetto_number(record, field + 1));
    if (!entry)
        return sm_perfetto_count(context, SM_PERFETTO_UNKNOWN_CONTEXT);
    *part = sm_perfetto_message(sequence->interned, entry);
    return sm_sink_charge_text(context->sink, part->size);
}

static sm_status read_origin(sm_perfetto_context *context, const sm_perfetto_sequence *sequence,
                             const sm_perfetto_record *record, sm_perfetto_origin *origin)
{
    sm_slice task, execution;
    SM_TRY(find_part(context, sequence, record, SAMPLE_TASK, SM_PERFETTO_TASKS, &task));
    SM_TRY(find_part(context, sequence, record, SAMPLE_EXECUTION, SM_PERFETTO_EXECUTIONS, &execution));
    if (!context->sink->options->labels && !context->sink->options->events)
        return SM_OK;
    /* A fault here must not lose the sample, or the sums would depend on the options. */
    sm_perfetto_record part;
    SM_TRY(sm_perfetto_recover(context, sm_perfetto_parse(context, task, &part)));
    origin->pid = sm_perfetto_id(&part, TASK_PID);
    origin->tid = sm_perfetto_id(&part, TASK_TID);
    SM_TRY(sm_perfetto_recover(context, sm_perfetto_parse(context, execution, &part)));
    origin->cpu = sm_perfetto_id(&part, EXECUTION_CPU);
    return SM_OK;
}

sm_status sm_perfetto_read_stack_sample(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence,
                                        sm_perfetto_time time, sm_slice bytes)
{
    sm_perfetto_context *context = &reader->context;
    sm_perfetto_record record;
    SM_TRY(sm_perfetto_parse(context, bytes, &record));
    sample s = {.weight = (int64_t)sm_perfetto_number(&record, SAMPLE_WEIGHT)};
    if (s.weight < 0)
        return sm_sink_overflow(context->sink);
    SM_TRY(read_origin(context, sequence, &record, &s.origin));

    sm_perfetto_counter counter = sequence->default_counter;
    sm_slice descriptor;
    SM_TRY(find_part(context, sequence, &record, SAMPLE_COUNTER, SM_PERFETTO_COUNTERS, &descriptor));
    if (descriptor.size)
        SM_TRY(sm_perfetto_read_counter(context, descriptor, &counter));
    SM_TRY(declare_weight(reader, counter.unit));
    s.origin.counter = counter.name;

    if (sm_perfetto_has(&record, SAMPLE_CALLSTACK + 1))
        SM_TRY(resolve(reader, sequence, sm_perfetto_number(&record, SAMPLE_CALLSTACK + 1), &s.stack));
    else if (sm_perfetto_has(&record, SAMPLE_CALLSTACK))
        SM_TRY(sm_perfetto_inline_stack(context, sm_perfetto_bytes(&record, SAMPLE_CALLSTACK), &s.stack));
    return add_sample(reader, sequence, time, &s);
}
