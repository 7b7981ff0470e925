/* One input goes through the pipeline in chunks that are cut at arbitrary bytes.
 *
 *     |  head  |  whole lines or records: read in parallel  |  tail  |  head  | ...
 *                                                            \_ the seam: put together and read in the join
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
#include "read/shard.h"

enum {
    /* With its tokens a chunk stays in a 512 KiB second-level cache. Chosen on the trace benchmarks. */
    CHUNK_BYTES = 256 * 1024,
    PAGE_BYTES = 4096,
    MAX_LINE_BYTES = 256 * 1024 * 1024
};

static const sm_damage_kind trailer = {
    "trailing_data", "something else follows the end of the compressed data; it was not read", false};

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

typedef struct driver {
    sm_input input;
    sm_buffer data_path; /* if the input that was named only describes another */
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
    worker seam_worker;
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

static void free_lexer(const sm_format *format, worker *w)
{
    if (w->lexer && format->lexer_fini)
        format->lexer_fini(w->lexer);
    free(w->lexer);
    w->lexer = NULL;
}

static sm_status prepare_worker(const driver *d, worker *w)
{
    bool is_new = false;
    if (d->format->kind == SM_RECORDS)
        SM_TRY(sm_shard_begin(&w->shard, &d->sink, &is_new));
    if (is_new)
        free_lexer(d->format, w);
    if (!w->lexer && d->format->lexer_size && !(w->lexer = calloc(1, d->format->lexer_size)))
        return SM_ERR_MEMORY;
    return SM_OK;
}

static sm_status lex_lines(const driver *d, worker *w, sm_slice lines, bool is_unterminated)
{
    SM_TRY(prepare_worker(d, w));
    if (d->format->lex)
        return d->format->lex(w->lexer, d->sink.options, lines, &w->line_count);
    sm_sink *shard = &w->shard.sink;
    shard->unterminated = is_unterminated;
    shard->stream_cut = is_unterminated && d->sink.stream_cut;
    w->shard.status = d->format->read_records(d->reader, w->lexer, shard, lines);
    w->line_count = shard->place;
    return SM_OK;
}

/* Whether a batch may start at `at`, which follows a newline. `text` holds the lines on both sides. */
static bool is_boundary(const sm_format *format, sm_slice text, const char *at)
{
    sm_slice before = sm_slice_between(text.at, at - 1), rest = sm_slice_between(at, sm_slice_end(text)),
             after;
    if (!format->is_boundary)
        return true;
    sm_slice_cut_last(&(sm_slice){before.at, before.size}, '\n', &before);
    return sm_slice_next(&rest, '\n', &after) && rest.at && format->is_boundary(before, after);
}

/* The last boundary after `floor`, or NULL. `text` starts with a line. */
static const char *last_boundary(const sm_format *format, sm_slice text, const char *floor)
{
    for (const char *at = sm_slice_end(text); (at = memrchr(floor, '\n', (size_t)(at - floor)));) {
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
    const driver *d = context;
    chunk *c = &d->chunks[slot];
    if (d->input.is_plain)
        SM_TRY(sm_input_read_at(&d->input, c->offset, c->bytes, c->size, &c->size, error));
    memset(c->bytes + c->size, 0, SM_SCAN_PAD);
    if (d->format->predecode) {
        SM_TRY(prepare_worker(d, &c->worker));
        return d->format->predecode(c->worker.lexer, past_title(d, c));
    }
    if (sm_format_has_lines(d->format))
        c->lines = find_lines(d->format, (sm_slice){c->bytes, c->size});
    return c->lines.size ? lex_lines(d, &c->worker, c->lines, false) : SM_OK;
}

static sm_status join_lines(driver *d, worker *w)
{
    uint64_t lines_before = d->lines_done;
    d->lines_done += w->line_count;
    d->sink.unterminated_line = d->sink.unterminated ? d->lines_done : 0;
    if (d->format->kind == SM_RECORDS)
        SM_TRY(sm_shard_merge(&w->shard, &d->sink, lines_before, d->format->route, d->reader));
    d->sink.place = lines_before + 1;
    return d->format->join ? d->format->join(d->reader, &d->sink, w->lexer) : SM_OK;
}

static sm_status extend_seam(driver *d, sm_slice text)
{
    d->sink.place = d->lines_done + 1;
    if (d->seam.count + text.size > MAX_LINE_BYTES)
        return sm_sink_fail(&d->sink, SM_ERR_LIMIT, "the %s is longer than %d MiB",
                            d->format->is_boundary ? "record" : "line", MAX_LINE_BYTES >> 20);
    sm_buffer_add(&d->seam, text);
    return d->seam.status;
}

/* Takes the first `size` bytes off the seam. */
static sm_status join_seam(driver *d, size_t size)
{
    size_t left = d->seam.count - size;
    sm_buffer_repeat(&d->seam, '\0', SM_SCAN_PAD);
    SM_TRY(d->seam.status);
    SM_TRY(lex_lines(d, &d->seam_worker, (sm_slice){d->seam.at, size}, d->sink.unterminated));
    SM_TRY(join_lines(d, &d->seam_worker));
    memmove(d->seam.at, d->seam.at + size, left);
    d->seam.count = left;
    return SM_OK;
}

/* For a chunk in which no boundary could be seen. With the seam before it, one may be. */
static sm_status join_long_lines(driver *d, sm_slice bytes)
{
    SM_TRY(extend_seam(d, bytes));
    if (!memchr(bytes.at, '\n', bytes.size))
        return SM_OK;
    sm_slice seam = sm_buffer_slice(&d->seam);
    const char *floor = memrchr(seam.at, '\n', seam.size - bytes.size),
               *end = last_boundary(d->format, seam, floor ? floor : seam.at);
    return end ? join_seam(d, (size_t)(end - seam.at)) : SM_OK;
}

static sm_status join_text(driver *d, chunk *c)
{
    if (!c->lines.at)
        return join_long_lines(d, (sm_slice){c->bytes, c->size});
    SM_TRY(extend_seam(d, sm_slice_between(c->bytes, c->lines.at)));
    SM_TRY(join_seam(d, d->seam.count));
    if (c->lines.size)
        SM_TRY(join_lines(d, &c->worker));
    return extend_seam(d, sm_slice_between(sm_slice_end(c->lines), c->bytes + c->size));
}

static sm_status join_chunk(void *context, size_t slot, sm_error *error)
{
    driver *d = context;
    chunk *c = &d->chunks[slot];
    const sm_read_options *options = d->sink.options;
    /* After a short read, later chunks would be of whatever has been written since. */
    d->shrank |= c->offset != d->bytes_done;
    if (d->shrank || !c->size)
        return SM_OK;
    d->bytes_done += c->size;
    if (options->progress)
        options->progress(options->progress_context, c->progress_bytes, d->input.file_bytes);
    d->sink.error = error;
    if (sm_format_has_lines(d->format))
        return join_text(d, c);
    sm_slice bytes = past_title(d, c);
    if (!bytes.size)
        return SM_OK;
    d->sink.place = d->bytes_done - bytes.size;
    return d->format->predecode ? d->format->join(d->reader, &d->sink, c->worker.lexer)
                                : d->format->feed(d->reader, &d->sink, bytes);
}

static sm_status join_last_record(driver *d, bool is_cut)
{
    if (!sm_slice_ends(sm_buffer_slice(&d->seam), "\n")) {
        sm_buffer_char(&d->seam, '\n');
        SM_TRY(d->seam.status);
        /* The unfinished line goes with its own record alone, wherever the chunks ended. */
        const char *start =
            d->format->is_boundary ? last_boundary(d->format, sm_buffer_slice(&d->seam), d->seam.at) : NULL;
        if (start)
            SM_TRY(join_seam(d, (size_t)(start - d->seam.at)));
        d->sink.unterminated = true;
        d->sink.stream_cut = is_cut;
    }
    return join_seam(d, d->seam.count);
}

static sm_status finish(driver *d)
{
    bool is_cut = d->input.is_cut || d->bytes_done != d->next_offset;
    if (d->seam.count)
        SM_TRY(join_last_record(d, is_cut));
    d->sink.place = d->sink.place_is_line ? d->lines_done : d->bytes_done;
    if (is_cut)
        SM_TRY(sm_sink_cut(&d->sink));
    if (d->input.has_trailer)
        SM_TRY(sm_sink_damage(&d->sink, &trailer));
    if (d->format->expected && !d->sink.has_samples)
        return sm_sink_fail(&d->sink, SM_ERR_FORMAT, "no samples; expected %s", d->format->expected);
    return d->format->finish ? d->format->finish(d->reader, &d->sink) : SM_OK;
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
    d->reader = calloc(1, d->format->reader_size + 1);
    return d->reader ? SM_OK : SM_ERR_MEMORY;
}

static sm_status read_chunks(driver *d, sm_error *error)
{
    const sm_read_options *options = d->sink.options;
    d->chunk_bytes = options->chunk_bytes ? options->chunk_bytes : CHUNK_BYTES;
    if (!(d->chunks = SM_NEW_ARRAY(chunk, sm_pipeline_slots(options->threads))))
        return SM_ERR_MEMORY;
    sm_status status =
        sm_pipeline_run(&(sm_pipeline){d, options->threads, claim_chunk, lex_chunk, join_chunk}, error);
    d->sink.error = error;
    return status;
}

static sm_status read_at_random(driver *d, sm_error *error)
{
    sm_file file;
    sm_status status = sm_file_open(&file, &d->input, error);
    d->next_offset = d->bytes_done = file.size_bytes;
    status = status ? status : d->format->read_file(d->reader, &d->sink, &file);
    sm_file_fini(&file);
    return status;
}

static sm_status detect(driver *d, const sm_path *path, sm_slice *head, sm_error *error)
{
    SM_TRY(sm_input_open(&d->input, path, error));
    return sm_detect(&d->input, d->sink.options->format, &d->format, head, &d->title_bytes, error);
}

static sm_status open_data(driver *d, const sm_path *path, sm_slice *head, sm_error *error)
{
    SM_TRY(detect(d, path, head, error));
    if (d->format->find_data)
        d->format->find_data(path->name, *head, &d->data_path);
    if (!d->data_path.count)
        return d->data_path.status;
    sm_input_fini(&d->input);
    sm_buffer_char(&d->data_path, '\0');
    SM_TRY(d->data_path.status);
    return detect(d, &(sm_path){.name = d->data_path.at}, head, error);
}

static sm_status drive_file(driver *d, const sm_path *path, sm_error *error)
{
    sm_slice head;
    SM_TRY(open_data(d, path, &head, error));
    d->sink.name = d->input.name;
    d->sink.place_is_line = sm_format_has_lines(d->format);
    d->sink.place = d->sink.place_is_line ? 1 : d->title_bytes;
    SM_TRY(start(d));
    if (d->format->start)
        SM_TRY(d->format->start(d->reader, &d->sink, head));
    SM_TRY(d->format->kind == SM_RANDOM_ACCESS ? read_at_random(d, error) : read_chunks(d, error));
    return finish(d);
}

static sm_status drive_bundle(driver *d, const char *path, sm_error *error)
{
    const char *wanted = d->sink.options->format;
    for (const sm_format *const *format = sm_formats; *format; format++) {
        if ((*format)->kind == SM_FOLDER && (!wanted || strcmp(wanted, (*format)->name) == 0)) {
            d->format = *format;
            SM_TRY(start(d));
            return d->format->read_folder(d->reader, &d->sink, path);
        }
    }
    return sm_fail(error, SM_ERR_FORMAT, "%s: a gprofng experiment (it has a log.xml) cannot be read as %s",
                   path, wanted);
}

static void worker_fini(const sm_format *format, worker *w)
{
    free_lexer(format, w);
    sm_shard_fini(&w->shard);
}

static sm_status drive(const sm_path *path, const sm_read_options *options, sm_profile *profile,
                       sm_error *error)
{
    driver d = {.sink = {.profile = profile, .options = options, .name = path->name, .error = error}};
    sm_status status = path->is_bundle ? drive_bundle(&d, path->name, error) : drive_file(&d, path, error);
    status = status ? status : sm_sink_note_passed_over(&d.sink);
    status = status ? status : sm_sink_finish_events(&d.sink);
    if (!status && (status = sm_run_detail_settle(profile, path, options, &d.used, error)) == SM_ERR_LIMIT)
        status = sm_sink_overflow(&d.sink);
    for (size_t i = 0; i < profile->sources.count; i++)
        profile->sources.at[i].access = path->access;

    for (size_t slot = 0; d.chunks && slot < sm_pipeline_slots(options->threads); slot++) {
        free(d.chunks[slot].bytes);
        worker_fini(d.format, &d.chunks[slot].worker);
    }
    free(d.chunks);
    worker_fini(d.format, &d.seam_worker);
    if (d.reader && d.format->reader_fini)
        d.format->reader_fini(d.reader);
    free(d.reader);
    sm_where_fini(&d.where);
    sm_sink_fini(&d.sink);
    sm_buffer_fini(&d.data_path);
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
