/* heapprofd's dumps. A dump can span packets, and its callstacks can be defined after its samples, so those
 * wait for its last packet. Their counters are running totals; what is added is the change since the last. */
#include "read/formats/perfetto/reader.h"
#include "read/formats/perfetto/stacks.h"
#include "read/sink_events.h"

enum {
    PACKET_STRINGS = 1,
    PACKET_FRAMES,
    PACKET_CALLSTACKS,
    PACKET_MAPPINGS,
    PACKET_PROCESSES,
    PACKET_CONTINUED,
    PACKET_INDEX
};
enum {
    PROCESS_PID = 1,
    PROCESS_SAMPLES,
    PROCESS_TIMESTAMP = 9,
    PROCESS_HEAP = 11,
    PROCESS_FIRST_INTERVAL = 13
};
enum {
    SAMPLE_CALLSTACK = 1,
    SAMPLE_ALLOCATED,
    SAMPLE_FREED,
    SAMPLE_ALLOCATIONS = 5,
    SAMPLE_FREES,
    SAMPLE_MAX = 8,
    SAMPLE_MAX_COUNT
};
enum { MAX_WAITING = 1 << 22 };
enum { CELL_HEAP = SM_HEAP_CELLS, CELL_ALLOCATIONS, CELL_FREES, CELL_AT_MAX, CELLS };

static sm_status declare_table(sm_sink *sink, sm_perfetto_heap_metrics *metrics)
{
    static const sm_column_spec columns[] = {
        {"heap", SM_TYPE_STRING, "The allocator", .unit = NULL},
        {"allocations", SM_TYPE_INTEGER, "Blocks allocated since the dump before", .unit = "count"},
        {"frees", SM_TYPE_INTEGER, "Blocks given back since the dump before", .unit = "count"},
        {"dump_at_max", SM_TYPE_INTEGER, "1 if the dump shows the heap at its peak", .is_hidden = true}};
    const sm_event_rule rules[] = {{.metric = metrics->alloc_space, .column = SM_HEAP_SIZE},
                                   {.metric = metrics->alloc_objects, .column = CELL_ALLOCATIONS},
                                   {.metric = metrics->inuse_space, .column = SM_HEAP_SIZE},
                                   {.metric = metrics->inuse_space, .column = SM_HEAP_FREED, .factor = -1},
                                   {.metric = metrics->inuse_objects, .column = CELL_ALLOCATIONS},
                                   {.metric = metrics->inuse_objects, .column = CELL_FREES, .factor = -1}};
    uint32_t cell;
    SM_TRY(sm_sink_table(sink, SM_TABLE_HEAP, &metrics->table));
    for (size_t i = 0; i < SM_COUNT(columns); i++)
        SM_TRY(sm_sink_column(sink, metrics->table, &columns[i], &cell));
    for (size_t i = 0; i < SM_COUNT(rules); i++)
        SM_TRY(sm_sink_rule(sink, metrics->table, rules[i]));
    return SM_OK;
}

static sm_status declare(sm_sink *sink, sm_perfetto_heap_metrics *metrics)
{
    const sm_slice bytes = SM_SLICE("bytes"), count = SM_SLICE("count");
    metrics->declared = true;
    SM_TRY(sm_sink_metric(sink, SM_SLICE("inuse_space"), bytes, SM_ROLE_INUSE_SPACE | SM_ROLE_MEMORY,
                          &metrics->inuse_space));
    SM_TRY(sm_sink_metric(sink, SM_SLICE("inuse_objects"), count, 0, &metrics->inuse_objects));
    SM_TRY(sm_sink_metric(sink, SM_SLICE("alloc_space"), bytes, SM_ROLE_ALLOC_SPACE, &metrics->alloc_space));
    SM_TRY(sm_sink_metric(sink, SM_SLICE("alloc_objects"), count, 0, &metrics->alloc_objects));
    sink->profile->default_metric = metrics->inuse_space;
    return sink->options->events ? declare_table(sink, metrics) : SM_OK;
}

