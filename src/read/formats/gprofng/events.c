/* The kinds of event, with gprofng's metrics under its own names. All but the heap's have their cost in their
 * own packet, and are read here: clock ticks, waits for locks, I/O, and kinds that only log.xml describes. */
#include <ctype.h>
#include <math.h>

#include "read/formats/gprofng/experiment.h"

/* Positions among a known kind's values. The first is the time that a sample stands for. */
enum { TIME, IO_KIND, IO_FD, BYTES, IO_PATH, IO_ORIGINAL_FD, IO_VALUES };
#define EACH SM_NO_COLUMN

/* States of the I/O table's `kind`, and sets of them. */
enum { IO_OPEN = 2, IO_CLOSE = 3, IO_KINDS = 10 };
enum { READS = 0x1, WRITES = 0x2, OTHERS = 0x1c, ERRORS = 0x3e0 };

typedef struct value_spec {
    const char *field;
    sm_column_spec column; /* if it has a name */
    bool is_optional;
} value_spec;

typedef struct metric {
    const char *name, *unit;
    unsigned roles;
    sm_event_rule rule;
} metric;

static const struct {
    const char *profile;
    sm_events_kind table;
    value_spec values[IO_VALUES + 1];
    metric metrics[11];
} kinds[SM_GPROFNG_OTHER] = {
    [SM_GPROFNG_CLOCK] = {"profile",
                          SM_TABLE_SAMPLES,
                          {{"NTICK",
                            .column = {"totalcpu", SM_TYPE_INTEGER, "The metric of this name", .unit = "ns"}},
                           {"CPUID", {.name = "cpu_id"}, .is_optional = true}},
                          {{"totalcpu", "ns", SM_ROLE_CPU | SM_ROLE_TIME, {.column = TIME}}}},
    [SM_GPROFNG_HEAP] = {"heaptrace", .values = {{.field = "HTYPE"},
                                                 {.field = "HSIZE"},
                                                 {.field = "HVADDR"},
                                                 {.field = "HOVADDR"}}},
    [SM_GPROFNG_SYNC] = {"synctrace",
                         SM_TABLE_SYNC,
                         {{"SRQST", .column = {.name = "duration"}},
                          {"SOBJ", .column = {"lock", .type = SM_TYPE_ADDRESS}}},
                         /* gprofng cuts each wait to whole microseconds. */
                         {{"sync", "ns", 0, {.column = TIME, .divisor = 1000, .factor = 1000}},
                          {"syncn", "count", 0, {.column = EACH}}}},
    [SM_GPROFNG_IO] = {"iotrace",
                       SM_TABLE_IO,
                       {{"IORQST", .column = {.name = "duration"}},
                        {"IOTYPE", .column = {"kind", .type = SM_TYPE_ENUM}},
                        {"IOFD", .column = {.name = "fd"}},
                        {"IONBYTE", .column = {.name = "bytes"}},
                        {"IOFNAME", {"path", .type = SM_TYPE_STRING}, .is_optional = true},
                        {"IOOFD", .is_optional = true}}, /* the descriptor that it duplicates */
                       {{"ioreadbytes", "bytes", 0, {.column = BYTES, .kinds = READS}},
                        {"ioreadcnt", "count", 0, {.column = EACH, .kinds = READS}},
                        {"ioreadtime", "ns", 0, {.column = TIME, .kinds = READS}},
                        {"iowritebytes", "bytes", 0, {.column = BYTES, .kinds = WRITES}},
                        {"iowritecnt", "count", 0, {.column = EACH, .kinds = WRITES}},
                        {"iowritetime", "ns", 0, {.column = TIME, .kinds = WRITES}},
                        {"ioothercnt", "count", 0, {.column = EACH, .kinds = OTHERS}},
                        {"ioothertime", "ns", 0, {.column = TIME, .kinds = OTHERS}},
                        {"ioerrorcnt", "count", 0, {.column = EACH, .kinds = ERRORS}},
                        {"ioerrortime", "ns", 0, {.column = TIME, .kinds = ERRORS}}}},
};

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

/* Its table has the profile's name, and so has the metric that counts its rows. A column has its field's name
 * in lower case. */
