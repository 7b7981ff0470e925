/* A round is one pass over all buffers. At its end, no record can follow that is older than the newest of the
 * round before. Only sizes of records decide when the queue is sorted, so the order is the same however the
 * bytes arrive. */
#include "read/formats/perf/data/time_order.h"

#include "read/common/stable_sort.h"
#include "read/formats/perf/data/events.h"

enum {
    /* Other tools mark no rounds, and memory must not grow with their files. */
    UNMARKED_ROUND_BYTES = 64 << 20,
    MAX_ROUND_BYTES = 512 << 20,
    PART_STEP_BYTES = 64 << 10,
    /* One CPU's records are out of order only where an interrupt came between a time and its record. */
    PART_DISORDER_NS = 10000000
};

static void end_round(sm_perf_source *s)
{
    s->safe_ns = s->is_of_one_cpu ? s->newest_ns - PART_DISORDER_NS : s->round_ns;
    s->round_ns = s->newest_ns;
    s->round_bytes = 0;
}

static sm_status count_bad(sm_perf_source *s)
{
    s->first_bad_offset = s->bad_records++ ? s->first_bad_offset : s->records.offset;
    return SM_OK;
}

/* What the types that we read have before any text; 0 for the others. */
static size_t fixed_bytes(uint32_t type)
{
    static const uint8_t sizes[] = {
        [PERF_RECORD_MMAP] = 40,  [PERF_RECORD_MMAP2] = 72,       [PERF_RECORD_COMM] = 16,
        [PERF_RECORD_FORK] = 24,  [PERF_RECORD_EXIT] = 24,        [PERF_RECORD_KSYMBOL] = 24,
        [PERF_RECORD_SAMPLE] = 8, [PERF_RECORD_SWITCH] = 8,       [PERF_RECORD_SWITCH_CPU_WIDE] = 16,
        [PERF_RECORD_LOST] = 24,  [PERF_RECORD_LOST_SAMPLES] = 16};
    return type < SM_COUNT(sizes) ? sizes[type] : 0;
}

/* All events have their id in one place. The records that perf makes up for running processes have the id 0.
 */
static inline const sm_perf_attr *find_attr(const sm_perf_header *header, const char *record, bool is_sample)
{
    if (!header->attrs.count)
        return NULL;
    const sm_perf_attr *first = header->attrs.at[0];
    size_t size = sm_perf_record_size(record), place = is_sample ? first->in_sample.id : first->in_ending.id;
    if (header->attrs.count == 1 || !place)
        return first;
    if (place + 8 > size)
        return NULL;
    uint64_t id = sm_scan_word(is_sample ? record + place : record + size - place);
    const sm_perf_attr *attr = id ? sm_perf_header_attr(header, id) : first;
    return attr || is_sample ? attr : first;
}

static inline sm_status enqueue(sm_perf_order *order, sm_perf_timed timed)
{
    SM_TRY(SM_VEC_PUSH(&order->queue, timed));
    timed.block->users++;
    return SM_OK;
}

static sm_status take_kernel_record(sm_perf_order *order, sm_perf_source *s, const char *record,
                                    sm_perf_block *block)
{
    uint32_t type = sm_perf_record_type(record);
    size_t size = sm_perf_record_size(record);
    order->deferred_chains += type == SM_PERF_RECORD_DEFERRED_CHAIN;
    if (!fixed_bytes(type))
        return SM_OK;
    if (size < fixed_bytes(type))
        return count_bad(s);
    if (type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES) {
        /* With this bit, they were dropped by the user's filter. */
        uint64_t count =
            sm_perf_record_misc(record) >> 15 ? 0 : (uint32_t)sm_scan_word(record + fixed_bytes(type) - 8);
        *(type == PERF_RECORD_LOST ? &order->lost_records : &order->lost_samples) += count;
        return SM_OK;
    }
    bool is_sample = type == PERF_RECORD_SAMPLE;
    /* A pipe's header is whole before anything happens. */
    if (SM_UNLIKELY(!order->header->is_settled) &&
        (is_sample || type == PERF_RECORD_EXIT || type == PERF_RECORD_SWITCH ||
         type == PERF_RECORD_SWITCH_CPU_WIDE))
        SM_TRY(sm_perf_events_settle(order->header));
    const sm_perf_attr *attr = find_attr(order->header, record, is_sample);
    sm_perf_sample sample;
    if (!attr || (is_sample ? size < attr->in_sample.size || !sm_perf_sample_parse(attr, record, &sample)
                            : size < fixed_bytes(type) + attr->in_ending.size))
        return count_bad(s);
    size_t place = is_sample ? attr->in_sample.time : attr->in_ending.time;
    int64_t ns = place ? (int64_t)sm_scan_word(is_sample ? record + place : record + size - place) : 0;
    /* perf gives the sums of `--off-cpu` a time near 2^64, so that they come last. */
    ns = ns < 0 ? s->newest_ns : ns;
    s->newest_ns = ns > s->newest_ns ? ns : s->newest_ns;
    return enqueue(order, (sm_perf_timed){ns, record, block, attr});
}

