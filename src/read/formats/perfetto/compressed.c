/* Compressed packets. A trace that has any is nearly all such, so they are queued, and then unpacked and
 * decoded on all threads. Each is unpacked whole, so that its checksum is known before any of its packets
 * counts. */
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "read/common/batches.h"
#include "read/formats/perfetto/reader.h"

/* Perfetto's writers pack about half a megabyte at a time. Only one thread unpacks more than MAX_AHEAD. */
enum { STEP_BYTES = 1 << 20, MAX_AHEAD_BYTES = 8 << 20, MAX_UNPACKED_BYTES = 128 << 20, MAX_RATIO = 1024 };
enum { MIN_PARALLEL_BYTES = 64 << 10, MAX_QUEUED_BYTES = 8 << 20, MAX_QUEUED = 4096 };

typedef struct packed {
    uint64_t place;
    size_t start, size; /* in the queue's bytes */
    bool is_zstd;
} packed;

typedef struct unpacker {
    const packed *job;
    sm_status status; /* SM_ERR_FORMAT for corrupt data and SM_ERR_LIMIT for too much */
    struct inflate_state zlib;
    ZSTD_DCtx *zstd;
    sm_buffer bytes;
    sm_perfetto_chunk chunk;
} unpacker;

typedef struct sm_perfetto_queue {
    sm_buffer bytes;
    SM_VEC(packed) jobs;
    size_t claimed;
    unpacker own;
    uint64_t packed_bytes, unpacked_bytes; /* of all so far */
} queue;

static sm_status make_room(sm_buffer *bytes, size_t limit)
{
    return bytes->count >= limit ? SM_ERR_LIMIT : sm_buffer_room(bytes, STEP_BYTES) ? SM_OK : SM_ERR_MEMORY;
}

static sm_status unpack_zlib(unpacker *u, sm_slice data, size_t limit)
{
    struct inflate_state *state = &u->zlib;
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)data.at;
    state->avail_in = (uint32_t)data.size;
    do {
        SM_TRY(make_room(&u->bytes, limit));
        state->next_out = (uint8_t *)u->bytes.at + u->bytes.count;
        state->avail_out = STEP_BYTES;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return SM_ERR_FORMAT;
        u->bytes.count += STEP_BYTES - state->avail_out;
    } while (state->block_state != ISAL_BLOCK_FINISH && !state->avail_out);
    return state->block_state == ISAL_BLOCK_FINISH ? SM_OK : SM_ERR_FORMAT;
}

static sm_status unpack_zstd(unpacker *u, sm_slice data, size_t limit)
{
    if (!u->zstd && !(u->zstd = ZSTD_createDCtx()))
        return SM_ERR_MEMORY;
    ZSTD_DCtx_reset(u->zstd, ZSTD_reset_session_only);
    for (ZSTD_inBuffer in = {data.at, data.size, 0};;) {
        SM_TRY(make_room(&u->bytes, limit));
        ZSTD_outBuffer out = {u->bytes.at + u->bytes.count, STEP_BYTES, 0};
        size_t wanted = ZSTD_decompressStream(u->zstd, &out, &in);
        u->bytes.count += out.pos;
        if (!wanted && in.pos == in.size)
            return SM_OK;
        if (ZSTD_isError(wanted) || (in.pos == in.size && out.pos < out.size))
            return SM_ERR_FORMAT;
    }
}

static void unpack(const queue *q, unpacker *u, size_t limit)
{
    sm_slice data = {q->bytes.at + u->job->start, u->job->size};
    u->bytes.count = 0;
    u->status = u->job->is_zstd ? unpack_zstd(u, data, limit) : unpack_zlib(u, data, limit);
    u->status = u->status ? u->status : sm_perfetto_decode_ahead(&u->chunk, sm_buffer_slice(&u->bytes));
}

