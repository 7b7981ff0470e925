/* Loading a file whole, or walking its packets in chunks that are read in parallel.
 *
 * A packet starts with a 16-bit size and a 16-bit type. Each thread of the program fills blocks of its own,
 * so file order is not time order. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "read/common/batches.h"
#include "read/common/file.h"
#include "read/formats/gprofng/experiment.h"

enum { MAX_LOADED_MIB = 256, HEADER_BYTES = 4, TYPE_UNUSED = 0, TYPE_FILLER = UINT16_MAX };
enum { ALIGNMENT = 16 * 1024 };    /* every block's size is a multiple of this */
enum { CHUNK_BYTES = 256 * 1024 }; /* whole blocks that stay in the cache between reading and decoding */

const sm_damage_kind sm_gprofng_damage_cut = {"cut", "the file is cut short; the answer is for what is there",
                                              false};
const sm_damage_kind sm_gprofng_damage_bad_packet = {
    "bad_packet", "this packet does not fit its layout; it was skipped", false};
static const sm_damage_kind missing = {"missing_file", "this file is missing; the answer is for the others",
                                       false};

typedef struct walker {
    sm_sink *sink;
    const sm_gprofng_walk *walk;
    sm_input input; /* is never decompressed, since a packet's size can look like any magic number */
    sm_file file;   /* empty if it is missing */
    uint64_t claimed, joined_to;
} walker;

static sm_status open_file(walker *w, bool is_repeat)
{
    sm_sink *sink = w->sink;
    /* Without O_NONBLOCK, a named pipe would wait for a writer. */
    int file = open(sink->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    w->input = (sm_input){sink->name, .file = file, .owns_file = file >= 0};
    if (file < 0 && errno == ENOENT)
        return is_repeat ? SM_OK : sm_sink_damage(sink, &missing);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return sm_fail(sink->error, SM_ERR_IO, "%s: %s", sink->name, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return sm_fail(sink->error, SM_ERR_FORMAT, "%s: expected a regular file", sink->name);
    w->file = (sm_file){&w->input, .size_bytes = (uint64_t)status.st_size};
    sm_sink_add_budget(sink, w->file.size_bytes);
    return SM_OK;
}

sm_status sm_gprofng_load_file(sm_sink *sink, sm_buffer *bytes)
{
    walker w = {.sink = sink};
    sm_status status = open_file(&w, false);
    if (w.file.size_bytes > MAX_LOADED_MIB << 20)
        status =
            sm_fail(sink->error, SM_ERR_LIMIT, "%s: it has more than %d MiB", sink->name, MAX_LOADED_MIB);
    if (!status && w.file.size_bytes)
        status = sm_file_read(&w.file, 0, w.file.size_bytes, bytes, &(sm_slice){0}, sink->error);
    sm_input_fini(&w.input);
    return status;
}

static sm_status claim(void *context, void *state, bool *is_last, sm_error *error)
{
    (void)error;
    walker *w = context;
    sm_gprofng_chunk *chunk = state;
    chunk->index = w->claimed++;
    chunk->offset = chunk->index * CHUNK_BYTES;
    *is_last = w->claimed * CHUNK_BYTES >= w->file.size_bytes;
    return SM_OK;
}

static sm_status scan(void *context, void *state, sm_error *error)
{
    const walker *w = context;
    const sm_gprofng_walk walk = *w->walk;
    sm_gprofng_chunk *chunk = state;
    uint64_t limit = (chunk->index + 1) * CHUNK_BYTES;
    sm_slice bytes;
    SM_TRY(sm_file_read(&w->file, chunk->offset, limit - chunk->offset, &chunk->bytes, &bytes, error));
    size_t at = chunk->packets.count = chunk->bad.count = 0;
    while (at + HEADER_BYTES <= bytes.size && at + sm_gprofng_u16(bytes.at + at) <= bytes.size) {
        uint16_t size = sm_gprofng_u16(bytes.at + at), type = sm_gprofng_u16(bytes.at + at + 2);
        if (SM_UNLIKELY(size < HEADER_BYTES)) {
            SM_TRY(size ? SM_VEC_PUSH(&chunk->bad, (uint32_t)at) : SM_OK);
            at += ALIGNMENT - (chunk->offset + at) % ALIGNMENT;
            continue;
        }
        sm_u32_vec *list = size < walk.least_size ? &chunk->bad : &chunk->packets;
        if (walk.type ? type == walk.type : type != TYPE_UNUSED && type != TYPE_FILLER)
            SM_TRY(SM_VEC_PUSH(list, (uint32_t)at));
        at += size;
    }
    chunk->end = chunk->offset + at;
    return walk.decode ? walk.decode(walk.context, chunk) : SM_OK;
}

static sm_status count_damage(sm_sink *sink, const sm_gprofng_chunk *chunk, uint64_t file_bytes)
{
    for (size_t i = 0; i < chunk->bad.count; i++) {
        sink->place = chunk->offset + chunk->bad.at[i];
        SM_TRY(sm_sink_damage(sink, &sm_gprofng_damage_bad_packet));
    }
    sink->place = chunk->end < file_bytes ? chunk->end : file_bytes;
    bool is_last = (chunk->index + 1) * CHUNK_BYTES >= file_bytes;
    return is_last && (chunk->end < file_bytes || file_bytes % ALIGNMENT)
               ? sm_sink_damage(sink, &sm_gprofng_damage_cut)
               : SM_OK;
}

static sm_status join(void *context, void *state)
{
    walker *w = context;
    sm_gprofng_chunk *chunk = state;
    /* The collector starts each block with a packet, so the guess that a chunk does is almost never wrong. */
    if (chunk->offset != w->joined_to) {
        chunk->offset = w->joined_to;
        SM_TRY(scan(w, state, w->sink->error));
    }
    w->joined_to = chunk->end;
    if (!w->walk->is_repeat)
        SM_TRY(count_damage(w->sink, chunk, w->file.size_bytes));
    w->sink->place = chunk->offset;
    for (size_t i = 0; w->walk->read && i < chunk->packets.count; i++) {
        w->sink->place = chunk->offset + chunk->packets.at[i];
        SM_TRY(w->walk->read(w->walk->context, chunk->bytes.at + chunk->packets.at[i]));
    }
    return w->walk->join ? w->walk->join(w->walk->context, chunk) : SM_OK;
}

void sm_gprofng_chunk_fini(void *chunk)
{
    sm_gprofng_chunk *c = chunk;
    sm_buffer_fini(&c->bytes);
    SM_VEC_FINI(&c->packets);
    SM_VEC_FINI(&c->bad);
}

sm_status sm_gprofng_walk_file(sm_sink *sink, const sm_gprofng_walk *walk)
{
    walker w = {sink, .walk = walk};
    sm_batches batches = {&w,           walk->read ? sizeof(sm_gprofng_chunk) : walk->batch_size, claim, scan,
                          .join = join, walk->read ? sm_gprofng_chunk_fini : walk->batch_fini};
    sm_status status = open_file(&w, walk->is_repeat);
    if (w.file.size_bytes)
        status = sm_batches_run(&batches, sink);
    sm_input_fini(&w.input);
    return status;
}