static sm_status add_events(sm_sink *sink, uint32_t table, const sm_event *event,
                            const sm_perfetto_heap_sample *sample, sm_perfetto_totals change)
{
    int64_t cells[CELLS] = {[SM_HEAP_KIND] = SM_HEAP_MALLOC,
                            [SM_HEAP_ADDRESS] = SM_NULL,
                            [SM_HEAP_SIZE] = (int64_t)change.allocated_bytes,
                            [SM_HEAP_LEAKED] = SM_NULL,
                            [SM_HEAP_FREED_TS] = SM_NULL,
                            [CELL_HEAP] = sample->site.heap.row,
                            [CELL_AT_MAX] = sample->is_at_max,
                            [CELL_ALLOCATIONS] = (int64_t)change.allocations};
    if (change.allocated_bytes || change.allocations)
        SM_TRY(sm_sink_event(sink, table, event, cells));
    if (!change.freed_bytes && !change.frees)
        return SM_OK;
    cells[SM_HEAP_KIND] = SM_HEAP_FREE;
    cells[SM_HEAP_SIZE] = cells[CELL_ALLOCATIONS] = 0;
    cells[SM_HEAP_FREED] = (int64_t)change.freed_bytes;
    cells[CELL_FREES] = (int64_t)change.frees;
    return sm_sink_event(sink, table, event, cells);
}

static sm_status add_change(sm_perfetto_reader *reader, const sm_perfetto_heap_sample *sample,
                            sm_perfetto_totals change)
{
    sm_sink *sink = reader->context.sink;
    const sm_perfetto_heap_metrics *metrics = &reader->heap;
    uint64_t all_bits = change.allocated_bytes | change.freed_bytes | change.allocations | change.frees;
    if (!all_bits)
        return SM_OK;
    if (all_bits > INT64_MAX)
        return sm_sink_overflow(sink);
    sm_perfetto_origin origin = {
        .pid = sample->site.pid, .tid = SM_NULL, .cpu = SM_NULL, .heap = sample->site.heap};
    sm_event event = {.ts = sample->trace_ns, .pid = origin.pid, .tid = SM_NULL, .stack = sample->site.stack};
    uint32_t row;
    if (sink->options->labels)
        SM_TRY(sm_perfetto_labels(sink, &reader->tasks, &origin, &event.labels));
    SM_TRY(sm_sink_row(sink, SM_PART_SAMPLES, event.stack, event.labels, &row));
    SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metrics->alloc_space, (int64_t)change.allocated_bytes));
    SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metrics->alloc_objects, (int64_t)change.allocations));
    SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metrics->inuse_space, (int64_t)change.allocated_bytes));
    SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metrics->inuse_space, -(int64_t)change.freed_bytes));
    SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metrics->inuse_objects, (int64_t)change.allocations));
    SM_TRY(sm_sink_add(sink, SM_PART_SAMPLES, row, metrics->inuse_objects, -(int64_t)change.frees));
    return sink->options->events ? add_events(sink, metrics->table, &event, sample, change) : SM_OK;
}

static sm_status commit_sample(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence,
                               sm_perfetto_heap_sample *sample)
{
    sm_perfetto_dumps *dumps = sequence->dumps;
    sm_perfetto_scope scope = {&reader->context, sequence->interned,
                               dumps->defined.bytes.count ? &dumps->defined : NULL};
    SM_TRY(sm_perfetto_stack(scope, sample->site.callstack_id, &sample->site.stack));
    /* Without its stack, a running total cannot be matched with those of other dumps. */
    if (!sample->site.stack.row)
        return SM_OK;
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&dumps->sites, &sample->site, &row));
    if (row == dumps->totals_of_site.count)
        SM_TRY(SM_VEC_PUSH(&dumps->totals_of_site, (sm_perfetto_totals){0}));
    sm_perfetto_totals now = sample->totals, before = dumps->totals_of_site.at[row];
    if (now.allocated_bytes < before.allocated_bytes || now.freed_bytes < before.freed_bytes ||
        now.allocations < before.allocations || now.frees < before.frees)
        return sm_perfetto_count(&reader->context, SM_PERFETTO_COUNTER_WENT_DOWN);
    dumps->totals_of_site.at[row] = now;
    return add_change(reader, sample,
                      (sm_perfetto_totals){now.allocated_bytes - before.allocated_bytes,
                                           now.freed_bytes - before.freed_bytes,
                                           now.allocations - before.allocations, now.frees - before.frees});
}

