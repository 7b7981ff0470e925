/* What can be decoded of packets without knowing those before, and so on any thread. */
#ifndef SM_READ_FORMATS_PERFETTO_PACKET_H
#define SM_READ_FORMATS_PERFETTO_PACKET_H

#include "base/vec.h"
#include "codec/proto/reader.h"

#define SM_PERFETTO_PACKET_TAG SM_PROTO_BYTES(1)
enum { SM_PERFETTO_MAX_PACKET_BYTES = 256 << 20 }; /* Perfetto's own limit */

/* Fields of a TracePacket, and its flags. */
enum { SM_PERFETTO_INTERNED_DATA = 12, SM_PERFETTO_CLOCK_ID = 58, SM_PERFETTO_DEFAULTS };
enum { SM_PERFETTO_PERF_SAMPLE = 66, SM_PERFETTO_ZLIB = 50, SM_PERFETTO_ZSTD = 133 };
enum { SM_PERFETTO_CLEARED = 1, SM_PERFETTO_NEEDS_STATE = 2 };

/* PerfSample. */
enum { SM_PERF_CPU = 1, SM_PERF_PID, SM_PERF_TID, SM_PERF_CALLSTACK, SM_PERF_FOLLOWERS = 7 };
enum { SM_PERF_UNWIND_ERROR = 16, SM_PERF_RECORDS_LOST, SM_PERF_SKIP_REASON, SM_PERF_PRODUCER_EVENT };
enum { SM_PERF_NOT_IN_SCOPE = 4 };

/* Sums need only the callstack; the other numbers are read on demand. */
typedef struct sm_perfetto_series_sample {
    uint64_t callstack_id;
    uint32_t offset;                   /* of its packet in the series; that packet's length takes one byte */
    uint8_t starts[SM_PERF_CALLSTACK]; /* in the packet: of the timestamp, and then by field */
} sm_perfetto_series_sample;

/* A packet, or a series: consecutive packets of one sequence that hold a timed PerfSample, and neither change
 * its state nor tell of a loss. */
typedef struct sm_perfetto_packet {
    sm_slice whole;  /* with its tag and length */
    sm_proto fields; /* at their start, or at a fault, and then there is no payload */
    sm_slice payload;
    uint64_t timestamp, last_timestamp; /* of a series: the least and the greatest */
    uint32_t sequence_id, clock, flags, payload_field;
    bool has_timestamp, follows_loss, has_definitions, is_series, has_followers;
    uint32_t first_sample, sample_count; /* in the chunk */
    uint32_t out_of_scope;               /* further samples */
} sm_perfetto_packet;

/* Bytes of a trace, and the packets that were decoded ahead. Set `rest` and zero the others to have none. */
typedef struct sm_perfetto_chunk {
    sm_slice rest;                      /* what is yet to be taken */
    SM_VEC(sm_perfetto_packet) packets; /* in order, without overlaps */
    size_t next;                        /* of those */
    sm_perfetto_packet late;            /* the last one taken that was not among them */
    SM_VEC(sm_perfetto_series_sample) samples;
    struct sm_perfetto_shape *shapes;
} sm_perfetto_chunk;

/* These take an sm_perfetto_chunk, which starts zeroed. */
sm_status sm_perfetto_decode_ahead(void *state, sm_slice bytes);
void sm_perfetto_chunk_fini(void *state);

/* Takes a packet or a series off `rest`. NULL if that does not start with a whole packet. */
const sm_perfetto_packet *sm_perfetto_next_packet(sm_perfetto_chunk *chunk);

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

#endif
