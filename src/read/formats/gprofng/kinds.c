/* The kinds of event, with gprofng's metrics under its own names, and the fields that they come from. */
#include <ctype.h>

#include "read/formats/gprofng/process.h"

enum { TIME = SM_GPROFNG_TIME, BYTES = SM_GPROFNG_IO_BYTES };
#define EACH SM_NO_COLUMN

/* Sets of the states of the I/O table's `kind`. */
enum { READS = 0x1, WRITES = 0x2, OTHERS = 0x1c, ERRORS = 0x3e0 };

typedef struct value {
    const char *field;
    bool is_needed;
    sm_column_spec column;
} value;

typedef struct metric {
    const char *name, *unit;
    unsigned roles;
    sm_event_rule rule;
} metric;

static const struct {
    const char *profile;
    sm_events_kind table;
    value values[6];
    metric metrics[11];
} kinds[SM_GPROFNG_OTHER] = {
    [SM_GPROFNG_CLOCK] =
        {"profile",
         SM_TABLE_SAMPLES,
         {{"NTICK", true, {"totalcpu", SM_TYPE_INTEGER, "The metric of this name", .unit = "ns"}},
          {"CPUID", false, {.name = "cpu_id"}}},
         {{"totalcpu", "ns", SM_ROLE_CPU | SM_ROLE_TIME, {.column = TIME}}}},
    [SM_GPROFNG_HEAP] = {"heaptrace", .values = {{"HTYPE", .is_needed = true},
                                                 {"HSIZE", .is_needed = true},
                                                 {"HVADDR", .is_needed = true},
                                                 {"HOVADDR", .is_needed = true}}},
    [SM_GPROFNG_SYNC] = {"synctrace",
                         SM_TABLE_SYNC,
                         {{"SRQST", true, {.name = "duration"}},
                          {"SOBJ", true, {"lock", .type = SM_TYPE_ADDRESS}}},
                         /* gprofng cuts each wait to whole microseconds. */
                         {{"sync", "ns", 0, {.column = TIME, .divisor = 1000, .factor = 1000}},
                          {"syncn", "count", 0, {.column = EACH}}}},
    [SM_GPROFNG_IO] = {"iotrace",
                       SM_TABLE_IO,
                       {{"IORQST", true, {.name = "duration"}},
                        {"IOTYPE", true, {"kind", .type = SM_TYPE_ENUM}},
                        {"IOFD", true, {.name = "fd"}},
                        {"IONBYTE", true, {.name = "bytes"}},
                        {"IOFNAME", false, {"path", .type = SM_TYPE_STRING}}},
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

static sm_gprofng_kind kind_of(const sm_gprofng_layout *layout)
{
    unsigned kind = 0;
    while (kind < SM_GPROFNG_OTHER && strcmp(kinds[kind].profile, layout->profile) != 0)
        kind++;
    return (sm_gprofng_kind)kind;
}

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
        sm_column_spec spec = {name.message, SM_TYPE_INTEGER, field->description, .unit = NULL};
        if (field->type >= SM_GPROFNG_DOUBLE)
            spec.type = field->type == SM_GPROFNG_DOUBLE ? SM_TYPE_DOUBLE : SM_TYPE_STRING;
        SM_TRY(sm_sink_type_column(sink, layout->samples, &spec));
        SM_TRY(SM_VEC_PUSH(&layout->sources, *field));
    }
    return SM_OK;
}

sm_status sm_gprofng_declare(sm_sink *sink, sm_gprofng_layout *layout, sm_gprofng_kind kind)
{
    if ((layout->kind = kind_of(layout)) != kind)
        return SM_OK;
    layout->time = sm_gprofng_number_field(layout, "TSTAMP");
    layout->thread = sm_gprofng_number_field(layout, "LWPID");
    layout->stack = sm_gprofng_number_field(layout, "FRINFO");
    layout->is_complete =
        kind == SM_GPROFNG_OTHER || (layout->time.type && (kind != SM_GPROFNG_CLOCK || layout->tick_ns));
    if (kind == SM_GPROFNG_OTHER)
        return declare_other(sink, layout);
    for (const value *v = kinds[kind].values; v->field; v++) {
        sm_gprofng_field source = sm_gprofng_find_field(layout, v->field, v->column.type == SM_TYPE_STRING);
        layout->is_complete &= !v->is_needed || source.type;
        SM_TRY(SM_VEC_PUSH(&layout->sources, source));
    }
    if (kind == SM_GPROFNG_HEAP)
        return sm_heap_declare(sink, &sm_gprofng_heap_spec, &(sm_heap_type){0});
    SM_TRY(sm_sink_type(sink, kinds[kind].table, &layout->samples));
    for (const value *v = kinds[kind].values; v->field; v++)
        SM_TRY(sm_sink_type_column(sink, layout->samples, &v->column));
    for (const metric *m = kinds[kind].metrics; m->name; m++)
        SM_TRY(sm_sink_type_rule(sink, layout->samples, sm_slice_of(m->name), sm_slice_of(m->unit), m->roles,
                                 m->rule));
    return SM_OK;
}