static sm_status take_tracing_data(sm_perf_order *order, sm_perf_source *s, uint32_t size, sm_error *error)
{
    sm_buffer data = {0};
    sm_status status = sm_perf_records_skip(&s->records, size, &data, error);
    sm_perf_header_take_tracing_data(order->header, sm_buffer_slice(&data));
    sm_buffer_fini(&data);
    return status;
}

static sm_status take_own_record(sm_perf_order *order, sm_perf_source *s, const char *record,
                                 sm_perf_block *block, sm_error *error)
{
    size_t size = sm_perf_record_size(record);
    switch (sm_perf_record_type(record)) {
    case SM_PERF_RECORD_ROUND:
        s->has_rounds = true;
        end_round(s);
        return SM_OK;
    case SM_PERF_RECORD_TRACING_DATA:
        return size < 12 ? count_bad(s) : take_tracing_data(order, s, sm_scan_u32(record + 8), error);
    case SM_PERF_RECORD_AUXTRACE:
        order->hardware_traces++;
        return size < 16 ? count_bad(s)
                         : sm_perf_records_skip(&s->records, sm_scan_word(record + 8), NULL, error);
    case SM_PERF_RECORD_BUILD_ID:
        return enqueue(order, (sm_perf_timed){s->newest_ns, record, .block = block});
    default: {
        sm_status status = sm_perf_header_take_record(order->header, record);
        return status == SM_ERR_FORMAT ? count_bad(s) : status;
    }
    }
}

static sm_status read_round(sm_perf_order *order, sm_perf_source *s, sm_error *error)
{
    do {
        const char *record;
        sm_perf_block *block;
        SM_TRY(sm_perf_records_next(&s->records, &record, &block, error));
        if (!record) {
            s->safe_ns = INT64_MAX;
            break;
        }
        s->round_bytes += sm_perf_record_size(record);
        SM_TRY(sm_perf_record_type(record) < SM_PERF_RECORD_ATTR
                   ? take_kernel_record(order, s, record, block)
                   : take_own_record(order, s, record, block, error));
        if (s->round_bytes >= (s->is_of_one_cpu ? PART_STEP_BYTES
                               : s->has_rounds  ? MAX_ROUND_BYTES
                                                : UNMARKED_ROUND_BYTES))
            end_round(s);
    } while (s->round_bytes);
    return SM_OK;
}

/* NULL if all have ended. */
static sm_perf_source *furthest_behind(const sm_perf_order *order)
{
    sm_perf_source *found = NULL;
    for (sm_perf_source *s = order->sources; s < order->sources + order->source_count; s++)
        found = !s->records.ending && (!found || s->safe_ns < found->safe_ns) ? s : found;
    return found;
}

static bool is_earlier(const void *a, const void *b)
{
    return ((const sm_perf_timed *)a)->ns < ((const sm_perf_timed *)b)->ns;
}

sm_status sm_perf_order_fill(sm_perf_order *order, sm_error *error)
{
    if (order->taken)
        memmove(order->queue.at, order->queue.at + order->taken,
                (order->queue.count -= order->taken) * sizeof *order->queue.at);
    order->taken = order->ready = 0;
    for (sm_perf_source *s = furthest_behind(order); !order->ready && !order->has_ended;) {
        /* Sorting takes a pass over all that waits, so enough must be new to repay that. */
        for (size_t wanted = order->queue.count + order->queue.count / 4; s && order->queue.count <= wanted;
             s = furthest_behind(order))
            SM_TRY(read_round(order, s, error));
        order->has_ended = !s;
        SM_TRY(sm_stable_sort(order->queue.at, order->queue.count, sizeof *order->queue.at, is_earlier));
        while (order->ready < order->queue.count && (!s || order->queue.at[order->ready].ns <= s->safe_ns))
            order->ready++;
    }
    return SM_OK;
}
