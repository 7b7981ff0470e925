/* An input goes through the pipeline in chunks that are cut at arbitrary bytes.
 *
 *     |  head  |  whole lines or records: read in parallel  |  tail  |  head  | ...
 *                                                            \_ the seam: put together and read in the join
 *
 * A plain file's chunks are read in parallel too. Anything else is read, and unpacked, in the claim, by
 * one thread while the others lex. */
#include "read/chunks.h"

#include "base/pipeline.h"
#include "base/scan.h"
#include "read/shard.h"

enum {
    /* With its tokens a chunk stays in a 512 KiB second-level cache. Chosen on the trace benchmarks. */
    CHUNK_BYTES = 256 * 1024,
    PAGE_BYTES = 4096,
    MAX_LINE_BYTES = 256 * 1024 * 1024
};

/* What one thread has made of a batch. */
typedef struct worker {
    void *lexer;
    sm_shard shard; /* of records */
    size_t line_count;
} worker;

typedef struct chunk {
    char *bytes;
    size_t size;
    uint64_t offset;
    uint64_t progress_bytes;
    sm_slice lines; /* from the first boundary to the last; `at` is NULL if there is none */
    worker worker;
} chunk;

typedef struct feeder {
    sm_input *input;
    const sm_format *format;
    sm_sink *sink;
    void *reader;
    size_t chunk_bytes;
    size_t title_bytes; /* before the data of a stream format */
    chunk *chunks;
    uint64_t next_offset; /* belongs to the claim */

    /* These belong to the join. */
    sm_buffer seam;
    worker seam_worker;
    uint64_t lines_done;
    uint64_t bytes_done;
    bool shrank;
} feeder;

static sm_status claim_chunk(void *context, size_t slot, bool *last, sm_error *error)
{
    feeder *f = context;
    chunk *c = &f->chunks[slot];
    /* The kernel copies several times faster to a buffer that is aligned like its own pages. */
    if (!c->bytes && posix_memalign((void **)&c->bytes, PAGE_BYTES, f->chunk_bytes + SM_SCAN_PAD))
        return SM_ERR_MEMORY;
    c->offset = f->next_offset;
    if (f->input->is_plain) {
        uint64_t left = f->input->file_bytes - c->offset;
        *last = left <= f->chunk_bytes;
        c->size = *last ? left : f->chunk_bytes;
        c->progress_bytes = c->offset + c->size;
    } else {
        SM_TRY(sm_input_read(f->input, c->bytes, f->chunk_bytes, &c->size, error));
        *last = c->size < f->chunk_bytes;
        c->progress_bytes = f->input->bytes_read;
    }
    f->next_offset += c->size;
    return SM_OK;
}

/* What a stream format gets of a chunk. */
static sm_slice past_title(const feeder *f, const chunk *c)
{
    size_t skipped = c->offset < f->title_bytes ? f->title_bytes - c->offset : 0;
    return sm_slice_from((sm_slice){c->bytes, c->size}, skipped < c->size ? skipped : c->size);
}

static void free_lexer(const sm_format *format, worker *w)
{
    if (w->lexer && format->lexer_fini)
        format->lexer_fini(w->lexer);
    free(w->lexer);
    w->lexer = NULL;
}

static sm_status prepare_worker(const feeder *f, worker *w)
{
    bool is_new = false;
    if (f->format->kind == SM_RECORDS)
        SM_TRY(sm_shard_begin(&w->shard, f->sink, &is_new));
    if (is_new)
        free_lexer(f->format, w);
    if (!w->lexer && f->format->lexer_size && !(w->lexer = calloc(1, f->format->lexer_size)))
        return SM_ERR_MEMORY;
    return SM_OK;
}

static sm_status lex_lines(const feeder *f, worker *w, sm_slice lines, bool is_unterminated)
{
    SM_TRY(prepare_worker(f, w));
    if (f->format->lex)
        return f->format->lex(w->lexer, f->sink->options, lines, &w->line_count);
    sm_sink *shard = &w->shard.sink;
    shard->unterminated = is_unterminated;
    shard->stream_cut = is_unterminated && f->sink->stream_cut;
    shard->ends_input = f->sink->ends_input;
    shard->ends_cut_input = f->sink->ends_cut_input;
    w->shard.status = f->format->read_records(f->reader, w->lexer, shard, lines);
    w->line_count = shard->place;
    return SM_OK;
}

