/* The records of perf.data. Each starts with `u32 type, u16 misc, u16 size`. Which fields a sample has, and
 * which end the kernel's other records, depends on its event's attributes. <linux/perf_event.h> has the
 * kernel's records, and tools/lib/perf/include/perf/event.h in Linux has those that perf adds. */
#ifndef SM_READ_FORMATS_PERF_DATA_LAYOUT_H
#define SM_READ_FORMATS_PERF_DATA_LAYOUT_H

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "base/scan.h"
#include "symbols/unwind.h"

enum {
    SM_PERF_RECORD_DEFERRED_CHAIN = 22,
    SM_PERF_RECORD_ATTR = 64, /* the first of perf's own */
    SM_PERF_RECORD_TRACING_DATA = 66,
    SM_PERF_RECORD_BUILD_ID = 67,
    SM_PERF_RECORD_ROUND = 68,
    SM_PERF_RECORD_AUXTRACE = 71,
    SM_PERF_RECORD_EVENT_UPDATE = 78,
    SM_PERF_RECORD_FEATURE = 80,
    SM_PERF_RECORD_COMPRESSED = 81,
    SM_PERF_RECORD_COMPRESSED_ALIGNED = 83
};

enum { SM_PERF_HEADER_BYTES = 8, SM_PERF_MAX_RECORD_BYTES = 1 << 16 };

static inline uint32_t sm_perf_record_type(const char *record)
{
    return sm_scan_u32(record);
}

static inline unsigned sm_perf_record_misc(const char *record)
{
    return sm_scan_u32(record + 4) & 0xffff;
}

static inline size_t sm_perf_record_size(const char *record)
{
    return sm_scan_u32(record + 4) >> 16;
}

/* Up to a NUL, if there is one. */
static inline sm_slice sm_perf_text(sm_slice padded)
{
    return sm_slice_head(padded, strnlen(padded.at, padded.size));
}

/* What an event says of time. */
typedef enum sm_perf_role {
    SM_PERF_OTHER_EVENT,
    SM_PERF_RUNNING,  /* its samples share out the time on the CPU */
    SM_PERF_BLOCKING, /* it samples a thread as that leaves the CPU */
    SM_PERF_WAITED    /* `perf record --off-cpu`: its period is the length of a wait */
} sm_perf_role;

/* Where fields are: in a sample from its start, and in another record from its end. 0 if there is none. */
typedef struct sm_perf_places {
    uint8_t id, ip, task, time, cpu, period;
    uint8_t size; /* of the fixed part of a sample, with its header; of the ending of another record */
} sm_perf_places;

typedef struct sm_perf_attr {
    struct perf_event_attr raw;
    sm_perf_places in_sample, in_ending;
    uint32_t number; /* from 0 */
    sm_buffer name;
    sm_perf_role role;
    bool is_clock;                       /* its period is in ns */
    const sm_architecture *architecture; /* of its registers, or NULL */
} sm_perf_attr;

/* Sets the places, from `raw`. */
void sm_perf_attr_lay_out(sm_perf_attr *attr);

/* The parts of a sample that vary in size. One that it lacks is empty. */
typedef struct sm_perf_sample {
    sm_slice counters; /* for each, a value and an id */
    size_t counter_bytes;
    sm_slice chain;
    sm_slice raw;       /* a tracepoint's fields */
    sm_slice branches;  /* for each: from, to and flags */
    sm_slice registers; /* of a 64-bit thread in user space */
    bool has_other_registers;
    sm_slice stack; /* as far as it could be copied */
} sm_perf_sample;

/* False if a part does not fit in the record, which must hold the fixed fields. */
bool sm_perf_sample_parse(const sm_perf_attr *attr, const char *record, sm_perf_sample *sample);

#endif
