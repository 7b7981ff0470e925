/* Finding the fields of a record. Their order is not that of their bits. */
#include "read/formats/perf/data/layout.h"

/* Newer than the headers of some systems. */
enum { FORMAT_LOST = 1 << 4, BRANCH_HARDWARE_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

static uint8_t place(uint64_t type, uint64_t field, uint8_t *next)
{
    if (!(type & field))
        return 0;
    *next += 8;
    return *next - 8;
}

void sm_perf_attr_lay_out(sm_perf_attr *attr)
{
    uint64_t type = attr->raw.sample_type;
    sm_perf_places *p = &attr->in_sample;
    p->size = SM_PERF_HEADER_BYTES;
    uint8_t identifier = place(type, PERF_SAMPLE_IDENTIFIER, &p->size);
    p->ip = place(type, PERF_SAMPLE_IP, &p->size);
    p->task = place(type, PERF_SAMPLE_TID, &p->size);
    p->time = place(type, PERF_SAMPLE_TIME, &p->size);
    place(type, PERF_SAMPLE_ADDR, &p->size);
    p->id = place(type, PERF_SAMPLE_ID, &p->size);
    p->id = identifier ? identifier : p->id;
    place(type, PERF_SAMPLE_STREAM_ID, &p->size);
    p->cpu = place(type, PERF_SAMPLE_CPU, &p->size);
    p->period = place(type, PERF_SAMPLE_PERIOD, &p->size);

    type = attr->raw.sample_id_all ? type : 0;
    p = &attr->in_ending;
    uint8_t back = 8;
    identifier = place(type, PERF_SAMPLE_IDENTIFIER, &back);
    p->cpu = place(type, PERF_SAMPLE_CPU, &back);
    place(type, PERF_SAMPLE_STREAM_ID, &back);
    p->id = place(type, PERF_SAMPLE_ID, &back);
    p->id = identifier ? identifier : p->id;
    p->time = place(type, PERF_SAMPLE_TIME, &back);
    p->task = place(type, PERF_SAMPLE_TID, &back);
    p->size = back - 8;
}

static inline bool take(sm_slice *rest, uint64_t count, size_t item_bytes, sm_slice *part)
{
    if (count > SM_PERF_MAX_RECORD_BYTES || count * item_bytes > rest->size)
        return false;
    *part = sm_slice_head(*rest, count * item_bytes);
    *rest = sm_slice_from(*rest, part->size);
    return true;
}

static inline bool take_u64(sm_slice *rest, uint64_t *value)
{
    sm_slice word;
    return take(rest, 1, 8, &word) && (*value = sm_scan_word(word.at), true);
}

/* A group has its times before its counters. A lone counter has them between its value and its id. */
static bool take_counters(sm_slice *rest, uint64_t format, sm_perf_sample *sample)
{
    uint64_t count = 1, times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
                                !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    bool is_group = format & PERF_FORMAT_GROUP;
    sample->counter_bytes =
        8 * (1 + !!(format & PERF_FORMAT_ID) + !!(format & FORMAT_LOST) + (is_group ? 0 : times));
    if (is_group && !(take_u64(rest, &count) && take(rest, times, 8, &(sm_slice){0})))
        return false;
    return take(rest, count, sample->counter_bytes, &sample->counters);
}

static bool take_branches(sm_slice *rest, uint64_t type, sm_slice *branches)
{
    uint64_t count;
    return take_u64(rest, &count) && take(rest, !!(type & BRANCH_HARDWARE_INDEX), 8, &(sm_slice){0}) &&
           take(rest, count, 24, branches) &&
           take(rest, type & BRANCH_COUNTERS ? count : 0, 8, &(sm_slice){0});
}

static bool take_registers(sm_slice *rest, uint64_t mask, sm_perf_sample *sample)
{
    uint64_t abi;
    if (!take_u64(rest, &abi) ||
        !take(rest, abi ? (uint64_t)__builtin_popcountll(mask) : 0, 8, &sample->registers))
        return false;
    sample->has_other_registers = abi && abi != PERF_SAMPLE_REGS_ABI_64;
    return true;
}

static bool take_stack(sm_slice *rest, sm_slice *stack)
{
    uint64_t size, valid = 0;
    if (!take_u64(rest, &size) || !take(rest, size, 1, stack) || (size && !take_u64(rest, &valid)))
        return false;
    stack->size = valid;
    return valid <= size;
}

bool sm_perf_sample_parse(const sm_perf_attr *attr, const char *record, sm_perf_sample *sample)
{
    uint64_t type = attr->raw.sample_type, count;
    sm_slice rest = sm_slice_between(record + attr->in_sample.size, record + sm_perf_record_size(record)),
             size;
    sample->counters.size = sample->chain.size = sample->raw.size = 0;
    sample->branches.size = sample->registers.size = sample->stack.size = 0;
    return (!(type & PERF_SAMPLE_READ) || take_counters(&rest, attr->raw.read_format, sample)) &&
           (!(type & PERF_SAMPLE_CALLCHAIN) ||
            (take_u64(&rest, &count) && take(&rest, count, 8, &sample->chain))) &&
           (!(type & PERF_SAMPLE_RAW) ||
            (take(&rest, 1, 4, &size) && take(&rest, sm_scan_u32(size.at), 1, &sample->raw))) &&
           (!(type & PERF_SAMPLE_BRANCH_STACK) ||
            take_branches(&rest, attr->raw.branch_sample_type, &sample->branches)) &&
           (!(type & PERF_SAMPLE_REGS_USER) || take_registers(&rest, attr->raw.sample_regs_user, sample)) &&
           (!(type & PERF_SAMPLE_STACK_USER) || take_stack(&rest, &sample->stack));
}
