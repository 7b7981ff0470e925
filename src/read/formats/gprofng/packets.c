/* Finds the packets in a file. */
#include "read/formats/gprofng/packets.h"

#include <errno.h>

#include "base/pipeline.h"

enum {
    HEADER_BYTES = 4,
    ALIGNMENT = 16 * 1024,    /* every block's size is a multiple of this */
    CHUNK_BYTES = 256 * 1024, /* whole blocks that stay in the cache between reading and decoding */
    TYPE_UNUSED = 0,
    TYPE_FILLER = UINT16_MAX
};

const sm_damage_kind sm_gprofng_damage_bad_packet = {
    "bad_packet", "this packet does not fit its layout; it was skipped", false};

typedef struct job {
    sm_gprofng_chunk chunk;
    size_t end;     /* of the last packet, which may reach into the next chunk */
    bool is_cut;    /* the file stops within the packet at `end` */
    sm_u32_vec bad; /* where packets are too short */
} job;

typedef struct walker {
    sm_sink *sink;
    const sm_gprofng_file *file;
    const sm_gprofng_walk *walk;
    job *jobs;
    size_t claimed;
    size_t overhang; /* of the last chunk that was joined */
    bool is_cut;
} walker;

static sm_status claim(void *context, size_t slot, bool *last, sm_error *error)
{
    (void)error;
    walker *w = context;
    sm_gprofng_chunk *chunk = &w->jobs[slot].chunk;
    chunk->slot = slot;
    chunk->index = w->claimed++;
    chunk->offset = (uint64_t)chunk->index * CHUNK_BYTES;
    *last = chunk->offset + CHUNK_BYTES >= w->file->size;
    return SM_OK;
}

static sm_status read_up_to(const walker *w, sm_gprofng_chunk *chunk, size_t end, sm_error *error)
{
    size_t have = chunk->bytes.count;
    sm_status status = sm_gprofng_file_read(w->file, chunk->offset + have, end - have, &chunk->bytes);
    return status == SM_ERR_IO ? sm_fail(error, status, "%s: %s", w->sink->name, strerror(errno)) : status;
}

/* Whether the bytes before `end` are there, after fetching any that lie in the next chunk. */
static inline sm_status reach(const walker *w, job *j, size_t end, sm_error *error)
{
    if (SM_UNLIKELY(end > j->chunk.bytes.count)) {
        SM_TRY(read_up_to(w, &j->chunk, end, error));
        j->is_cut = end > j->chunk.bytes.count;
    }
    return SM_OK;
}

static sm_status scan(const walker *w, job *j, size_t at, sm_error *error)
{
    const sm_gprofng_walk walk = *w->walk;
    sm_gprofng_chunk *chunk = &j->chunk;
    size_t limit = chunk->bytes.count < CHUNK_BYTES ? chunk->bytes.count : CHUNK_BYTES;
    chunk->packets.count = j->bad.count = 0;
    j->is_cut = false;
    while (at < limit) {
        SM_TRY(reach(w, j, at + HEADER_BYTES, error));
        if (j->is_cut)
            break;
        size_t size = sm_gprofng_u16(chunk->bytes.at + at);
        uint16_t type = sm_gprofng_u16(chunk->bytes.at + at + 2);
        if (SM_UNLIKELY(size < HEADER_BYTES)) {
            if (size)
                SM_TRY(SM_VEC_PUSH(&j->bad, (uint32_t)at));
            at = (at / ALIGNMENT + 1) * ALIGNMENT;
            continue;
        }
        SM_TRY(reach(w, j, at + size, error));
        if (j->is_cut)
            break;
        if (walk.type ? type == walk.type : type != TYPE_UNUSED && type != TYPE_FILLER) {
            sm_u32_vec *list = size < walk.least_size ? &j->bad : &chunk->packets;
            SM_TRY(SM_VEC_PUSH(list, (uint32_t)at));
        }
        at += size;
    }
    j->end = at;
    return walk.decode ? walk.decode(walk.context, chunk) : SM_OK;
}

static sm_status work(void *context, size_t slot, sm_error *error)
{
    const walker *w = context;
    job *j = &w->jobs[slot];
    j->chunk.bytes.count = 0;
    SM_TRY(read_up_to(w, &j->chunk, CHUNK_BYTES, error));
    return scan(w, j, 0, error);
}

static sm_status count_damage(const walker *w, const job *j)
{
    for (size_t i = 0; i < j->bad.count; i++) {
        w->sink->place = j->chunk.offset + j->bad.at[i];
        SM_TRY(sm_sink_damage(w->sink, &sm_gprofng_damage_bad_packet));
    }
    w->sink->place = j->chunk.offset + (j->is_cut ? j->end : j->chunk.bytes.count);
    bool ends_within_block = j->chunk.bytes.count < CHUNK_BYTES && j->chunk.bytes.count % ALIGNMENT;
    return j->is_cut || ends_within_block ? sm_sink_damage(w->sink, &sm_gprofng_damage_cut) : SM_OK;
}

static sm_status join(void *context, size_t slot, sm_error *error)
{
    walker *w = context;
    job *j = &w->jobs[slot];
    if (w->is_cut)
        return SM_OK;
    /* The collector starts each block with a packet, so the guess that a chunk does is almost never wrong. */
    if (w->overhang)
        SM_TRY(scan(w, j, w->overhang, error));
    w->overhang = j->end > CHUNK_BYTES ? j->end - CHUNK_BYTES : 0;
    w->is_cut = j->is_cut;
    w->sink->error = error;
    if (!w->walk->is_repeat)
        SM_TRY(count_damage(w, j));
    w->sink->place = j->chunk.offset;
    return w->walk->join(w->walk->context, &j->chunk);
}

sm_status sm_gprofng_walk_file(sm_sink *sink, const sm_gprofng_file *file, const sm_gprofng_walk *walk)
{
    if (!file->size)
        return SM_OK;
    size_t slots = sm_pipeline_slots(sink->options->threads);
    walker w = {.sink = sink, .file = file, .walk = walk, .jobs = SM_NEW_ARRAY(job, slots)};
    if (!w.jobs)
        return SM_ERR_MEMORY;
    sm_error *error = sink->error;
    sm_status status = sm_pipeline_run(&(sm_pipeline){&w, sink->options->threads, claim, work, join}, error);
    sink->error = error;
    for (size_t i = 0; i < slots; i++) {
        sm_buffer_fini(&w.jobs[i].chunk.bytes);
        SM_VEC_FINI(&w.jobs[i].chunk.packets);
        SM_VEC_FINI(&w.jobs[i].bad);
    }
    free(w.jobs);
    return status;
}
