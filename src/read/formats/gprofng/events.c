/* Events whose cost is in their own packet: clock ticks, waits for locks, I/O, and kinds that only log.xml
 * describes. A packet becomes the cells of a row, and the table's rules make the sums from those. */
#include "read/formats/gprofng/events.h"

#include <ctype.h>
#include <math.h>

#include "read/formats/gprofng/descriptors.h"

enum { IO_KINDS = 10 };

typedef struct column {
    sm_gprofng_field field;
    uint32_t cell;
} column;

typedef struct reader {
    const sm_gprofng_trace *trace;
    sm_sink *sink;
    sm_gprofng_kind kind;
    bool keeps_rows;
    sm_gprofng_header header;
    sm_gprofng_field ticks, asked, original_fd; /* fields that are no column */
    SM_VEC(column) columns;
    sm_i64_vec cells;
    sm_gprofng_descriptors descriptors;
} reader;

static sm_status map_field(reader *r, const char *name, uint32_t cell)
{
    column mapped = {sm_gprofng_number_field(r->trace->layout, name), cell};
    return mapped.field.type ? SM_VEC_PUSH(&r->columns, mapped) : SM_OK;
}

static sm_status map_io(reader *r)
{
    column path = {sm_gprofng_any_field(r->trace->layout, "IOFNAME"), SM_IO_PATH};
    if (r->keeps_rows && path.field.type == SM_GPROFNG_STRING)
        SM_TRY(SM_VEC_PUSH(&r->columns, path));
    r->asked = sm_gprofng_number_field(r->trace->layout, "IORQST");
    r->original_fd = sm_gprofng_number_field(r->trace->layout, "IOOFD");
    SM_TRY(map_field(r, "IOTYPE", SM_IO_KIND));
    SM_TRY(map_field(r, "IOFD", SM_IO_FD));
    return map_field(r, "IONBYTE", SM_IO_BYTES);
}

