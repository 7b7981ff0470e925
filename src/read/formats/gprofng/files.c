/* Loading a file whole, or walking its packets in chunks that are read in parallel. */
#include "read/formats/gprofng/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/common/batches.h"

enum {
    MAX_LOADED_BYTES = 256 * 1024 * 1024,
    HEADER_BYTES = 4,
    ALIGNMENT = 16 * 1024,    /* every block's size is a multiple of this */
    CHUNK_BYTES = 256 * 1024, /* whole blocks that stay in the cache between reading and decoding */
    TYPE_UNUSED = 0,
    TYPE_FILLER = UINT16_MAX
};

const sm_damage_kind sm_gprofng_damage_cut = {"cut", "the file is cut short; the answer is for what is there",
                                              false};
const sm_damage_kind sm_gprofng_damage_bad_packet = {
    "bad_packet", "this packet does not fit its layout; it was skipped", false};
static const sm_damage_kind missing = {"missing_file", "this file is missing; the answer is for the others",
                                       false};

typedef struct walker {
    sm_sink *sink;
    const sm_gprofng_walk *walk;
    int descriptor; /* -1 if there is no such file */
    uint64_t size;
    size_t claimed;
    size_t overhang; /* of the last chunk that was joined */
    bool is_cut;
} walker;

typedef struct batch {
    const sm_gprofng_walk *walk;
    sm_gprofng_chunk chunk; /* last, since the walk's own data follows */
} batch;