static sm_status commit(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence)
{
    sm_perfetto_dumps *dumps = sequence->dumps;
    for (size_t i = 0; i < dumps->waiting.count; i++)
        SM_TRY(sm_perfetto_recover(&reader->context, commit_sample(reader, sequence, &dumps->waiting.at[i])));
    reader->waiting_count -= dumps->waiting.count;
    SM_VEC_FINI(&dumps->waiting);
    dumps->is_open = false;
    sm_perfetto_store_clear(&dumps->defined);
    return SM_OK;
}

static sm_status count_troubles(sm_perfetto_context *context, const sm_perfetto_record *process)
{
    static const struct {
        unsigned field;
        sm_perfetto_loss loss;
    } flags[] = {{4, SM_PERFETTO_REJECTED_CONCURRENT}, {6, SM_PERFETTO_DISCONNECTED},
                 {7, SM_PERFETTO_BUFFER_OVERRAN},      {8, SM_PERFETTO_BUFFER_CORRUPTED},
                 {10, SM_PERFETTO_HIT_GUARDRAIL},      {14, SM_PERFETTO_CLIENT_ERROR}};
    for (size_t i = 0; i < SM_COUNT(flags); i++) {
        if (sm_perfetto_number(process, flags[i].field))
            SM_TRY(sm_perfetto_count(context, flags[i].loss));
    }
    return SM_OK;
}

static sm_perfetto_totals totals_of(const sm_perfetto_record *sample, const sm_perfetto_record *process)
{
    if (sm_perfetto_has(sample, SAMPLE_MAX)) {
        /* Producers from before the field PROCESS_FIRST_INTERVAL wrote a wrong count with dump_at_max. */
        bool has_count = sm_perfetto_number(process, PROCESS_FIRST_INTERVAL) > 0;
        return (sm_perfetto_totals){.allocated_bytes = sm_perfetto_number(sample, SAMPLE_MAX),
                                    .allocations =
                                        has_count ? sm_perfetto_number(sample, SAMPLE_MAX_COUNT) : 0};
    }
    sm_perfetto_totals totals = {
        sm_perfetto_number(sample, SAMPLE_ALLOCATED), sm_perfetto_number(sample, SAMPLE_FREED),
        sm_perfetto_number(sample, SAMPLE_ALLOCATIONS), sm_perfetto_number(sample, SAMPLE_FREES)};
    /* The Java heap reports allocations only. Its frees come from heapprofd seeing an address again. */
    if (sm_slice_is(sm_perfetto_bytes(process, PROCESS_HEAP), "com.android.art"))
        totals.freed_bytes = totals.frees = 0;
    return totals;
}

