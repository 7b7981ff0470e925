/* heapprofd's dumps. A dump can span packets, and its callstacks can be defined after its samples, so those
 * wait for its last packet. Their counters are running totals; what is added is the change since the last. */
#include "read/formats/perfetto/reader.h"

enum { PACKET_PROCESSES = 5, PACKET_CONTINUED, PACKET_INDEX, MONOTONIC_COARSE = 4, MAX_WAITING = 1 << 22 };
enum { PROCESS_PID = 1, PROCESS_SAMPLES, PROCESS_TIME = 9, PROCESS_HEAP = 11, PROCESS_FIRST_INTERVAL = 13 };
enum { SAMPLE_CALLSTACK = 1, SAMPLE_ALLOCATED, SAMPLE_FREED, SAMPLE_ALLOCATIONS = 5, SAMPLE_FREES };
enum { SAMPLE_MAX = 8, SAMPLE_MAX_COUNT };
/* The running totals, which follow the heap and the kind among the values of a row. */
enum { SIZE, FREED, ALLOCATIONS, FREES, TOTALS, FIRST = 2, VALUES = FIRST + TOTALS + 1 };

#define ENDS_EARLY "; its heap profile ends early"
/* By the field of a process's flag. */
static const sm_damage_kind troubles[] = {
    [4] = {"heap_rejected_concurrent", "a process was being profiled already; it has no heap profile here"},
    [6] = {"heap_disconnected", "a process left before the recording ended" ENDS_EARLY, .is_note = true},
    [7] = {"heap_buffer_overran", "a process overran heapprofd's buffer" ENDS_EARLY},
    [8] = {"heap_buffer_corrupted", "a process corrupted heapprofd's buffer" ENDS_EARLY},
    [10] = {"heap_hit_guardrail", "heapprofd reached its memory or CPU limit for a process" ENDS_EARLY},
    [14] = {"heap_client_error", "heapprofd's client failed in a process" ENDS_EARLY}};

typedef struct sm_perfetto_site {
    int64_t pid;
    uint64_t callstack_id;
    sm_string_id heap;
    sm_stack_id stack;
} site;

typedef struct sm_perfetto_heap_sample {
    site site; /* its stack is not known yet */
    uint64_t totals[TOTALS];
    int64_t trace_ns;
    bool is_at_max;
} sample;

static sm_status declare(sm_sink *sink, sm_sample_type **type)
{
    static const sm_column_spec columns[VALUES] = {
        {"heap", SM_TYPE_STRING, "The allocator", .unit = NULL},
        {.name = "kind"},
        {.name = "size"},
        {.name = "freed"},
        {"allocations", SM_TYPE_INTEGER, "Blocks allocated since the dump before", .unit = "count"},
        {"frees", SM_TYPE_INTEGER, "Blocks given back since the dump before", .unit = "count"},
        {"dump_at_max", SM_TYPE_INTEGER, "1 if the dump shows the heap at its peak", .is_hidden = true}};
    static const struct {
        const char *name, *unit;
        unsigned roles;
        sm_event_rule rule;
    } metrics[] = {{"inuse_space", "bytes", SM_ROLE_INUSE_SPACE | SM_ROLE_MEMORY, {.column = FIRST + SIZE}},
                   {"inuse_space", "bytes", 0, {.column = FIRST + FREED, .factor = -1}},
                   {"inuse_objects", "count", 0, {.column = FIRST + ALLOCATIONS}},
                   {"inuse_objects", "count", 0, {.column = FIRST + FREES, .factor = -1}},
                   {"alloc_space", "bytes", SM_ROLE_ALLOC_SPACE, {.column = FIRST + SIZE}},
                   {"alloc_objects", "count", 0, {.column = FIRST + ALLOCATIONS}}};
    SM_TRY(sm_sink_type(sink, SM_TABLE_HEAP, type));
    for (size_t i = 0; i < VALUES; i++)
        SM_TRY(sm_sink_type_column(sink, *type, &columns[i]));
    for (size_t i = 0; i < SM_COUNT(metrics); i++)
        SM_TRY(sm_sink_type_rule(sink, *type, sm_slice_of(metrics[i].name), sm_slice_of(metrics[i].unit),
                                 metrics[i].roles, metrics[i].rule));
    sink->profile->default_metric = (*type)->rules.at[0].metric;
    return SM_OK;
}

static sm_status add_change(sm_perfetto *r, const sample *from, const uint64_t *change)
{
    uint64_t allocated = change[SIZE] | change[ALLOCATIONS], freed = change[FREED] | change[FREES];
    if ((allocated | freed) > INT64_MAX)
        return sm_sink_overflow(r->sink);
    sm_event event = {.ts = from->trace_ns, .pid = from->site.pid, .tid = SM_NULL, .stack = from->site.stack};
    if (r->sink->options->labels)
        SM_TRY(sm_perfetto_labels(
            r, &(sm_perfetto_origin){event.pid, SM_NULL, SM_NULL, .heap = from->site.heap}, &event.labels));
    int64_t heap = from->site.heap.row;
    const int64_t rows[][VALUES] = {
        {heap, SM_HEAP_MALLOC, (int64_t)change[SIZE], 0, (int64_t)change[ALLOCATIONS], 0, from->is_at_max},
        {heap, SM_HEAP_FREE, 0, (int64_t)change[FREED], 0, (int64_t)change[FREES], from->is_at_max}};
    if (allocated)
        SM_TRY(sm_sink_sample(r->sink, r->heap_type, &event, rows[0]));
    return freed ? sm_sink_sample(r->sink, r->heap_type, &event, rows[1]) : SM_OK;
}

