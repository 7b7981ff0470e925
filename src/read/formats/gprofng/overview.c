/* The `overview` file: what getrusage() said, about once a second, in the form of Solaris's prusage_t. The
 * collector's ovw_write() leaves the fields that are not listed here at 0. */
#include <unistd.h>

#include "base/dates.h"
#include "read/formats/gprofng/process.h"

enum { RECORD_BYTES = 504, TIME_OFFSET = 8 };

static const struct {
    const char *name, *description, *unit; /* the unit is that of times */
    size_t offset;
} fields[] = {
    {"elapsed", "Time since the process's first sample", "ns", 56},
    {"user_time", "CPU time in the program so far", "ns", 72},
    {"system_time", "CPU time in the kernel so far", "ns", 88},
    {"minor_faults", "Page faults without I/O so far", NULL, 328},
    {"major_faults", "Page faults with I/O so far", NULL, 336},
    {"blocks_in", "Blocks read so far", NULL, 352},
    {"blocks_out", "Blocks written so far", NULL, 360},
    {"voluntary_switches", "Times that it gave up the processor so far", NULL, 392},
    {"involuntary_switches", "Times that it was preempted so far", NULL, 400},
};

static int64_t read_timespec(const char *at)
{
    return (int64_t)(sm_gprofng_u64(at) * SM_NS_PER_S + sm_gprofng_u64(at + 8));
}

static sm_status add_rows(const sm_gprofng_process *process, sm_slice bytes)
{
    sm_sink *sink = process->sink;
    sm_sample_type *type;
    SM_TRY(sm_sink_type_in_other_table(sink, SM_SLICE("overview"), &type));
    for (size_t i = 0; i < SM_COUNT(fields); i++) {
        sm_column_spec spec = {fields[i].name, SM_TYPE_INTEGER, fields[i].description,
                               .unit = fields[i].unit};
        SM_TRY(sm_sink_type_column(sink, type, &spec));
    }
    sm_event event = {.pid = process->log->pid, .tid = SM_NULL, .thread_index = 1};
    SM_TRY(sm_gprofng_labels(process, SM_NULL, &event.labels));
    for (; sink->place + RECORD_BYTES <= bytes.size; sink->place += RECORD_BYTES) {
        const char *record = bytes.at + sink->place;
        int64_t cells[SM_COUNT(fields)];
        for (size_t i = 0; i < SM_COUNT(fields); i++) {
            const char *at = record + fields[i].offset;
            cells[i] = fields[i].unit ? read_timespec(at) : (int64_t)sm_gprofng_u64(at);
        }
        event.ts = sm_gprofng_minus(read_timespec(record + TIME_OFFSET), process->zero_ns);
        SM_TRY(sm_sink_sample(sink, type, &event, cells));
    }
    return SM_OK;
}

sm_status sm_gprofng_read_overview(sm_gprofng_process *process)
{
    sm_sink *sink = process->sink;
    /* There is none if sampling was off. */
    if (access(sink->name, F_OK) != 0)
        return SM_OK;
    sm_buffer bytes = {0};
    sm_status status = sm_gprofng_file_load(sink, &bytes);
    if (!status && sink->options->events)
        status = add_rows(process, sm_buffer_slice(&bytes));
    sink->place = bytes.count;
    if (!status && bytes.count % RECORD_BYTES)
        status = sm_sink_damage(sink, &sm_gprofng_damage_cut);
    sm_buffer_fini(&bytes);
    return status;
}