/* NULL if there is none. AddressSanitizer checks all that memrchr() is given, so it gets a page at a time. */
static const char *last_newline(const char *start, const char *end)
{
    for (; end - start > PAGE_BYTES; end -= PAGE_BYTES) {
        const char *found = memrchr(end - PAGE_BYTES, '\n', PAGE_BYTES);
        if (found)
            return found;
    }
    return memrchr(start, '\n', (size_t)(end - start));
}

/* Whether a batch may start at `at`, which follows a newline. `text` holds the lines on both sides. */
static bool is_boundary(const sm_format *format, sm_slice text, const char *at)
{
    if (!format->is_boundary)
        return true;
    const char *newline = last_newline(text.at, at - 1);
    sm_slice before = sm_slice_between(newline ? newline + 1 : text.at, at - 1),
             rest = sm_slice_between(at, sm_slice_end(text)), after;
    return sm_slice_next(&rest, '\n', &after) && rest.at && format->is_boundary(before, after);
}

/* The last boundary after `floor`, or NULL. `text` starts with a line. */
static const char *last_boundary(const sm_format *format, sm_slice text, const char *floor)
{
    for (const char *at = sm_slice_end(text); (at = last_newline(floor, at));) {
        if (is_boundary(format, text, at + 1))
            return at + 1;
    }
    return NULL;
}

static sm_slice find_lines(const sm_format *format, sm_slice bytes)
{
    sm_slice text = bytes, rest;
    if (!sm_slice_next(&text, '\n', &rest) || !text.at)
        return (sm_slice){0};
    for (rest = text; format->is_boundary;) {
        if (!sm_slice_next(&rest, '\n', &(sm_slice){0}) || !rest.at)
            return (sm_slice){0};
        if (is_boundary(format, text, rest.at))
            break;
    }
    return sm_slice_between(rest.at, last_boundary(format, text, rest.at - 1));
}

static sm_status lex_chunk(void *context, size_t slot, sm_error *error)
{
    const feeder *f = context;
    chunk *c = &f->chunks[slot];
    if (f->input->is_plain)
        SM_TRY(sm_input_read_at(f->input, c->offset, c->bytes, c->size, &c->size, error));
    memset(c->bytes + c->size, 0, SM_SCAN_PAD);
    if (f->format->predecode) {
        SM_TRY(prepare_worker(f, &c->worker));
        return f->format->predecode(c->worker.lexer, past_title(f, c));
    }
    if (sm_format_has_lines(f->format))
        c->lines = find_lines(f->format, (sm_slice){c->bytes, c->size});
    return c->lines.size ? lex_lines(f, &c->worker, c->lines, false) : SM_OK;
}

static sm_status join_lines(feeder *f, worker *w)
{
    uint64_t lines_before = f->lines_done;
    f->lines_done += w->line_count;
    f->sink->unterminated_line = f->sink->unterminated ? f->lines_done : 0;
    if (f->format->kind == SM_RECORDS)
        SM_TRY(sm_shard_merge(&w->shard, f->sink, lines_before, f->format->route, f->reader));
    f->sink->place = lines_before + 1;
    return f->format->join ? f->format->join(f->reader, f->sink, w->lexer) : SM_OK;
}

static sm_status extend_seam(feeder *f, sm_slice text)
{
    f->sink->place = f->lines_done + 1;
    if (f->seam.count + text.size > MAX_LINE_BYTES)
        return sm_sink_fail(f->sink, SM_ERR_LIMIT, "the %s is longer than %d MiB",
                            f->format->is_boundary ? "record" : "line", MAX_LINE_BYTES >> 20);
    sm_buffer_add(&f->seam, text);
    return f->seam.status;
}

/* Takes the first `size` bytes off the seam. */
static sm_status join_seam(feeder *f, size_t size)
{
    size_t left = f->seam.count - size;
    sm_buffer_repeat(&f->seam, '\0', SM_SCAN_PAD);
    SM_TRY(f->seam.status);
    SM_TRY(lex_lines(f, &f->seam_worker, (sm_slice){f->seam.at, size}, f->sink->unterminated));
    SM_TRY(join_lines(f, &f->seam_worker));
    memmove(f->seam.at, f->seam.at + size, left);
    f->seam.count = left;
    return SM_OK;
}