static sm_status commit_sample(sm_perfetto *r, sm_perfetto_sequence *s, sample *now)
{
    SM_TRY(sm_perfetto_stack(r, s->defined_in_dump, now->site.callstack_id, &now->site.stack));
    /* Without its stack, a running total cannot be matched with those of other dumps. */
    if (!now->site.stack.row)
        return SM_OK;
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&s->sites, &now->site, &row));
    SM_TRY(SM_VEC_COVER(&s->totals, ((size_t)row + 1) * TOTALS));
    uint64_t *before = &s->totals.at[(size_t)row * TOTALS], change[TOTALS];
    for (size_t i = 0; i < TOTALS; i++) {
        if (__builtin_sub_overflow(now->totals[i], before[i], &change[i]))
            return sm_perfetto_damage(r, "heap_counter_went_down",
                                      "a running total in a heap dump went down; that sample was skipped");
    }
    memcpy(before, now->totals, sizeof now->totals);
    return add_change(r, now, change);
}

static sm_status commit(sm_perfetto *r, sm_perfetto_sequence *s)
{
    for (size_t i = 0; i < s->waiting.count; i++)
        SM_TRY(sm_perfetto_recover(r, commit_sample(r, s, &s->waiting.at[i])));
    r->waiting_count -= s->waiting.count;
    SM_VEC_FINI(&s->waiting);
    s->has_open_dump = false;
    sm_perfetto_forget(s->defined_in_dump);
    return SM_OK;
}

static sm_status read_process(sm_perfetto *r, sm_perfetto_sequence *s, sm_slice bytes)
{
    sm_proto_record process, record;
    SM_TRY(sm_perfetto_parse(r, bytes, &process));
    for (unsigned field = 0; field < SM_COUNT(troubles); field++) {
        if (troubles[field].name && sm_proto_get(&process, field))
            SM_TRY(sm_sink_damage(r->sink, &troubles[field]));
    }
    sample one = {.site.pid = (int64_t)sm_proto_get(&process, PROCESS_PID)};
    sm_slice heap = sm_proto_get_bytes(&process, PROCESS_HEAP);
    SM_TRY(sm_profile_string(r->sink->profile, heap.size ? heap : SM_SLICE("unknown"), &one.site.heap));
    r->clock = MONOTONIC_COARSE;
    r->time_ns = (int64_t)sm_proto_get(&process, PROCESS_TIME);
    SM_TRY(sm_perfetto_event_time(r, &one.trace_ns));
    /* The field of each total, or 0. The Java heap reports allocations only; its frees come from heapprofd
     * seeing an address again. Producers without PROCESS_FIRST_INTERVAL wrote a wrong count at the max. */
    uint8_t running[TOTALS] = {SAMPLE_ALLOCATED, SAMPLE_FREED, SAMPLE_ALLOCATIONS, SAMPLE_FREES};
    uint8_t at_max[TOTALS] = {SAMPLE_MAX};
    if (sm_slice_is(heap, "com.android.art"))
        running[FREED] = running[FREES] = 0;
    if (sm_proto_get(&process, PROCESS_FIRST_INTERVAL))
        at_max[ALLOCATIONS] = SAMPLE_MAX_COUNT;
    for (sm_slice item; sm_proto_next_bytes(&process.all, PROCESS_SAMPLES, &item);) {
        SM_TRY(sm_perfetto_parse(r, item, &record));
        one.site.callstack_id = sm_proto_get(&record, SAMPLE_CALLSTACK);
        one.is_at_max = sm_proto_has(&record, SAMPLE_MAX);
        for (size_t i = 0; i < TOTALS; i++)
            one.totals[i] = sm_proto_get(&record, one.is_at_max ? at_max[i] : running[i]);
        if (r->waiting_count++ == MAX_WAITING)
            return sm_sink_fail(r->sink, SM_ERR_LIMIT, "a heap dump has more than %d samples", MAX_WAITING);
        SM_TRY(SM_VEC_PUSH(&s->waiting, one));
    }
    return SM_OK;
}

sm_status sm_perfetto_read_dump(sm_perfetto *r, sm_slice bytes)
{
    static const uint8_t kinds[] = {0, SM_PERFETTO_NAMES, SM_PERFETTO_FRAMES, SM_PERFETTO_CALLSTACKS,
                                    SM_PERFETTO_MAPPINGS};
    if (!r->heap_type)
        SM_TRY(declare(r->sink, &r->heap_type));
    sm_perfetto_sequence *s = r->sequence;
    sm_proto_record packet;
    SM_TRY(sm_perfetto_parse(r, bytes, &packet));
    uint64_t index = sm_proto_get(&packet, PACKET_INDEX);
    if (index > s->next_dump_index)
        SM_TRY(sm_perfetto_damage(r, "heap_packet_missing",
                                  "a packet of a heap dump is missing before this one; "
                                  "its stacks keep their earlier values"));
    s->next_dump_index = index + 1;
    s->has_open_dump = true;
    sm_status status = sm_perfetto_define(r, &s->defined_in_dump, bytes, kinds, SM_COUNT(kinds));
    for (sm_slice process; !status && sm_proto_next_bytes(&packet.all, PACKET_PROCESSES, &process);)
        status = read_process(r, s, process);
    SM_TRY(sm_perfetto_recover(r, status));
    return sm_proto_get(&packet, PACKET_CONTINUED) ? SM_OK : commit(r, s);
}

sm_status sm_perfetto_end_dumps(sm_perfetto *r)
{
    sm_perfetto_sequence *s = r->sequence;
    if (s->has_open_dump) {
        SM_TRY(sm_perfetto_damage(r, "heap_dump_unfinished",
                                  "a heap dump lacks its last packet; the answer is for what is there"));
        SM_TRY(commit(r, s));
    }
    SM_DICT_FINI(&s->sites);
    s->totals.count = 0;
    return SM_OK;
}