static sm_status declare_other(sm_sink *sink, sm_gprofng_layout *layout)
{
    static const char *const tables[] = {"samples", "calls", "heap", "io", "sync", "overview", NULL};
    static const char *const in_every_table[] = {"TSTAMP", "LWPID", "THRID", "FRINFO", NULL};
    sm_error name;
    sm_error_set(&name, "%s%s", layout->profile, is_among(layout->profile, tables) ? "_packets" : "");
    SM_TRY(sm_sink_type_in_other_table(sink, sm_slice_of(name.message), &layout->samples));
    SM_TRY(sm_sink_type_rule(sink, layout->samples, sm_slice_of(name.message), SM_SLICE("count"), 0,
                             (sm_event_rule){.column = EACH}));
    for (size_t i = 0; i < layout->fields.count; i++) {
        const sm_gprofng_field *field = &layout->fields.at[i];
        if (is_among(field->name, in_every_table))
            continue;
        sm_error_set(&name, "%s", strcmp(field->name, "CPUID") == 0 ? "cpu_id" : field->name);
        for (char *c = name.message; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        sm_column_spec spec = {name.message, field->type, field->description, .unit = NULL};
        SM_TRY(sm_sink_type_column(sink, layout->samples, &spec));
        SM_TRY(SM_VEC_PUSH(&layout->sources, *field));
    }
    return SM_OK;
}

static sm_gprofng_field find_field(const sm_gprofng_layout *layout, const char *name, sm_type type)
{
    for (size_t i = 0; i < layout->fields.count; i++) {
        if (strcmp(layout->fields.at[i].name, name) == 0 && layout->fields.at[i].type == type)
            return layout->fields.at[i];
    }
    return (sm_gprofng_field){0};
}

static sm_status declare_known(sm_sink *sink, sm_gprofng_layout *layout, unsigned kind)
{
    static const sm_heap_spec heap = {{"heapallocbytes", "heapalloccnt", "heapleakbytes", "heapleakcnt"},
                                      .has_addresses = true};
    SM_TRY(kind == SM_GPROFNG_HEAP ? sm_heap_declare(sink, &heap, &layout->heap)
                                   : sm_sink_type(sink, kinds[kind].table, &layout->samples));
    layout->is_incomplete = !layout->time.name || (kind == SM_GPROFNG_CLOCK && !layout->tick_ns);
    for (const value_spec *v = kinds[kind].values; v->field; v++) {
        sm_gprofng_field source =
            find_field(layout, v->field, v->column.type == SM_TYPE_STRING ? SM_TYPE_STRING : SM_TYPE_INTEGER);
        layout->is_incomplete |= !v->is_optional && !source.name;
        SM_TRY(SM_VEC_PUSH(&layout->sources, source));
        if (v->column.name)
            SM_TRY(sm_sink_type_column(sink, layout->samples, &v->column));
    }
    for (const metric *m = kinds[kind].metrics; m->name; m++)
        SM_TRY(sm_sink_type_rule(sink, layout->samples, sm_slice_of(m->name), sm_slice_of(m->unit), m->roles,
                                 m->rule));
    return SM_OK;
}

sm_status sm_gprofng_declare(sm_gprofng_process *process, unsigned kind)
{
    for (size_t i = 0; i < process->layouts.count; i++) {
        sm_gprofng_layout *layout = &process->layouts.at[i];
        while (layout->kind < SM_GPROFNG_OTHER && strcmp(kinds[layout->kind].profile, layout->profile) != 0)
            layout->kind++;
        if (layout->kind != kind)
            continue;
        layout->time = find_field(layout, "TSTAMP", SM_TYPE_INTEGER);
        layout->thread = find_field(layout, "LWPID", SM_TYPE_INTEGER);
        layout->stack = find_field(layout, "FRINFO", SM_TYPE_INTEGER);
        SM_TRY(kind == SM_GPROFNG_OTHER ? declare_other(process->sink, layout)
                                        : declare_known(process->sink, layout, kind));
    }
    return SM_OK;
}

/* Only the call that opens a file names it; later ones give its descriptor. So calls wait until they can be
 * put in order of time. */
typedef struct io_call {
    sm_event event;
    int64_t values[IO_VALUES];
    size_t number;
} io_call;

typedef struct reader {
    sm_gprofng_process *process;
    const sm_gprofng_layout *layout;
    int64_t values[SM_GPROFNG_MAX_FIELDS]; /* of the packet in hand */
    SM_VEC(io_call) calls;
    sm_id_map paths; /* from a descriptor to a string */
} reader;

static sm_status read_value(sm_sink *sink, const char *packet, const sm_gprofng_field *field, int64_t *value)
{
    *value = field->size ? sm_gprofng_get(packet, field) : SM_NULL;
    if (field->type == SM_TYPE_DOUBLE) {
        /* A cell is finite or unknown, and the bits of -0.0 would read as unknown. */
        double real;
        memcpy(&real, value, sizeof real);
        *value = !isfinite(real) ? SM_NULL : *value == SM_NULL ? 0 : *value;
    } else if (field->type == SM_TYPE_STRING && sink->options->events >= SM_EVENTS_FILTER) {
        sm_slice bytes = {packet + field->offset, sm_gprofng_u16(packet) - field->offset};
        bytes.size = strnlen(bytes.at, bytes.size);
        sm_string_id text;
        SM_TRY(sm_profile_string(sink->profile, bytes, &text));
        *value = text.row ? (int64_t)text.row : SM_NULL;
    }
    return SM_OK;
}

static sm_status read_packet(void *context, const char *packet)
{
    reader *r = context;
    sm_gprofng_process *process = r->process;
    const sm_gprofng_layout *layout = r->layout;
    int64_t *values = r->values, end_ns = sm_gprofng_get(packet, &layout->time);
    for (size_t i = 0; i < layout->sources.count; i++)
        SM_TRY(read_value(process->sink, packet, &layout->sources.at[i], &values[i]));
    /* The start of a wait, or a number of ticks, becomes a length of time. */
    if (layout->kind == SM_GPROFNG_SYNC || layout->kind == SM_GPROFNG_IO)
        values[TIME] = sm_gprofng_minus(end_ns, values[TIME]);
    if ((layout->kind == SM_GPROFNG_CLOCK &&
         __builtin_mul_overflow(values[TIME], layout->tick_ns, &values[TIME])) ||
        (layout->kind == SM_GPROFNG_IO && (uint64_t)values[IO_KIND] >= IO_KINDS))
        return sm_sink_damage(process->sink, &sm_gprofng_damage_bad_packet);
    int64_t ts = sm_gprofng_minus(end_ns, process->zero_ns);
    sm_gprofng_site_key key = {sm_gprofng_get(packet, &layout->thread),
                               sm_gprofng_get(packet, &layout->stack),
                               sm_address_space_epoch(&process->space, ts).from_ns};
    uint32_t site;
    SM_TRY(sm_gprofng_find_site(process, key, &site));
    sm_event event = process->sites.at[site];
    event.ts = layout->time.name ? ts : SM_NULL;
    event.tid = layout->thread.name ? event.tid : SM_NULL;
    if (layout->kind != SM_GPROFNG_IO || process->sink->options->events < SM_EVENTS_FILTER)
        return sm_sink_sample(process->sink, layout->samples, &event, values);
    io_call call = {event, .number = r->calls.count};
    memcpy(call.values, values, sizeof call.values);
    return SM_VEC_PUSH(&r->calls, call);
}

static int compare_calls(const void *left, const void *right)
{
    const io_call *a = left, *b = right;
    return a->event.ts != b->event.ts ? SM_ORDER(a->event.ts, b->event.ts) : SM_ORDER(a->number, b->number);
}

static sm_status report_calls(reader *r)
{
    static const char *const standard[] = {"stdin", "stdout", "stderr"};
    sm_sink *sink = r->process->sink;
    for (size_t fd = 0; fd < SM_COUNT(standard); fd++) {
        sm_string_id name;
        SM_TRY(sm_profile_string(sink->profile, sm_slice_of(standard[fd]), &name));
        SM_TRY(sm_id_map_set(&r->paths, fd, name.row));
    }
    qsort(r->calls.at, r->calls.count, sizeof *r->calls.at, compare_calls);
    for (io_call *call = r->calls.at; call < r->calls.at + r->calls.count; call++) {
        int64_t *values = call->values, kind = values[IO_KIND], fd = values[IO_FD];
        uint32_t path = sm_id_map_get(&r->paths, (uint64_t)(kind == IO_OPEN ? values[IO_ORIGINAL_FD] : fd));
        path = values[IO_PATH] != SM_NULL ? (uint32_t)values[IO_PATH] : path;
        values[IO_PATH] = path ? (int64_t)path : SM_NULL;
        if (fd >= 0 && (kind == IO_OPEN || kind == IO_CLOSE))
            SM_TRY(sm_id_map_set(&r->paths, (uint64_t)fd, kind == IO_OPEN ? path : 0));
        SM_TRY(sm_sink_sample(sink, r->layout->samples, &call->event, values));
    }
    return SM_OK;
}

sm_status sm_gprofng_read_events(sm_gprofng_process *process, const sm_gprofng_layout *layout)
{
    reader r = {process, .layout = layout};
    sm_gprofng_walk walk = {&r, layout->type, layout->least_size, .read = read_packet};
    sm_status status = sm_gprofng_walk_file(process->sink, &walk);
    status = status || !r.calls.count ? status : report_calls(&r);
    SM_VEC_FINI(&r.calls);
    sm_id_map_fini(&r.paths);
    return status;
}
