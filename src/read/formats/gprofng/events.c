/* Events whose cost is in their own packet: clock ticks, waits for locks, I/O, and kinds that only log.xml
 * describes. */
#include <math.h>

#include "read/formats/gprofng/process.h"

enum { IO_OPEN = 2, IO_CLOSE = 3, IO_KINDS = 10 };

/* Only the call that opens a file names it; later ones give its descriptor. So calls wait until they can be
 * put in order of time. */
typedef struct io_call {
    sm_event event;
    int64_t values[SM_GPROFNG_IO_VALUES];
    int64_t original_fd; /* the one that it duplicates, or -1 */
    size_t number;
} io_call;

typedef struct reader {
    sm_gprofng_process *process;
    const sm_gprofng_layout *layout;
    bool keeps_rows;
    sm_gprofng_field original_fd;
    SM_VEC(io_call) calls;
    int64_t values[SM_GPROFNG_MAX_FIELDS]; /* of the packet in hand */
    sm_id_map paths;                       /* from a descriptor to a string */
} reader;

static sm_status read_value(const reader *r, const char *packet, const sm_gprofng_field *field,
                            int64_t *value)
{
    *value = field->type && field->type != SM_GPROFNG_STRING ? sm_gprofng_get(packet, field) : SM_NULL;
    if (field->type == SM_GPROFNG_DOUBLE) {
        /* A cell is finite or unknown, and the bits of -0.0 would read as unknown. */
        double real;
        memcpy(&real, value, sizeof real);
        *value = !isfinite(real) ? SM_NULL : *value == SM_NULL ? 0 : *value;
    } else if (field->type == SM_GPROFNG_STRING && r->keeps_rows) {
        const char *start = packet + field->offset;
        sm_string_id text;
        SM_TRY(sm_profile_string(r->process->sink->profile,
                                 (sm_slice){start, strnlen(start, sm_gprofng_u16(packet) - field->offset)},
                                 &text));
        *value = text.row ? (int64_t)text.row : SM_NULL;
    }
    return SM_OK;
}

/* Turns ticks, or the start of a wait, into a length of time. False if the packet makes no sense. */
static bool derive_time(const reader *r, int64_t end_ns, int64_t *values)
{
    int64_t *time = &values[SM_GPROFNG_TIME];
    if (r->layout->kind == SM_GPROFNG_CLOCK)
        return !__builtin_mul_overflow(*time, r->layout->tick_ns, time);
    if (r->layout->kind != SM_GPROFNG_OTHER)
        *time = sm_gprofng_minus(end_ns, *time);
    return r->layout->kind != SM_GPROFNG_IO || (uint64_t)values[SM_GPROFNG_IO_KIND] < IO_KINDS;
}

static sm_status read_packet(reader *r, const char *packet)
{
    sm_gprofng_process *process = r->process;
    int64_t *values = r->values, end_ns = sm_gprofng_get(packet, &r->layout->time),
            ts = sm_gprofng_minus(end_ns, process->zero_ns);
    for (size_t i = 0; i < r->layout->sources.count; i++)
        SM_TRY(read_value(r, packet, &r->layout->sources.at[i], &values[i]));
    if (!derive_time(r, end_ns, values))
        return sm_sink_damage(process->sink, &sm_gprofng_damage_bad_packet);
    sm_gprofng_site_key key = {sm_gprofng_get(packet, &r->layout->thread),
                               sm_gprofng_get(packet, &r->layout->stack),
                               sm_address_space_epoch(&process->space, ts).from_ns};
    uint32_t site;
    SM_TRY(sm_gprofng_find_site(process, key, &site));
    sm_event event = process->sites.at[site];
    event.ts = r->layout->time.type ? ts : SM_NULL;
    event.tid = r->layout->thread.type ? event.tid : SM_NULL;
    if (r->layout->kind != SM_GPROFNG_IO || !r->keeps_rows)
        return sm_sink_sample(process->sink, r->layout->samples, &event, values);
    io_call call = {event, .original_fd = r->original_fd.type ? sm_gprofng_get(packet, &r->original_fd) : -1,
                    .number = r->calls.count};
    memcpy(call.values, values, sizeof call.values);
    return SM_VEC_PUSH(&r->calls, call);
}

static sm_status join(void *context, sm_gprofng_chunk *chunk)
{
    reader *r = context;
    for (size_t i = 0; i < chunk->packets.count; i++) {
        r->process->sink->place = chunk->offset + chunk->packets.at[i];
        SM_TRY(read_packet(r, chunk->bytes.at + chunk->packets.at[i]));
    }
    return SM_OK;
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
        int64_t kind = call->values[SM_GPROFNG_IO_KIND], fd = call->values[SM_GPROFNG_IO_FD],
                *cell = &call->values[SM_GPROFNG_IO_PATH];
        uint32_t path = *cell != SM_NULL
                            ? (uint32_t)*cell
                            : sm_id_map_get(&r->paths, (uint64_t)(kind == IO_OPEN ? call->original_fd : fd));
        if (fd >= 0 && (kind == IO_OPEN || kind == IO_CLOSE))
            SM_TRY(sm_id_map_set(&r->paths, (uint64_t)fd, kind == IO_OPEN ? path : 0));
        *cell = path ? (int64_t)path : SM_NULL;
        SM_TRY(sm_sink_sample(sink, r->layout->samples, &call->event, call->values));
    }
    return SM_OK;
}

sm_status sm_gprofng_read_events(sm_gprofng_process *process, const sm_gprofng_layout *layout)
{
    reader r = {process, layout, process->sink->options->events >= SM_EVENTS_FILTER,
                .original_fd = sm_gprofng_number_field(layout, "IOOFD")};
    sm_status status = sm_gprofng_walk_file(
        process->sink, &(sm_gprofng_walk){&r, layout->type, layout->least_size, .join = join});
    status = status || !r.calls.count ? status : report_calls(&r);
    SM_VEC_FINI(&r.calls);
    sm_id_map_fini(&r.paths);
    return status;
}
