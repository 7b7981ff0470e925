/* One input goes through the pipeline in chunks that are cut at arbitrary bytes.
 *
 *     |  head  |  whole lines: lexed in parallel  |  tail  |  head  | ...
 *                                                  \_ the seam: a line put together and lexed in the join
 *
 * A plain file's chunks are read in parallel too. Anything else is read, and unpacked, in the claim, by
 * one thread while the others lex. */
#include "read/driver.h"

#include "base/pipeline.h"
#include "base/scan.h"
#include "filter/where.h"
#include "read/detect.h"
#include "read/part_join.h"
#include "read/run_detail.h"
#include "read/sink_events.h"

enum {
    /* With its tokens a chunk stays in a 512 KiB second-level cache. Chosen on the trace benchmarks. */
    CHUNK_BYTES = 256 * 1024,
    PAGE_BYTES = 4096,
    MAX_LINE_BYTES = 256 * 1024 * 1024
};

static const sm_damage_kind trailer = {
    "trailing_data", "something else follows the end of the compressed data; it was not read", false};

typedef struct chunk {
    char *bytes;
    size_t size;
    uint64_t offset;
    uint64_t progress_bytes;
    sm_slice lines; /* after the first newline, up to and with the last; `at` is NULL if there is none */
    size_t line_count;
    void *lexer;
} chunk;

typedef struct driver {
    sm_input input;
    const sm_format *format;
    sm_read_options used,
        of_reader; /* what the runs need of the wanted options, and what the filter needs too */
    sm_where where;
    sm_sink sink;
    void *reader;
    size_t chunk_bytes;
    size_t title_bytes; /* before the data of a stream format */
    chunk *chunks;
    uint64_t next_offset; /* belongs to the claim */

    /* These belong to the join. */
    sm_buffer seam;
    void *seam_lexer;
    uint64_t lines_done;
    uint64_t bytes_done;
    bool shrank;
} driver;

static sm_status claim_chunk(void *context, size_t slot, bool *last, sm_error *error)
{
    driver *d = context;
    chunk *c = &d->chunks[slot];
    /* The kernel copies several times faster to a buffer that is aligned like its own pages. */
    if (!c->bytes && posix_memalign((void **)&c->bytes, PAGE_BYTES, d->chunk_bytes + SM_SCAN_PAD))
        return SM_ERR_MEMORY;
    if (d->format->lexer_size && !c->lexer && !(c->lexer = calloc(1, d->format->lexer_size)))
        return SM_ERR_MEMORY;
    c->offset = d->next_offset;
    if (d->input.is_plain) {
        uint64_t left = d->input.file_bytes - c->offset;
        *last = left <= d->chunk_bytes;
        c->size = *last ? left : d->chunk_bytes;
        c->progress_bytes = c->offset + c->size;
    } else {
        SM_TRY(sm_input_read(&d->input, c->bytes, d->chunk_bytes, &c->size, error));
        *last = c->size < d->chunk_bytes;
        c->progress_bytes = d->input.bytes_read;
    }
    d->next_offset += c->size;
    return SM_OK;
}

/* What a stream format gets of a chunk. */
static sm_slice past_title(const driver *d, const chunk *c)
{
    size_t skipped = c->offset < d->title_bytes ? d->title_bytes - c->offset : 0;
    return sm_slice_from((sm_slice){c->bytes, c->size}, skipped < c->size ? skipped : c->size);
}

static sm_status lex_chunk(void *context, size_t slot, sm_error *error)
{
    const driver *d = context;
    chunk *c = &d->chunks[slot];
    if (d->input.is_plain)
        SM_TRY(sm_input_read_at(&d->input, c->offset, c->bytes, c->size, &c->size, error));
    memset(c->bytes + c->size, 0, SM_SCAN_PAD);
    if (d->format->predecode)
        return d->format->predecode(c->lexer, past_title(d, c));
    const char *first = d->format->lex ? memchr(c->bytes, '\n', c->size) : NULL;
    c->lines =
        first ? sm_slice_between(first + 1, (char *)memrchr(c->bytes, '\n', c->size) + 1) : (sm_slice){0};
    return c->lines.size ? d->format->lex(c->lexer, d->sink.options, c->lines, &c->line_count) : SM_OK;
}

