/* One input from start to end: open it, choose its reader, run that, and settle its runs. */
#include "read/driver.h"

#include <inttypes.h>

#include "filter/where.h"
#include "read/chunks.h"
#include "read/detect.h"
#include "read/part_join.h"
#include "read/run_detail.h"

static const sm_damage_kind trailer = {
    "trailing_data", "something else follows the end of the compressed data; it was not read", false};

typedef struct driver {
    const sm_path *path;
    const sm_input_set *set;
    sm_input input;
    sm_detected detected;
    sm_buffer data_path; /* if the input only describes another file */
    /* What the runs need of the wanted options, and what the filter needs too. */
    sm_read_options wanted, used, of_reader;
    sm_where where;
    sm_sink sink;
    void *reader;
} driver;

static void choose_detail(driver *d)
{
    const sm_read_options *wanted = &d->wanted;
    d->wanted.addresses &= !(d->detected.format->names_addresses && wanted->addresses_only_to_name);
    d->of_reader = d->used = sm_run_detail_widen(wanted, d->detected.format);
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
    sm_source source = {.detail = d->detected.format->detail};
    SM_TRY(sm_profile_string(profile, sm_slice_of(d->sink.name), &source.path));
    SM_TRY(sm_profile_string(profile, sm_slice_of(d->detected.format->name), &source.format));
    SM_TRY(SM_VEC_PUSH(&profile->sources, source));
    d->reader = calloc(1, d->detected.format->reader_size + 1);
    return d->reader ? SM_OK : SM_ERR_MEMORY;
}

static sm_status read_at_random(driver *d, bool *is_cut)
{
    sm_file file;
    sm_status status = sm_file_open(&file, &d->input, d->sink.error);
    status = status ? status : d->detected.format->read_file(d->reader, &d->sink, &file);
    d->sink.place = file.size_bytes;
    *is_cut = d->input.is_cut;
    sm_file_fini(&file);
    return status;
}

static sm_status finish(driver *d, bool is_cut)
{
    const sm_format *format = d->detected.format;
    sm_sink *sink = &d->sink;
    if (is_cut)
        SM_TRY(sm_sink_cut(sink));
    if (d->input.has_trailer)
        SM_TRY(sm_sink_damage(sink, &trailer));
    if (format->expected && !sink->has_samples)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "no samples; expected %s", format->expected);
    uint64_t lines = sink->place;
    if (format->finish)
        SM_TRY(format->finish(d->reader, sink));
    if (sink->place_is_line && sink->bad_lines > lines / 2)
        return sm_fail(sink->error, SM_ERR_FORMAT,
                       "%s: %" PRIu64 " of its %" PRIu64
                       " lines do not fit the format '%s', so it was not read",
                       sink->name, sink->bad_lines, lines, format->name);
    return SM_OK;
}

static sm_status read_file(driver *d)
{
    const sm_format *format = d->detected.format;
    bool is_cut;
    d->sink.name = d->input.name;
    d->sink.place_is_line = sm_format_has_lines(format);
    d->sink.place = d->sink.place_is_line ? 1 : d->detected.title_bytes;
    SM_TRY(start(d));
    if (format->start)
        SM_TRY(format->start(d->reader, &d->sink, d->detected.head));
    if (format->kind == SM_RANDOM_ACCESS) {
        SM_TRY(read_at_random(d, &is_cut));
    } else if (format->kind == SM_PULLED) {
        SM_TRY(format->read_input(d->reader, &d->sink, &d->input));
        is_cut = d->input.is_cut;
    } else {
        SM_TRY(sm_chunks_feed(&d->input, d->detected.title_bytes, format, d->reader, &d->sink, &is_cut));
    }
    return finish(d, is_cut);
}

static sm_status read_folder(driver *d)
{
    const char *wanted = d->sink.options->format, *own;
    SM_TRY(sm_path_bundle_format(d->path->name, &own));
    if (!own)
        return sm_fail(d->sink.error, SM_ERR_IO, "%s is no longer a profile", d->path->name);
    for (const sm_format *const *format = sm_formats; *format; format++) {
        if ((*format)->kind == SM_FOLDER && strcmp(own, (*format)->name) == 0 &&
            (!wanted || strcmp(wanted, own) == 0)) {
            d->detected.format = *format;
            SM_TRY(start(d));
            return (*format)->read_folder(d->reader, &d->sink, d->path->name);
        }
    }
    return sm_fail(d->sink.error, SM_ERR_FORMAT,
                   "%s: this folder is one profile of the format %s, and cannot be read as %s", d->path->name,
                   own, wanted ? wanted : own);
}

