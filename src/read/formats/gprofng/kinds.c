/* gprofng's metrics, under its own names. */
#include "read/formats/gprofng/kinds.h"

#define ALLOCATIONS (1U << SM_HEAP_MALLOC | 1U << SM_HEAP_REALLOC | 1U << SM_HEAP_MMAP)
#define EACH SM_NO_COLUMN

/* Sets of the states of the I/O table's `kind`. */
enum { READS = 0x1, WRITES = 0x2, OTHERS = 0x1c, ERRORS = 0x3e0 };

typedef struct metric {
    const char *name, *unit;
    unsigned roles;
    sm_event_rule rule;
} metric;

static const struct {
    const char *profile;
    sm_events_kind table;
    const char *fields[4];
    metric metrics[SM_GPROFNG_MAX_RULES];
} kinds[SM_GPROFNG_OTHER] = {
    [SM_GPROFNG_CLOCK] =
        {"profile",
         SM_TABLE_SAMPLES,
         {"NTICK"},
         {{"totalcpu", "ns", SM_ROLE_CPU | SM_ROLE_TIME, {.column = SM_GPROFNG_SAMPLE_TIME}}}},
    [SM_GPROFNG_HEAP] =
        {"heaptrace",
         SM_TABLE_HEAP,
         {"HTYPE", "HSIZE", "HVADDR", "HOVADDR"},
         {{"heapallocbytes", "bytes", SM_ROLE_ALLOC_SPACE, {.column = SM_HEAP_SIZE}},
          /* A failed allocation has no address, while malloc(0) has one and counts. */
          {"heapalloccnt", "count", 0, {.column = SM_HEAP_ADDRESS, .counts = true, .kinds = ALLOCATIONS}},
          {"heapleakbytes", "bytes", SM_ROLE_INUSE_SPACE, {.column = SM_HEAP_LEAKED}},
          {"heapleakcnt", "count", 0, {.column = SM_HEAP_LEAKED, .counts = true}}}},
    [SM_GPROFNG_SYNC] = {"synctrace",
                         SM_TABLE_SYNC,
                         {"SRQST", "SOBJ"},
                         /* gprofng cuts each wait to whole microseconds. */
                         {{"sync", "ns", 0, {.column = SM_SYNC_DURATION, .divisor = 1000, .factor = 1000}},
                          {"syncn", "count", 0, {.column = EACH}}}},
    [SM_GPROFNG_IO] = {"iotrace",
                       SM_TABLE_IO,
                       {"IOTYPE", "IOFD", "IONBYTE", "IORQST"},
                       {{"ioreadbytes", "bytes", 0, {.column = SM_IO_BYTES, .kinds = READS}},
                        {"ioreadcnt", "count", 0, {.column = EACH, .kinds = READS}},
                        {"ioreadtime", "ns", 0, {.column = SM_IO_DURATION, .kinds = READS}},
                        {"iowritebytes", "bytes", 0, {.column = SM_IO_BYTES, .kinds = WRITES}},
                        {"iowritecnt", "count", 0, {.column = EACH, .kinds = WRITES}},
                        {"iowritetime", "ns", 0, {.column = SM_IO_DURATION, .kinds = WRITES}},
                        {"ioothercnt", "count", 0, {.column = EACH, .kinds = OTHERS}},
                        {"ioothertime", "ns", 0, {.column = SM_IO_DURATION, .kinds = OTHERS}},
                        {"ioerrorcnt", "count", 0, {.column = EACH, .kinds = ERRORS}},
                        {"ioerrortime", "ns", 0, {.column = SM_IO_DURATION, .kinds = ERRORS}}}},
};

sm_gprofng_kind sm_gprofng_kind_of(const sm_gprofng_layout *layout)
{
    unsigned kind = 0;
    while (kind < SM_GPROFNG_OTHER && strcmp(kinds[kind].profile, layout->profile) != 0)
        kind++;
    return (sm_gprofng_kind)kind;
}

bool sm_gprofng_is_complete(const sm_gprofng_layout *layout)
{
    sm_gprofng_kind kind = sm_gprofng_kind_of(layout);
    if (kind == SM_GPROFNG_OTHER)
        return true;
    bool is_complete =
        sm_gprofng_number_field(layout, "TSTAMP").type && (kind != SM_GPROFNG_CLOCK || layout->tick_ns);
    for (size_t i = 0; i < SM_COUNT(kinds[kind].fields) && kinds[kind].fields[i]; i++)
        is_complete &= sm_gprofng_number_field(layout, kinds[kind].fields[i]).type != SM_GPROFNG_ABSENT;
    return is_complete;
}

static sm_status add_metric(sm_sink *sink, const metric *m, sm_gprofng_target *target)
{
    sm_event_rule *rule = &target->rules[target->rule_count++];
    *rule = m->rule;
    SM_TRY(sm_sink_metric(sink, sm_slice_of(m->name), sm_slice_of(m->unit), m->roles, &rule->metric));
    return sink->options->events ? sm_sink_rule(sink, target->table, *rule) : SM_OK;
}

/* Its table has the profile's name, and so has the metric that counts its rows. */
static sm_status declare_other(sm_sink *sink, const sm_gprofng_layout *layout, sm_gprofng_target *target)
{
    static const char *const taken[] = {"samples", "calls", "heap", "io", "sync", "overview"};
    const char *suffix = "";
    for (size_t i = 0; i < SM_COUNT(taken); i++)
        suffix = strcmp(layout->profile, taken[i]) == 0 ? "_packets" : suffix;
    sm_error name;
    sm_error_set(&name, "%s%s", layout->profile, suffix);
    if (sink->options->events)
        SM_TRY(sm_sink_other_table(sink, sm_slice_of(name.message), &target->table));
    return add_metric(sink, &(metric){name.message, "count", 0, {.column = EACH}}, target);
}

sm_status sm_gprofng_declare(sm_sink *sink, const sm_gprofng_layout *layout, sm_gprofng_target *target)
{
    sm_gprofng_kind kind = sm_gprofng_kind_of(layout);
    *target = (sm_gprofng_target){0};
    if (kind == SM_GPROFNG_OTHER)
        return declare_other(sink, layout, target);
    if (sink->options->events)
        SM_TRY(sm_sink_table(sink, kinds[kind].table, &target->table));
    if (sink->options->events && kind == SM_GPROFNG_CLOCK) {
        const sm_column_spec time = {"totalcpu", SM_TYPE_INTEGER, "The metric of this name", .unit = "ns"};
        uint32_t cell;
        SM_TRY(sm_sink_column(sink, target->table, &time, &cell));
    }
    for (size_t i = 0; i < SM_GPROFNG_MAX_RULES && kinds[kind].metrics[i].name; i++)
        SM_TRY(add_metric(sink, &kinds[kind].metrics[i], target));
    return SM_OK;
}
