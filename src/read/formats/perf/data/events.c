/* What the events of a recording are called, and what they tell of time. */
#include "read/formats/perf/data/events.h"

#include <time.h>

/* As perf does for a file that was never closed, which has no names. */
static void name_event(sm_buffer *name, const struct perf_event_attr *raw)
{
    static const char *const hardware[] = {
        "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
        "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
    static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
    /* The upper half of a hardware event's number tells the kind of core. */
    if (raw->type == PERF_TYPE_HARDWARE && (uint32_t)raw->config < SM_COUNT(hardware))
        sm_buffer_text(name, hardware[(uint32_t)raw->config]);
    else if (raw->type == PERF_TYPE_SOFTWARE && raw->config < SM_COUNT(software))
        sm_buffer_text(name, software[raw->config]);
    else
        sm_buffer_printf(name, "event-%u-%llx", raw->type, (unsigned long long)raw->config);
    if (raw->exclude_kernel != raw->exclude_user)
        sm_buffer_text(name, raw->exclude_kernel ? ":u" : ":k");
}

static bool is_software(const sm_perf_attr *attr, uint64_t config)
{
    return attr->raw.type == PERF_TYPE_SOFTWARE && attr->raw.config == config;
}

/* On each kind of core, the event can have a type of its own and be known only by its name. */
static bool counts_cycles(const sm_perf_attr *attr)
{
    return (attr->raw.type == PERF_TYPE_HARDWARE && (uint32_t)attr->raw.config == PERF_COUNT_HW_CPU_CYCLES) ||
           (attr->raw.type >= PERF_TYPE_RAW && sm_slice_find(sm_buffer_slice(&attr->name), "cycles/"));
}

static sm_perf_role choose_role(sm_perf_header *header, const sm_perf_attr *attr, bool has_clock)
{
    sm_slice name = sm_buffer_slice(&attr->name);
    if (attr->raw.type == PERF_TYPE_TRACEPOINT && sm_slice_starts(name, "sched:sched_switch")) {
        header->has_waits = true;
        return SM_PERF_BLOCKING;
    }
    if (is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES))
        return SM_PERF_BLOCKING;
    if (sm_slice_starts(name, "offcpu-time"))
        return SM_PERF_WAITED;
    if (has_clock ? !attr->is_clock || header->running : !counts_cycles(attr))
        return SM_PERF_OTHER_EVENT;
    header->running = header->running ? header->running : attr;
    return SM_PERF_RUNNING;
}

/* A file that was never closed does not name its machine, but perf asks each for a certain set of registers.
 */
static const sm_architecture *find_architecture(const sm_perf_header *header, uint64_t registers)
{
    sm_slice machine = sm_buffer_slice(&header->machine);
    if (machine.size ? sm_slice_is(machine, "x86_64") : registers == 0xff0fff)
        return &sm_x86_64;
    bool is_arm64 = sm_slice_is(machine, "aarch64") || sm_slice_is(machine, "arm64");
    return (machine.size ? is_arm64 : (registers & 0x1ffffffff) == 0x1ffffffff || registers == 1 << 30)
               ? &sm_arm64
               : NULL;
}

sm_status sm_perf_events_settle(sm_perf_header *header)
{
    bool has_clock = false, has_waited = false;
    header->is_settled = true;
    for (size_t i = 0; i < header->attrs.count; i++) {
        sm_perf_attr *attr = header->attrs.at[i];
        if (!attr->name.count)
            name_event(&attr->name, &attr->raw);
        SM_TRY(attr->name.status);
        attr->architecture = find_architecture(header, attr->raw.sample_regs_user);
        attr->is_clock =
            is_software(attr, PERF_COUNT_SW_CPU_CLOCK) || is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
        has_clock |= attr->is_clock;
        header->has_switch_records |= attr->raw.context_switch;
        header->has_monotonic_clock |= attr->raw.use_clockid && attr->raw.clockid == CLOCK_MONOTONIC;
    }
    for (size_t i = 0; i < header->attrs.count; i++) {
        header->attrs.at[i]->role = choose_role(header, header->attrs.at[i], has_clock);
        has_waited |= header->attrs.at[i]->role == SM_PERF_WAITED;
    }
    /* With both, each wait would count twice. */
    header->has_waits |= header->has_switch_records;
    for (size_t i = 0; i < header->attrs.count && header->has_waits; i++) {
        if (header->attrs.at[i]->role == SM_PERF_WAITED)
            header->attrs.at[i]->role = SM_PERF_OTHER_EVENT;
    }
    header->has_waits |= has_waited;
    return SM_OK;
}