static sm_status read_unpacked(sm_perfetto *r, unpacker *u)
{
    queue *q = r->queue;
    r->sink->place = u->job->place;
    if (u->status == SM_ERR_LIMIT)
        return sm_sink_fail(r->sink, u->status, "a compressed packet unpacks to %d MiB or more",
                            MAX_UNPACKED_BYTES >> 20);
    q->packed_bytes += u->job->size;
    q->unpacked_bytes += u->bytes.count;
    if (q->unpacked_bytes > MAX_UNPACKED_BYTES + q->packed_bytes * MAX_RATIO)
        return sm_sink_fail(r->sink, SM_ERR_LIMIT,
                            "the compressed packets unpack to more than %d times their size", MAX_RATIO);
    if (u->status != SM_ERR_FORMAT)
        SM_TRY(u->status ? u->status : sm_perfetto_read_unpacked(r, &u->chunk));
    if (!u->status && !u->chunk.rest.size)
        return SM_OK;
    /* The lost packets may have cleared any sequence, whose ids would now be misread. */
    r->era++;
    return sm_perfetto_damage(r, "bad_compression",
                              "these compressed packets are corrupt; they were skipped");
}

static sm_status read_alone(sm_perfetto *r, const packed *job)
{
    r->queue->own.job = job;
    unpack(r->queue, &r->queue->own, MAX_UNPACKED_BYTES);
    return read_unpacked(r, &r->queue->own);
}

static sm_status claim(void *reader, void *batch, bool *is_last, sm_error *error)
{
    (void)error;
    queue *q = ((sm_perfetto *)reader)->queue;
    ((unpacker *)batch)->job = &q->jobs.at[q->claimed++];
    *is_last = q->claimed == q->jobs.count;
    return SM_OK;
}

static sm_status decode(void *reader, void *batch, sm_error *error)
{
    (void)error;
    unpack(((sm_perfetto *)reader)->queue, batch, MAX_AHEAD_BYTES);
    return SM_OK;
}

static sm_status join(void *reader, void *batch)
{
    unpacker *u = batch;
    return u->status == SM_ERR_LIMIT ? read_alone(reader, u->job) : read_unpacked(reader, u);
}

static void unpacker_fini(void *batch)
{
    unpacker *u = batch;
    ZSTD_freeDCtx(u->zstd);
    sm_buffer_fini(&u->bytes);
    sm_perfetto_chunk_fini(&u->chunk);
}

sm_status sm_perfetto_read_queue(sm_perfetto *r)
{
    queue *q = r->queue;
    if (!q || !q->jobs.count)
        return SM_OK;
    uint64_t place = r->sink->place;
    if (q->bytes.count >= MIN_PARALLEL_BYTES && q->jobs.count > 1)
        SM_TRY(sm_batches_run(
            &(sm_batches){r, sizeof(unpacker), claim, decode, .join = join, .batch_fini = unpacker_fini},
            r->sink));
    while (q->claimed < q->jobs.count)
        SM_TRY(read_alone(r, &q->jobs.at[q->claimed++]));
    q->claimed = q->jobs.count = q->bytes.count = 0;
    r->sink->place = place;
    return SM_OK;
}

sm_status sm_perfetto_queue_packed(sm_perfetto *r, const sm_perfetto_packet *p)
{
    if (!r->queue && !(r->queue = calloc(1, sizeof *r->queue)))
        return SM_ERR_MEMORY;
    queue *q = r->queue;
    sm_perfetto_locate(r, p->whole.at);
    packed job = {r->sink->place, q->bytes.count, p->payload.size, p->payload_field == SM_PERFETTO_ZSTD};
    SM_TRY(SM_VEC_PUSH(&q->jobs, job));
    sm_buffer_add(&q->bytes, p->payload);
    SM_TRY(q->bytes.status);
    return q->bytes.count < MAX_QUEUED_BYTES && q->jobs.count < MAX_QUEUED ? SM_OK
                                                                           : sm_perfetto_read_queue(r);
}

void sm_perfetto_queue_free(queue *q)
{
    if (!q)
        return;
    sm_buffer_fini(&q->bytes);
    SM_VEC_FINI(&q->jobs);
    unpacker_fini(&q->own);
    free(q);
}