static sm_status open_file(walker *w, bool is_repeat)
{
    sm_sink *sink = w->sink;
    /* Without O_NONBLOCK, a named pipe would wait for a writer. */
    w->descriptor = open(sink->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (w->descriptor < 0 && errno == ENOENT)
        return is_repeat ? SM_OK : sm_sink_damage(sink, &missing);
    struct stat status;
    if (w->descriptor < 0 || fstat(w->descriptor, &status) != 0)
        return sm_fail(sink->error, SM_ERR_IO, "%s: %s", sink->name, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return sm_fail(sink->error, SM_ERR_FORMAT, "%s: expected a regular file", sink->name);
    w->size = (uint64_t)status.st_size;
    sm_sink_add_budget(sink, w->size);
    return SM_OK;
}

static sm_status close_file(const walker *w, sm_status status)
{
    if (w->descriptor >= 0)
        close(w->descriptor);
    return status;
}

/* Makes `bytes`, which start at `offset`, as long as `size`, or as long as the file allows. */
static sm_status fill(const walker *w, uint64_t offset, size_t size, sm_buffer *bytes, sm_error *error)
{
    size = offset + size < w->size ? size : w->size - offset;
    if (bytes->count < size && !sm_buffer_room(bytes, size - bytes->count))
        return SM_ERR_MEMORY;
    while (bytes->count < size) {
        ssize_t got = pread(w->descriptor, bytes->at + bytes->count, size - bytes->count,
                            (off_t)(offset + bytes->count));
        if (got <= 0)
            return got ? sm_fail(error, SM_ERR_IO, "%s: %s", w->sink->name, strerror(errno)) : SM_OK;
        bytes->count += (size_t)got;
    }
    return SM_OK;
}

sm_status sm_gprofng_file_load(sm_sink *sink, sm_buffer *bytes)
{
    walker w = {.sink = sink};
    sm_status status = open_file(&w, false);
    if (!status && w.size > MAX_LOADED_BYTES)
        status = sm_fail(sink->error, SM_ERR_LIMIT, "%s: it has more than %d MiB", sink->name,
                         MAX_LOADED_BYTES >> 20);
    return close_file(&w, status ? status : fill(&w, 0, w.size, bytes, sink->error));
}

static sm_status claim(void *context, void *state, bool *is_last, sm_error *error)
{
    (void)error;
    walker *w = context;
    batch *b = state;
    b->walk = w->walk;
    b->chunk.index = w->claimed++;
    b->chunk.offset = (uint64_t)b->chunk.index * CHUNK_BYTES;
    *is_last = b->chunk.offset + CHUNK_BYTES >= w->size;
    return SM_OK;
}

/* Finds whether the bytes before `end` are there, after fetching any that lie in the next chunk. */
static inline sm_status reach(const walker *w, sm_gprofng_chunk *chunk, size_t end, sm_error *error)
{
    if (SM_UNLIKELY(end > chunk->bytes.count)) {
        SM_TRY(fill(w, chunk->offset, end, &chunk->bytes, error));
        chunk->is_cut = end > chunk->bytes.count;
    }
    return SM_OK;
}

static sm_status scan(const walker *w, sm_gprofng_chunk *chunk, size_t at, sm_error *error)
{
    const sm_gprofng_walk walk = *w->walk;
    size_t limit = chunk->bytes.count < CHUNK_BYTES ? chunk->bytes.count : CHUNK_BYTES;
    chunk->packets.count = chunk->bad.count = 0;
    chunk->is_cut = false;
    while (at < limit) {
        SM_TRY(reach(w, chunk, at + HEADER_BYTES, error));
        if (chunk->is_cut)
            break;
        size_t size = sm_gprofng_u16(chunk->bytes.at + at);
        uint16_t type = sm_gprofng_u16(chunk->bytes.at + at + 2);
        if (SM_UNLIKELY(size < HEADER_BYTES)) {
            if (size)
                SM_TRY(SM_VEC_PUSH(&chunk->bad, (uint32_t)at));
            at = (at / ALIGNMENT + 1) * ALIGNMENT;
            continue;
        }
        SM_TRY(reach(w, chunk, at + size, error));
        if (chunk->is_cut)
            break;
        if (walk.type ? type == walk.type : type != TYPE_UNUSED && type != TYPE_FILLER) {
            sm_u32_vec *list = size < walk.least_size ? &chunk->bad : &chunk->packets;
            SM_TRY(SM_VEC_PUSH(list, (uint32_t)at));
        }
        at += size;
    }
    chunk->end = at;
    return walk.decode ? walk.decode(walk.context, chunk) : SM_OK;
}

static sm_status decode(void *context, void *state, sm_error *error)
{
    sm_gprofng_chunk *chunk = &((batch *)state)->chunk;
    chunk->bytes.count = 0;
    SM_TRY(fill(context, chunk->offset, CHUNK_BYTES, &chunk->bytes, error));
    return scan(context, chunk, 0, error);
}

static sm_status count_damage(sm_sink *sink, const sm_gprofng_chunk *chunk)
{
    for (size_t i = 0; i < chunk->bad.count; i++) {
        sink->place = chunk->offset + chunk->bad.at[i];
        SM_TRY(sm_sink_damage(sink, &sm_gprofng_damage_bad_packet));
    }
    sink->place = chunk->offset + (chunk->is_cut ? chunk->end : chunk->bytes.count);
    bool ends_within_block = chunk->bytes.count < CHUNK_BYTES && chunk->bytes.count % ALIGNMENT;
    return chunk->is_cut || ends_within_block ? sm_sink_damage(sink, &sm_gprofng_damage_cut) : SM_OK;
}

static sm_status join(void *context, void *state)
{
    walker *w = context;
    sm_gprofng_chunk *chunk = &((batch *)state)->chunk;
    if (w->is_cut)
        return SM_OK;
    /* The collector starts each block with a packet, so the guess that a chunk does is almost never wrong. */
    if (w->overhang)
        SM_TRY(scan(w, chunk, w->overhang, w->sink->error));
    w->overhang = chunk->end > CHUNK_BYTES ? chunk->end - CHUNK_BYTES : 0;
    w->is_cut = chunk->is_cut;
    if (!w->walk->is_repeat)
        SM_TRY(count_damage(w->sink, chunk));
    w->sink->place = chunk->offset;
    return w->walk->join(w->walk->context, chunk);
}

static void batch_fini(void *state)
{
    batch *b = state;
    if (b->walk->extra_fini)
        b->walk->extra_fini(&b->chunk);
    sm_buffer_fini(&b->chunk.bytes);
    SM_VEC_FINI(&b->chunk.packets);
    SM_VEC_FINI(&b->chunk.bad);
}

sm_status sm_gprofng_walk_file(sm_sink *sink, const sm_gprofng_walk *walk)
{
    walker w = {sink, .walk = walk};
    const sm_batches batches = {&w,           sizeof(batch) + walk->extra_size, claim, decode,
                                .join = join, .batch_fini = batch_fini};
    sm_status status = open_file(&w, walk->is_repeat);
    return close_file(&w, status || !w.size ? status : sm_batches_run(&batches, sink));
}