static sm_status join_lines(driver *d, void *lexer, size_t line_count)
{
    d->sink.place = d->lines_done + 1;
    d->lines_done += line_count;
    return d->format->join(d->reader, &d->sink, lexer);
}

static sm_status extend_seam(driver *d, sm_slice text)
{
    d->sink.place = d->lines_done + 1;
    if (d->seam.count + text.size > MAX_LINE_BYTES)
        return sm_sink_fail(&d->sink, SM_ERR_LIMIT, "the line is longer than %d MiB", MAX_LINE_BYTES >> 20);
    sm_buffer_add(&d->seam, text);
    return d->seam.status;
}

static sm_status join_seam(driver *d)
{
    size_t size = d->seam.count, line_count;
    sm_buffer_repeat(&d->seam, '\0', SM_SCAN_PAD);
    SM_TRY(d->seam.status);
    d->seam.count = 0;
    SM_TRY(d->format->lex(d->seam_lexer, d->sink.options, (sm_slice){d->seam.at, size}, &line_count));
    return join_lines(d, d->seam_lexer, line_count);
}

static sm_status join_text(driver *d, const chunk *c)
{
    const char *tail = c->bytes;
    if (c->lines.at) {
        SM_TRY(extend_seam(d, sm_slice_between(c->bytes, c->lines.at)));
        SM_TRY(join_seam(d));
        if (c->lines.size)
            SM_TRY(join_lines(d, c->lexer, c->line_count));
        tail = sm_slice_end(c->lines);
    }
    return extend_seam(d, sm_slice_between(tail, c->bytes + c->size));
}

static sm_status join_chunk(void *context, size_t slot, sm_error *error)
{
    driver *d = context;
    const chunk *c = &d->chunks[slot];
    const sm_read_options *options = d->sink.options;
    /* After a short read, later chunks would be of whatever has been written since. */
    d->shrank |= c->offset != d->bytes_done;
    if (d->shrank || !c->size)
        return SM_OK;
    d->bytes_done += c->size;
    if (options->progress)
        options->progress(options->progress_context, c->progress_bytes, d->input.file_bytes);
    d->sink.error = error;
    if (d->format->lex)
        return join_text(d, c);
    sm_slice bytes = past_title(d, c);
    if (!bytes.size)
        return SM_OK;
    d->sink.place = d->bytes_done - bytes.size;
    return d->format->predecode ? d->format->join(d->reader, &d->sink, c->lexer)
                                : d->format->feed(d->reader, &d->sink, bytes);
}

static sm_status finish(driver *d)
{
    bool is_cut = d->input.is_cut || d->bytes_done != d->next_offset;
    if (d->seam.count) {
        d->sink.unterminated = true;
        d->sink.stream_cut = is_cut;
        sm_buffer_char(&d->seam, '\n');
        SM_TRY(join_seam(d));
    }
    d->sink.place = d->format->lex ? d->lines_done : d->bytes_done;
    if (is_cut)
        SM_TRY(sm_sink_cut(&d->sink));
    if (d->input.has_trailer)
        SM_TRY(sm_sink_damage(&d->sink, &trailer));
    return d->format->finish(d->reader, &d->sink);
}

static void choose_detail(driver *d)
{
    const sm_read_options *wanted = d->sink.options;
    d->of_reader = d->used = sm_run_detail_widen(wanted, d->format);
    d->sink.options = &d->of_reader;
    if (!d->used.where)
        return;
    d->where = (sm_where){wanted->where, wanted->labels, d->used.runs, wanted->events == SM_EVENTS_KEEP,
                          .threads = wanted->threads};
    d->sink.where = &d->where;
    d->used.labels = wanted->labels;
    d->of_reader.labels = d->of_reader.runs = true;
    d->of_reader.events = d->where.keeps_events ? SM_EVENTS_KEEP : SM_EVENTS_FILTER;
}

static sm_status start(driver *d)
{
    choose_detail(d);
    sm_profile *profile = d->sink.profile;
    sm_source source = {.detail = d->format->detail};
    SM_TRY(sm_profile_string(profile, sm_slice_of(d->sink.name), &source.path));
    SM_TRY(sm_profile_string(profile, sm_slice_of(d->format->name), &source.format));
    SM_TRY(SM_VEC_PUSH(&profile->sources, source));
    d->reader = calloc(1, d->format->reader_size);
    return d->reader ? SM_OK : SM_ERR_MEMORY;
}