/* The column has the field's name in lower case. */
static sm_status map_other_field(reader *r, const sm_gprofng_field *field)
{
    static const char *const in_every_table[] = {"TSTAMP", "LWPID", "THRID", "FRINFO"};
    for (size_t i = 0; i < SM_COUNT(in_every_table); i++) {
        if (strcmp(field->name, in_every_table[i]) == 0)
            return SM_OK;
    }
    sm_error name;
    sm_error_set(&name, "%s", strcmp(field->name, "CPUID") == 0 ? "cpu_id" : field->name);
    for (char *c = name.message; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    sm_column_spec spec = {name.message, SM_TYPE_INTEGER, field->description, .unit = NULL};
    if (field->type >= SM_GPROFNG_DOUBLE)
        spec.type = field->type == SM_GPROFNG_DOUBLE ? SM_TYPE_DOUBLE : SM_TYPE_STRING;
    column mapped = {.field = *field};
    SM_TRY(sm_sink_column(r->sink, r->trace->target.table, &spec, &mapped.cell));
    return SM_VEC_PUSH(&r->columns, mapped);
}

static sm_status map_fields(reader *r)
{
    const sm_gprofng_layout *layout = r->trace->layout;
    switch (r->kind) {
    case SM_GPROFNG_CLOCK:
        r->ticks = sm_gprofng_number_field(layout, "NTICK");
        return map_field(r, "CPUID", SM_SAMPLE_CPU_ID);
    case SM_GPROFNG_SYNC:
        r->asked = sm_gprofng_number_field(layout, "SRQST");
        return map_field(r, "SOBJ", SM_SYNC_LOCK);
    case SM_GPROFNG_IO:
        return map_io(r);
    default:
        for (size_t i = 0; r->sink->options->events && i < layout->fields.count; i++)
            SM_TRY(map_other_field(r, &layout->fields.at[i]));
        return SM_OK;
    }
}

/* A cell is finite or unknown, and the bits of -0.0 would read as unknown. */
static int64_t real_cell(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return !isfinite(value) ? SM_NULL : bits == SM_NULL ? 0 : bits;
}

static sm_status read_cell(reader *r, const char *packet, const sm_gprofng_field *field, int64_t *cell)
{
    if (field->type != SM_GPROFNG_STRING) {
        *cell = sm_gprofng_get(packet, field);
        *cell = field->type == SM_GPROFNG_DOUBLE ? real_cell(*cell) : *cell;
        return SM_OK;
    }
    sm_string_id text;
    SM_TRY(sm_profile_string(r->sink->profile, sm_gprofng_get_text(packet, field), &text));
    *cell = text.row ? (int64_t)text.row : SM_NULL;
    return SM_OK;
}

/* Fills the cells that are no plain copy of a field. False if the packet makes no sense. */
static bool derive_cells(const reader *r, const char *packet, int64_t ts, int64_t *cells)
{
    int64_t duration = sm_gprofng_minus(ts, sm_gprofng_get(packet, &r->asked));
    switch (r->kind) {
    case SM_GPROFNG_CLOCK:
        return !__builtin_mul_overflow(sm_gprofng_get(packet, &r->ticks), r->trace->layout->tick_ns,
                                       &cells[SM_GPROFNG_SAMPLE_TIME]);
    case SM_GPROFNG_SYNC:
        cells[SM_SYNC_DURATION] = duration;
        return true;
    case SM_GPROFNG_IO:
        cells[SM_IO_DURATION] = duration;
        return (uint64_t)cells[SM_IO_KIND] < IO_KINDS;
    default:
        return true;
    }
}

static sm_status add_sums(const reader *r, uint32_t sum_row, const int64_t *cells)
{
    const sm_gprofng_target *target = &r->trace->target;
    for (const sm_event_rule *rule = target->rules; rule < target->rules + target->rule_count; rule++) {
        int64_t value = rule->column == SM_NO_COLUMN ? 1 : cells[rule->column];
        if (value == SM_NULL || (rule->kinds && !(rule->kinds >> cells[SM_IO_KIND] & 1)))
            continue;
        value = rule->divisor ? value / rule->divisor * rule->factor : value;
        SM_TRY(sm_sink_add(r->sink, SM_PART_SAMPLES, sum_row, rule->metric, value));
    }
    return SM_OK;
}

static sm_status read_packet(reader *r, const char *packet)
{
    sm_gprofng_process *process = r->trace->process;
    int64_t *cells = r->cells.at;
    sm_gprofng_origin origin = sm_gprofng_origin_of(packet, &r->header);
    for (size_t i = 0; i < r->columns.count; i++)
        SM_TRY(read_cell(r, packet, &r->columns.at[i].field, &cells[r->columns.at[i].cell]));
    if (!derive_cells(r, packet, origin.ts, cells))
        return sm_sink_damage(r->sink, &sm_gprofng_damage_bad_packet);
    uint32_t site;
    SM_TRY(sm_gprofng_process_site(process, &origin, &site));
    SM_TRY(add_sums(r, process->sites.at[site].sum_row, cells));
    if (!r->sink->options->events)
        return SM_OK;
    sm_event event = sm_gprofng_process_event(process, site, origin.ts);
    event.ts = r->header.time.type ? event.ts : SM_NULL;
    event.tid = r->header.thread.type ? event.tid : SM_NULL;
    if (r->kind == SM_GPROFNG_IO && r->keeps_rows) {
        sm_gprofng_io_call call = {event.ts,
                                   r->original_fd.type ? sm_gprofng_get(packet, &r->original_fd) : -1,
                                   r->sink->profile->tables.at[r->trace->target.table].count};
        SM_TRY(SM_VEC_PUSH(&r->descriptors.calls, call));
    }
    return sm_sink_event(r->sink, r->trace->target.table, &event, cells);
}

static sm_status join(void *context, const sm_gprofng_chunk *chunk)
{
    reader *r = context;
    for (size_t i = 0; i < chunk->packets.count; i++) {
        r->sink->place = chunk->offset + chunk->packets.at[i];
        SM_TRY(read_packet(r, chunk->bytes.at + chunk->packets.at[i]));
    }
    return SM_OK;
}

static sm_status read_all(reader *r)
{
    const sm_gprofng_trace *trace = r->trace;
    SM_TRY(map_fields(r));
    sm_events *table = r->sink->options->events ? &r->sink->profile->tables.at[trace->target.table] : NULL;
    for (size_t i = 0; i < SM_IO_CELLS || (table && i < table->columns.count); i++)
        SM_TRY(SM_VEC_PUSH(&r->cells, SM_NULL));
    sm_gprofng_walk walk = {r, trace->layout->type, trace->layout->least_size, trace->is_repeat, NULL, join};
    SM_TRY(sm_gprofng_walk_file(r->sink, &trace->file, &walk));
    return r->descriptors.calls.count ? sm_gprofng_descriptors_name(&r->descriptors, r->sink->profile, table)
                                      : SM_OK;
}

sm_status sm_gprofng_read_events(const sm_gprofng_trace *trace)
{
    sm_sink *sink = trace->process->sink;
    reader r = {.trace = trace,
                .sink = sink,
                .kind = sm_gprofng_kind_of(trace->layout),
                .keeps_rows = sink->options->events >= SM_EVENTS_FILTER,
                .header = sm_gprofng_header_of(trace->layout)};
    sm_status status = read_all(&r);
    SM_VEC_FINI(&r.columns);
    SM_VEC_FINI(&r.cells);
    sm_gprofng_descriptors_fini(&r.descriptors);
    return status;
}