static sm_status detect(driver *d, const sm_path *path)
{
    SM_TRY(sm_input_open(&d->input, path, d->sink.error));
    return sm_detect(&d->input, d->sink.options->format, sm_path_was_found(path) ? SM_MAYBE : SM_BARELY,
                     &d->detected, d->sink.error);
}

static bool is_an_input_too(const driver *d, const char *name)
{
    if (sm_path_was_found(d->path))
        return !sm_file_has_gone(name);
    for (size_t i = 0; d->set && i < d->set->paths->list.count; i++) {
        if (strcmp(d->set->paths->list.at[i].name, name) == 0)
            return true;
    }
    return false;
}

static sm_status skip(driver *d, const char *reason)
{
    sm_error text;
    sm_error_set(&text, "%s; it was skipped", reason);
    sm_error_blank(d->sink.error);
    d->detected.format = NULL;
    return sm_sink_itemise(&d->sink, &(sm_damage_kind){"skipped_file", text.message, true});
}

/* Leaves no format if the input is to be skipped. */
static sm_status open_file(driver *d)
{
    const sm_path *path = d->path;
    sm_status status = detect(d, path);
    if (status == SM_ERR_IO && (path->may_vanish || sm_path_was_found(path)) && sm_file_has_gone(path->name))
        return path->may_vanish ? (sm_error_blank(d->sink.error), SM_OK) : skip(d, "it has gone");
    if (status && d->detected.refusal && sm_path_was_found(path))
        return skip(d, d->detected.refusal);
    SM_TRY(status);
    if (d->detected.format->find_data)
        d->detected.format->find_data(path->name, d->detected.head, &d->data_path);
    if (!d->data_path.count)
        return d->data_path.status;
    sm_buffer_char(&d->data_path, '\0');
    SM_TRY(d->data_path.status);
    sm_input_fini(&d->input);
    d->input = (sm_input){0};
    d->detected.format = NULL;
    return is_an_input_too(d, d->data_path.at) ? SM_OK : detect(d, &(sm_path){.name = d->data_path.at});
}

static sm_status read_all(driver *d)
{
    sm_sink *sink = &d->sink;
    SM_TRY(d->path->is_bundle ? read_folder(d) : open_file(d));
    if (!d->detected.format)
        return SM_OK;
    if (!d->path->is_bundle)
        SM_TRY(read_file(d));
    SM_TRY(sm_sink_note_passed_over(sink));
    SM_TRY(sm_sink_finish_events(sink));
    sm_status status = sm_run_detail_settle(sink->profile, d->path, &d->wanted, &d->used, sink->error);
    for (size_t i = 0; i < sink->profile->sources.count; i++)
        sink->profile->sources.at[i].access = d->path->access;
    return status == SM_ERR_LIMIT ? sm_sink_overflow(sink) : status;
}

static sm_status drive(const sm_path *path, sm_input_set *set, const sm_read_options *options,
                       sm_profile *profile, sm_error *error)
{
    driver d = {path, set, .wanted = *options,
                .sink = {profile, options, path->name, error, path->changed_ns,
                         .spare_threads = set ? &set->spare_threads : NULL, .is_scratch = set != NULL}};
    sm_status status = read_all(&d);
    if (d.reader && d.detected.format->reader_fini)
        d.detected.format->reader_fini(d.reader);
    free(d.reader);
    sm_where_fini(&d.where);
    sm_sink_fini(&d.sink);
    sm_input_fini(&d.input);
    sm_buffer_fini(&d.data_path);
    return status;
}

sm_status sm_drive(const sm_path *path, sm_input_set *set, const sm_read_options *options,
                   sm_profile *profile, sm_error *error)
{
    if (!path->part_files)
        return drive(path, set, options, profile, error);
    sm_joined_run joined = {0};
    bool with_events = options->events || options->where || options->wants_mill_events;
    sm_status status = sm_parts_join(path->part_files, with_events, &joined, error);
    sm_path whole = *path;
    whole.bytes = joined.file.at;
    whole.size_bytes = joined.file.count;
    if (!status && joined.file.count)
        status = drive(&whole, set, options, profile, error);
    sm_buffer_fini(&joined.file);
    return status;
}
