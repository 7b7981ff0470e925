/* What can be decoded of packets without knowing those before, and so on any thread. */
#ifndef SM_READ_FORMATS_PERFETTO_PACKET_H
#define SM_READ_FORMATS_PERFETTO_PACKET_H

#include "model/profile.h"
#include "read/formats/perfetto/fields.h"

#define SM_PERFETTO_PACKET_TAG SM_PROTO_BYTES(1)

/* The fields of a TracePacket that more than one file knows. */
enum {
    SM_PERFETTO_INTERNED_DATA = 12,
    SM_PERFETTO_CLOCK_ID = 58,
    SM_PERFETTO_DEFAULTS,
    SM_PERFETTO_PERF_SAMPLE = 66
};
enum { SM_PERFETTO_CLEARED = 1, SM_PERFETTO_NEEDS_STATE = 2 };

/* PerfSample. */
enum { SM_PERF_CPU = 1, SM_PERF_PID, SM_PERF_TID, SM_PERF_CALLSTACK, SM_PERF_FOLLOWERS = 7 };
enum { SM_PERF_UNWIND_ERROR = 16, SM_PERF_RECORDS_LOST, SM_PERF_SKIP_REASON, SM_PERF_PRODUCER_EVENT };
enum { SM_PERF_NOT_IN_SCOPE = 4 };

/* A packet, or a series: consecutive packets of one sequence that hold a timed PerfSample, and neither change
 * its state nor tell of a loss. */
typedef struct sm_perfetto_packet {
    sm_slice whole; /* with its tag and length */
    sm_slice fields, payload;
    uint64_t timestamp, last_timestamp; /* of a series: the least and the greatest */
    uint32_t sequence_id, clock, flags, payload_field;
    bool has_timestamp, follows_loss, has_definitions, is_series, has_followers;
    sm_row_range samples;  /* in the chunk */
    uint32_t out_of_scope; /* further samples */
} sm_perfetto_packet;

/* Sums need only the callstack; the other numbers are read on demand. */
typedef struct sm_perfetto_series_sample {
    uint32_t callstack_id;
    uint32_t offset;                   /* of its packet in the series; that packet's length takes one byte */
    uint8_t starts[SM_PERF_CALLSTACK]; /* in the packet: of the timestamp, and then by field */
} sm_perfetto_series_sample;

/* A chunk starts anywhere, so where its packets start is a guess. The reader takes one only when it arrives
 * at that very byte itself, and decodes all others as it goes: a wrong guess costs only time. */
typedef struct sm_perfetto_chunk {
    sm_slice bytes;
    SM_VEC(sm_perfetto_packet) packets; /* in order, without overlaps */
    SM_VEC(sm_perfetto_series_sample) samples;
    struct sm_perfetto_shape *shapes;
} sm_perfetto_chunk;

#define SM_PERFETTO_HIGH_BITS 0x8080808080808080U

/* A number of a series, which has at most nine bytes. That many can be read. */
static inline uint64_t sm_perfetto_varint_at(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    uint64_t ends = ~word & SM_PERFETTO_HIGH_BITS, top = ends ? 0 : (uint64_t)at[8] << 56;
    word &= (ends ^ (ends - 1)) & ~SM_PERFETTO_HIGH_BITS;
    word = (word & 0x007f007f007f007fU) | (word & 0x7f007f007f007f00U) >> 1;
    word = (word & 0x00003fff00003fffU) | (word & 0x3fff00003fff0000U) >> 2;
    return (word & 0xfffffff) | (word >> 32) << 28 | top;
}

/* Returns the cursor in `fields`, which tells of any fault. */
sm_proto sm_perfetto_decode_packet(sm_slice whole, sm_slice fields, sm_perfetto_packet *packet);

/* These take an sm_perfetto_chunk, which starts zeroed. */
sm_status sm_perfetto_decode_chunk(void *chunk, sm_slice bytes);
void sm_perfetto_chunk_fini(void *chunk);

#endif