static sm_status drive_file(driver *d, const sm_path *path, sm_error *error)
{
    const sm_read_options *options = d->sink.options;
    sm_slice head;
    SM_TRY(sm_input_open(&d->input, path, error));
    SM_TRY(sm_detect(&d->input, options->format, &d->format, &head, &d->title_bytes, error));
    d->sink.name = d->input.name;
    d->sink.place_is_line = d->format->lex != NULL;
    d->sink.place = d->format->lex ? 1 : d->title_bytes;
    SM_TRY(start(d));
    if (d->format->start)
        SM_TRY(d->format->start(d->reader, &d->sink, head));

    d->chunk_bytes = options->chunk_bytes ? options->chunk_bytes : CHUNK_BYTES;
    d->chunks = SM_NEW_ARRAY(chunk, sm_pipeline_slots(options->threads));
    if (!d->chunks || (d->format->lex && !(d->seam_lexer = calloc(1, d->format->lexer_size))))
        return SM_ERR_MEMORY;
    SM_TRY(sm_pipeline_run(&(sm_pipeline){d, options->threads, claim_chunk, lex_chunk, join_chunk}, error));
    d->sink.error = error;
    return finish(d);
}

static sm_status drive_bundle(driver *d, const char *path, sm_error *error)
{
    const char *wanted = d->sink.options->format;
    for (const sm_format *const *format = sm_formats; *format; format++) {
        if ((*format)->read_bundle && (!wanted || strcmp(wanted, (*format)->name) == 0)) {
            d->format = *format;
            SM_TRY(start(d));
            return d->format->read_bundle(d->reader, &d->sink, path);
        }
    }
    return sm_fail(error, SM_ERR_FORMAT, "%s: a gprofng experiment (it has a log.xml) cannot be read %s%s",
                   path, wanted ? "as " : "by this version", wanted ? wanted : "");
}

static void free_lexer(const sm_format *format, void *lexer)
{
    if (lexer)
        format->lexer_fini(lexer);
    free(lexer);
}

static sm_status drive(const sm_path *path, const sm_read_options *options, sm_profile *profile,
                       sm_error *error)
{
    driver d = {.sink = {.profile = profile, .options = options, .name = path->name, .error = error}};
    sm_status status = path->is_bundle ? drive_bundle(&d, path->name, error) : drive_file(&d, path, error);
    status = status ? status : sm_sink_finish_events(&d.sink);
    if (!status && (status = sm_run_detail_settle(profile, path, options, &d.used, error)) == SM_ERR_LIMIT)
        status = sm_sink_overflow(&d.sink);
    for (size_t i = 0; i < profile->sources.count; i++)
        profile->sources.at[i].access = path->access;

    for (size_t slot = 0; d.chunks && slot < sm_pipeline_slots(options->threads); slot++) {
        free(d.chunks[slot].bytes);
        free_lexer(d.format, d.chunks[slot].lexer);
    }
    free(d.chunks);
    free_lexer(d.format, d.seam_lexer);
    if (d.reader)
        d.format->reader_fini(d.reader);
    free(d.reader);
    sm_where_fini(&d.where);
    SM_DICT_FINI(&d.sink.threads);
    sm_buffer_fini(&d.seam);
    sm_input_fini(&d.input);
    return status;
}

static sm_status drive_parts(const sm_path *path, const sm_read_options *options, sm_profile *profile,
                             sm_error *error)
{
    sm_joined_run joined = {0};
    sm_status status = sm_parts_join(path->part_files, options->events || options->where, &joined, error);
    sm_path whole = *path;
    whole.bytes = joined.file.at;
    whole.size_bytes = joined.file.count;
    if (!status && joined.file.count)
        status = drive(&whole, options, profile, error);
    sm_buffer_fini(&joined.file);
    return status;
}

sm_status sm_drive(const sm_path *path, const sm_read_options *options, sm_profile *profile, sm_error *error)
{
    if (path->part_files)
        return drive_parts(path, options, profile, error);
    sm_status status = drive(path, options, profile, error);
    if (status != SM_ERR_IO || !path->may_vanish || !sm_file_has_gone(path->name))
        return status;
    sm_error_blank(error);
    sm_profile_clear(profile);
    return SM_OK;
}
