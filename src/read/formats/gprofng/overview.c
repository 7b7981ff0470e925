/* The `overview` file: what getrusage() said, about once a second, in the form of Solaris's prusage_t. The
 * collector's ovw_write() leaves the fields that are not listed here at 0. */
#include "base/dates.h"
#include "read/formats/gprofng/experiment.h"

enum { RECORD_BYTES = 504, TIME_OFFSET = 8 };

static const struct {
    size_t offset;
    sm_column_spec column; /* those with a unit are times */
} fields[] = {
    {56, {"elapsed", .description = "Time since the process's first sample", .unit = "ns"}},
    {72, {"user_time", .description = "CPU time in the program so far", .unit = "ns"}},
    {88, {"system_time", .description = "CPU time in the kernel so far", .unit = "ns"}},
    {328, {"minor_faults", .description = "Page faults without I/O so far"}},
    {336, {"major_faults", .description = "Page faults with I/O so far"}},
    {352, {"blocks_in", .description = "Blocks read so far"}},
    {360, {"blocks_out", .description = "Blocks written so far"}},
    {392, {"voluntary_switches", .description = "Times that it gave up the processor so far"}},
    {400, {"involuntary_switches", .description = "Times that it was preempted so far"}},
};

static int64_t read_timespec(const char *at)
{
    return (int64_t)(sm_scan_word(at) * SM_NS_PER_S + sm_scan_word(at + 8));
}

static sm_status add_rows(sm_gprofng_process *process, sm_slice bytes)
{
    sm_sink *sink = process->sink;
    sm_sample_type *type;
    SM_TRY(sm_sink_type_in_other_table(sink, SM_SLICE("overview"), &type));
    for (size_t i = 0; i < SM_COUNT(fields); i++)
        SM_TRY(sm_sink_type_column(sink, type, &fields[i].column));
    uint32_t site; /* of the whole process */
    SM_TRY(sm_gprofng_find_site(process, (sm_gprofng_site_key){.tid = SM_NULL}, &site));
    sm_event event = process->sites.at[site];
    event.thread_index = 1;
    for (; sink->place + RECORD_BYTES <= bytes.size; sink->place += RECORD_BYTES) {
        const char *record = bytes.at + sink->place;
        int64_t cells[SM_COUNT(fields)];
        for (size_t i = 0; i < SM_COUNT(fields); i++) {
            const char *at = record + fields[i].offset;
            cells[i] = fields[i].column.unit ? read_timespec(at) : (int64_t)sm_scan_word(at);
        }
        event.ts = sm_gprofng_minus(read_timespec(record + TIME_OFFSET), process->zero_ns);
        SM_TRY(sm_sink_sample(sink, type, &event, cells));
    }
    return SM_OK;
}

sm_status sm_gprofng_read_overview(sm_gprofng_process *process)
{
    sm_sink *sink = process->sink;
    sm_buffer bytes = {0};
    sm_status status = sm_gprofng_load_file(sink, &bytes);
    if (!status && sink->options->events)
        status = add_rows(process, sm_buffer_slice(&bytes));
    sink->place = bytes.count;
    if (!status && bytes.count % RECORD_BYTES)
        status = sm_sink_damage(sink, &sm_gprofng_damage_cut);
    sm_buffer_fini(&bytes);
    return status;
}