static sm_status read_process(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence, sm_slice bytes)
{
    sm_perfetto_context *context = &reader->context;
    sm_perfetto_record process, record;
    SM_TRY(sm_perfetto_parse(context, bytes, &process));
    SM_TRY(count_troubles(context, &process));
    sm_perfetto_heap_sample sample = {.site.pid = (int64_t)sm_perfetto_number(&process, PROCESS_PID)};
    sm_slice heap = sm_perfetto_bytes(&process, PROCESS_HEAP);
    SM_TRY(
        sm_profile_string(context->sink->profile, heap.size ? heap : SM_SLICE("unknown"), &sample.site.heap));
    sm_perfetto_time time = {SM_PERFETTO_MONOTONIC_COARSE,
                             (int64_t)sm_perfetto_number(&process, PROCESS_TIMESTAMP)};
    SM_TRY(sm_perfetto_event_time(context, &reader->clocks, &sequence->clocks, time, &sample.trace_ns));

    sm_proto samples = sm_proto_of(bytes);
    for (sm_slice item; sm_perfetto_next(&samples, PROCESS_SAMPLES, &item);) {
        SM_TRY(sm_perfetto_parse(context, item, &record));
        sample.site.callstack_id = sm_perfetto_number(&record, SAMPLE_CALLSTACK);
        sample.is_at_max = sm_perfetto_has(&record, SAMPLE_MAX);
        sample.totals = totals_of(&record, &process);
        if (reader->waiting_count++ == MAX_WAITING)
            return sm_sink_fail(context->sink, SM_ERR_LIMIT, "a heap dump has more than %d samples",
                                MAX_WAITING);
        SM_TRY(SM_VEC_PUSH(&sequence->dumps->waiting, sample));
    }
    return SM_OK;
}

static sm_status read_parts(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence, sm_slice bytes)
{
    static const sm_perfetto_kind kind_of_field[] = {[PACKET_STRINGS] = SM_PERFETTO_NAMES,
                                                     [PACKET_FRAMES] = SM_PERFETTO_FRAMES,
                                                     [PACKET_CALLSTACKS] = SM_PERFETTO_CALLSTACKS,
                                                     [PACKET_MAPPINGS] = SM_PERFETTO_MAPPINGS};
    sm_proto message = sm_proto_of(bytes);
    for (sm_proto_field field; sm_perfetto_field(&message, &field);) {
        unsigned number = field.tag >> 3;
        if (field.tag == SM_PROTO_BYTES(PACKET_PROCESSES))
            SM_TRY(read_process(reader, sequence, sm_proto_bytes(&field)));
        else if (number < SM_COUNT(kind_of_field) && field.tag == SM_PROTO_BYTES(number))
            SM_TRY(sm_perfetto_define(&reader->context, &sequence->dumps->defined, kind_of_field[number],
                                      sm_proto_bytes(&field)));
    }
    return SM_OK;
}

sm_status sm_perfetto_read_dump(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence, sm_slice bytes)
{
    sm_perfetto_context *context = &reader->context;
    if (!reader->heap.declared)
        SM_TRY(declare(context->sink, &reader->heap));
    if (!sequence->dumps && !(sequence->dumps = calloc(1, sizeof *sequence->dumps)))
        return SM_ERR_MEMORY;
    sm_perfetto_record packet;
    SM_TRY(sm_perfetto_parse(context, bytes, &packet));
    uint64_t index = sm_perfetto_number(&packet, PACKET_INDEX);
    if (index > sequence->dumps->next_index)
        SM_TRY(sm_perfetto_count(context, SM_PERFETTO_DUMP_GAP));
    sequence->dumps->next_index = index + 1;
    sequence->dumps->is_open = true;
    SM_TRY(sm_perfetto_recover(context, read_parts(reader, sequence, bytes)));
    return sm_perfetto_number(&packet, PACKET_CONTINUED) ? SM_OK : commit(reader, sequence);
}

sm_status sm_perfetto_end_dumps(sm_perfetto_reader *reader, sm_perfetto_sequence *sequence)
{
    sm_perfetto_dumps *dumps = sequence->dumps;
    if (!dumps)
        return SM_OK;
    if (dumps->is_open) {
        SM_TRY(sm_perfetto_count(&reader->context, SM_PERFETTO_DUMP_UNFINISHED));
        SM_TRY(commit(reader, sequence));
    }
    SM_DICT_FINI(&dumps->sites);
    dumps->totals_of_site.count = 0;
    return SM_OK;
}

void sm_perfetto_dumps_free(sm_perfetto_dumps *dumps)
{
    if (!dumps)
        return;
    SM_VEC_FINI(&dumps->waiting);
    sm_perfetto_store_fini(&dumps->defined);
    SM_DICT_FINI(&dumps->sites);
    SM_VEC_FINI(&dumps->totals_of_site);
    free(dumps);
}