/* For a chunk in which no boundary could be seen. With the seam before it, one may be. */
static sm_status join_long_lines(feeder *f, sm_slice bytes)
{
    SM_TRY(extend_seam(f, bytes));
    if (!memchr(bytes.at, '\n', bytes.size))
        return SM_OK;
    sm_slice seam = sm_buffer_slice(&f->seam);
    const char *floor = memrchr(seam.at, '\n', seam.size - bytes.size),
               *end = last_boundary(f->format, seam, floor ? floor : seam.at);
    return end ? join_seam(f, (size_t)(end - seam.at)) : SM_OK;
}

static sm_status join_text(feeder *f, chunk *c)
{
    if (!c->lines.at)
        return join_long_lines(f, (sm_slice){c->bytes, c->size});
    SM_TRY(extend_seam(f, sm_slice_between(c->bytes, c->lines.at)));
    SM_TRY(join_seam(f, f->seam.count));
    if (c->lines.size)
        SM_TRY(join_lines(f, &c->worker));
    return extend_seam(f, sm_slice_between(sm_slice_end(c->lines), c->bytes + c->size));
}

static sm_status join_chunk(void *context, size_t slot, sm_error *error)
{
    feeder *f = context;
    chunk *c = &f->chunks[slot];
    const sm_read_options *options = f->sink->options;
    /* After a short read, later chunks would be of whatever has been written since. */
    f->shrank |= c->offset != f->bytes_done;
    if (f->shrank || !c->size)
        return SM_OK;
    f->bytes_done += c->size;
    if (options->progress)
        options->progress(options->progress_context, c->progress_bytes, f->input->file_bytes);
    f->sink->error = error;
    if (sm_format_has_lines(f->format))
        return join_text(f, c);
    sm_slice bytes = past_title(f, c);
    if (!bytes.size)
        return SM_OK;
    f->sink->place = f->bytes_done - bytes.size;
    return f->format->predecode ? f->format->join(f->reader, f->sink, c->worker.lexer)
                                : f->format->feed(f->reader, f->sink, bytes);
}

static sm_status join_last_record(feeder *f, bool is_cut)
{
    if (!sm_slice_ends(sm_buffer_slice(&f->seam), "\n")) {
        sm_buffer_char(&f->seam, '\n');
        SM_TRY(f->seam.status);
        /* The unfinished line goes with its own record alone, wherever the chunks ended. */
        const char *start =
            f->format->is_boundary ? last_boundary(f->format, sm_buffer_slice(&f->seam), f->seam.at) : NULL;
        if (start)
            SM_TRY(join_seam(f, (size_t)(start - f->seam.at)));
        f->sink->unterminated = true;
        f->sink->stream_cut = is_cut;
    }
    f->sink->ends_input = true;
    f->sink->ends_cut_input = is_cut;
    return join_seam(f, f->seam.count);
}

static sm_status feed_all(feeder *f, bool *is_cut)
{
    sm_sink *sink = f->sink;
    sm_error *error = sink->error;
    sm_pipeline pipeline = {f, sink->options->threads, claim_chunk, lex_chunk, join_chunk};
    sm_status status = sm_pipeline_run_in_pool(&pipeline, sink->spare_threads, error);
    sink->error = error;
    SM_TRY(status);
    *is_cut = f->input->is_cut || f->bytes_done != f->next_offset;
    if (f->seam.count)
        SM_TRY(join_last_record(f, *is_cut));
    sink->place = sink->place_is_line ? f->lines_done : f->bytes_done;
    return SM_OK;
}

static void worker_fini(const sm_format *format, worker *w)
{
    free_lexer(format, w);
    sm_shard_fini(&w->shard);
}

sm_status sm_chunks_feed(sm_input *input, size_t title_bytes, const sm_format *format, void *reader,
                         sm_sink *sink, bool *is_cut)
{
    size_t slots = sm_pipeline_slots(sink->options->threads), wanted_bytes = sink->options->chunk_bytes;
    feeder f = {input,
                format,
                sink,
                reader,
                wanted_bytes ? wanted_bytes : CHUNK_BYTES,
                title_bytes,
                .chunks = SM_NEW_ARRAY(chunk, slots)};
    if (!f.chunks)
        return SM_ERR_MEMORY;
    sm_status status = feed_all(&f, is_cut);
    for (size_t slot = 0; slot < slots; slot++) {
        free(f.chunks[slot].bytes);
        worker_fini(format, &f.chunks[slot].worker);
    }
    free(f.chunks);
    worker_fini(format, &f.seam_worker);
    sm_buffer_fini(&f.seam);
    return status;
}
