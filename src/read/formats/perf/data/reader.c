/* perf.data: a file, the stream of `perf record -o -`, or the folder of `perf record --threads`. batch.h
 * shows the steps, and docs/formats/perf-data.md what comes of them. */
#include <errno.h>
#include <unistd.h>

#include "base/dates.h"
#include "io/private_folder.h"
#include "read/common/batches.h"
#include "read/format.h"
#include "read/formats/perf/data/caveats.h"
#include "read/formats/perf/data/events.h"
#include "read/formats/perf/data/replay.h"
#include "read/formats/perf/data/stacks.h"

/* A batch is twice this, and stays in a core's cache. A folder's files each hold a few blocks. */
enum { READ_BYTES = 256 << 10, PART_READ_BYTES = 64 << 10, SITES_AHEAD = 32 };

typedef struct reader {
    sm_sink *sink;
    sm_perf_header header;
    sm_perf_modules modules;
    SM_VEC(sm_perf_source) sources;
    SM_VEC(sm_input) files; /* of a folder */
    sm_arena paths;
    FILE *copy; /* of a file that came through a pipe or compressed */
    sm_input copied;
    uint64_t total_bytes;
    bool may_be_live;

    sm_perf_replay replay; /* belongs to the claim */
    sm_perf_walking walking;

    /* These belong to the join. */
    sm_perf_names names;
    sm_perf_metrics metrics;
    sm_perf_waits waits;
    SM_VEC(sm_string_id) event_names; /* by number */
    uint64_t walks[SM_PERF_WALKS];
    FILE *held; /* the batches that wait to be named */
} reader;

static sm_evidence detect(sm_slice head)
{
    return sm_slice_starts(head, "PERFILE2") ? SM_YES : SM_NO;
}

static sm_status begin_metrics(reader *r)
{
    const sm_perf_header *header = &r->header;
    const sm_read_options *options = r->sink->options;
    SM_TRY(SM_VEC_COVER(&r->event_names, header->attrs.count));
    r->metrics.has_periods = true;
    r->metrics.has_wall = header->has_waits;
    r->metrics.needs_cpu = options->is_own_recording || !header->running || !header->running->is_clock;
    for (size_t i = 0; i < header->attrs.count; i++) {
        sm_slice name = sm_buffer_slice(&header->attrs.at[i]->name);
        SM_TRY(sm_profile_string(r->sink->profile, name, &r->event_names.at[i]));
        r->metrics.has_exact_name |= options->perf.event && sm_slice_is(name, options->perf.event);
    }
    return options->is_own_recording && header->running
               ? sm_perf_metrics_begin_with(&r->metrics, r->sink, r->event_names.at[header->running->number])
               : SM_OK;
}

static sm_status report_batch(reader *r, const sm_perf_batch *batch)
{
    if (batch->entries.count && !r->event_names.count)
        SM_TRY(begin_metrics(r));
    size_t first_site = 0, fetched = 0;
    for (size_t i = 0; i < batch->entries.count; i++) {
        const sm_perf_entry *entry = &batch->entries.at[i];
        sm_event event = {0};
        int64_t running_ns = SM_NULL;
        for (; fetched < batch->sites.count && fetched < first_site + entry->site_count + SITES_AHEAD;
             fetched++)
            __builtin_prefetch(batch->sites.at[fetched]);
        if (entry->kind == SM_PERF_SAMPLE)
            SM_TRY(sm_perf_names_of_sample(&r->names, entry, batch->sites.at + first_site, &event));
        if (r->header.has_waits)
            SM_TRY(sm_perf_waits_take(&r->waits, entry, event.stack, &running_ns));
        if (entry->kind != SM_PERF_SAMPLE)
            continue;
        first_site += entry->site_count;
        r->walks[entry->walk]++;
        event.ts = entry->leader->in_sample.time ? event.ts : SM_NULL;
        SM_TRY(sm_perf_metrics_sample(&r->metrics, r->sink, event, r->event_names.at[entry->attr->number],
                                      entry->cpu == SM_PERF_NO_ID ? SM_NULL : entry->cpu, entry->period,
                                      running_ns));
    }
    return SM_OK;
}

static sm_status fail_temporary(const reader *r)
{
    return sm_fail(r->sink->error, SM_ERR_IO, "%s: cannot keep it in a temporary file: %s", r->sink->name,
                   strerror(errno));
}

/* A JIT compiler may write its names only when it ends, so from its first frame on, a pipe's samples wait for
 * that. Those of our own recording all do: naming can stall for seconds, and perf would then lose records.
 * What the entries point to lasts, but for their records and maps. */
static sm_status hold_batch(reader *r, const sm_perf_batch *batch)
{
    if (!r->held)
        SM_TRY(sm_private_file_open(&r->held, r->sink->error));
    const size_t counts[] = {batch->entries.count, batch->sites.count};
    fwrite(counts, sizeof counts, 1, r->held);
    if (counts[0])
        fwrite(batch->entries.at, sizeof(sm_perf_entry), counts[0], r->held);
    if (counts[1])
        fwrite(batch->sites.at, sizeof(sm_perf_site *), counts[1], r->held);
    return ferror(r->held) ? fail_temporary(r) : SM_OK;
}

static sm_status report_held(reader *r, sm_perf_batch *batch)
{
    if (fseek(r->held, 0, SEEK_SET) != 0)
        return fail_temporary(r);
    for (size_t counts[2]; fread(counts, sizeof counts, 1, r->held) == 1;) {
        SM_TRY(SM_VEC_RESERVE(&batch->entries, counts[0] + 1));
        SM_TRY(SM_VEC_RESERVE(&batch->sites, counts[1] + 1));
        batch->entries.count = fread(batch->entries.at, sizeof(sm_perf_entry), counts[0], r->held);
        batch->sites.count = fread(batch->sites.at, sizeof(sm_perf_site *), counts[1], r->held);
        if (batch->entries.count != counts[0] || batch->sites.count != counts[1])
            return fail_temporary(r);
        SM_TRY(report_batch(r, batch));
    }
    return ferror(r->held) ? fail_temporary(r) : SM_OK;
}

static sm_status claim(void *context, void *batch, bool *is_last, sm_error *error)
{
    return sm_perf_replay_fill(&((reader *)context)->replay, batch, is_last, error);
}

static sm_status find_stacks(void *context, void *batch, sm_error *error)
{
    (void)error;
    return sm_perf_find_stacks(&((reader *)context)->walking, batch);
}

static sm_status join(void *context, void *state)
{
    reader *r = context;
    const sm_perf_batch *batch = state;
    const sm_read_options *options = r->sink->options;
    r->sink->place = batch->done_bytes;
    if (options->progress)
        options->progress(options->progress_context, batch->done_bytes, r->total_bytes);
    bool must_hold = r->held || options->is_own_recording || (r->may_be_live && batch->has_jit_code);
    return must_hold ? hold_batch(r, batch) : report_batch(r, batch);
}

static void batch_fini(void *batch)
{
    sm_perf_batch_fini(batch);
}

static sm_status describe(reader *r)
{
    sm_sink *sink = r->sink;
    const sm_perf_header *header = &r->header;
    sm_error producer;
    sm_error_set(&producer, "perf%s%.*s", header->version.count ? " " : "",
                 SM_SLICE_ARGS(sm_buffer_slice(&header->version)));
    SM_TRY(sm_profile_string(sink->profile, sm_slice_of(producer.message), &sm_sink_source(sink)->producer));
    if (header->command.count && !sink->options->is_own_recording)
        SM_TRY(sm_sink_property(sink, "command", sm_buffer_slice(&header->command)));
    if (header->clock_start_ns && r->metrics.has_start)
        SM_TRY(sm_sink_run_start(
            sink, (int64_t)((uint64_t)header->clock_start_ns + (uint64_t)r->metrics.start_ns)));
    return header->has_waits
               ? SM_OK
               : sm_sink_hint(
                     sink, "for wall time, record with `--switch-events -e context-switches/period=1/` too");
}

static sm_status conclude(reader *r)
{
    sm_sink *sink = r->sink;
    bool ends_now = sink->options->is_own_recording && r->header.has_monotonic_clock;
    int64_t end_ns = ends_now ? sm_clock_ns(CLOCK_MONOTONIC) : 0;
    sm_perf_batch batch = {0};
    sm_status status = r->held ? report_held(r, &batch) : SM_OK;
    sm_perf_batch_fini(&batch);
    SM_TRY(status);
    SM_TRY(sm_perf_waits_finish(&r->waits, end_ns));
    SM_TRY(sm_perf_tell_damage(sink, &r->replay.order));
    if (!sink->has_samples && r->header.has_parts && !r->files.count)
        return sm_fail(sink->error, SM_ERR_FORMAT,
                       "%s: its samples are in the files beside it; give its folder", sink->name);
    if (!sink->has_samples && !sm_profile_is_damaged(sink->profile) && !sink->options->is_own_recording)
        return sm_fail(sink->error, SM_ERR_FORMAT,
                       "%s: perf recorded no samples; let the program run longer, or raise -F", sink->name);
    SM_TRY(sm_perf_metrics_finish(&r->metrics, sink));
    SM_TRY(sm_perf_tell_symbols(&r->names));
    SM_TRY(sm_perf_tell_stacks(sink, r->walks));
    SM_TRY(sm_perf_tell_waits(&r->waits));
    return describe(r);
}

static sm_status read_sources(reader *r, const char *kernel_list)
{
    sm_sink *sink = r->sink;
    const sm_read_options *options = sink->options;
    size_t read_bytes = r->sources.count > 1 ? PART_READ_BYTES : READ_BYTES;
    r->modules = (sm_perf_modules){options->symbols, .has_monotonic_clock = &r->header.has_monotonic_clock};
    r->replay = (sm_perf_replay){{.read_bytes = options->chunk_bytes && options->chunk_bytes < read_bytes
                                                    ? options->chunk_bytes
                                                    : read_bytes},
                                 {&r->header, r->sources.at, .source_count = r->sources.count},
                                 {&r->modules, &r->header, sink->changed_ns, .kernel_list = kernel_list},
                                 .starts_at_exec = options->starts_at_exec};
    r->walking =
        (sm_perf_walking){&r->header, .keeps_addresses = options->addresses || options->perf.addresses};
    r->names.sink = sink;
    r->waits = (sm_perf_waits){&r->header, &r->names, .metrics = &r->metrics};
    SM_TRY(sm_perf_modules_intern(&r->modules, SM_PERF_NOWHERE, SM_SLICE(""), (sm_mapped_file){0},
                                  &r->walking.nowhere));
    SM_TRY(sm_batches_run(
        &(sm_batches){r, sizeof(sm_perf_batch), claim, find_stacks, .join = join, batch_fini}, sink));
    return conclude(r);
}

static sm_status add_source(reader *r, sm_input *input, uint64_t start, uint64_t end)
{
    r->total_bytes += input->file_bytes;
    sm_perf_source source = {
        {&r->replay.blocks, input, start, .end_offset = input->is_plain ? end : UINT64_MAX},
        .is_of_one_cpu = r->sources.count > 0};
    return SM_VEC_PUSH(&r->sources, source);
}

/* A file tells which binaries are the right ones only at its end, so it must be read out of order. */
static sm_status copy_to_disk(reader *r, sm_input *input)
{
    SM_TRY(sm_private_file_open(&r->copy, r->sink->error));
    r->copied = (sm_input){input->name, .file = fileno(r->copy), .is_plain = true};
    sm_buffer bytes = {0};
    sm_status status = sm_buffer_room(&bytes, READ_BYTES) ? SM_OK : SM_ERR_MEMORY;
    for (size_t got = READ_BYTES; !status && got == READ_BYTES; r->copied.file_bytes += got) {
        status = sm_input_read(input, bytes.at, READ_BYTES, &got, r->sink->error);
        if (!status && (fwrite(bytes.at, 1, got, r->copy) != got || fflush(r->copy) != 0))
            status = fail_temporary(r);
    }
    sm_buffer_fini(&bytes);
    return status;
}

static sm_status add_first_source(reader *r, sm_input *input)
{
    sm_error *error = r->sink->error;
    sm_slice head;
    SM_TRY(sm_input_peek(input, SM_PERF_PIPE_HEADER_BYTES, &head, error));
    if (!detect(head))
        return sm_sink_fail(r->sink, SM_ERR_FORMAT,
                            "expected PERFILE2, which starts what `perf record` writes");
    if (head.size == SM_PERF_PIPE_HEADER_BYTES && sm_scan_word(head.at + 8) == SM_PERF_PIPE_HEADER_BYTES) {
        char header[SM_PERF_PIPE_HEADER_BYTES];
        r->may_be_live = !input->file_bytes;
        SM_TRY(sm_input_read(input, header, sizeof header, &(size_t){0}, error));
        return add_source(r, input, sizeof header, input->file_bytes);
    }
    if (!input->is_plain) {
        SM_TRY(copy_to_disk(r, input));
        input = &r->copied;
    }
    SM_TRY(sm_perf_header_read(&r->header, input, error));
    SM_TRY(sm_perf_events_settle(&r->header));
    return add_source(r, input, r->header.data_start, r->header.data_end);
}

static sm_status read_input(void *state, sm_sink *sink, sm_input *input)
{
    reader *r = state;
    r->sink = sink;
    SM_TRY(add_first_source(r, input));
    return read_sources(r, NULL);
}

/* `*path` is NULL if the folder has no such file. */
static sm_status find_file(reader *r, const char *folder, const char *name, const char **path)
{
    sm_buffer *text = &r->sink->text;
    text->count = 0;
    sm_buffer_printf(text, "%s/%s", folder, name);
    sm_slice kept;
    SM_TRY(sm_arena_keep(&r->paths, text, &kept));
    *path = sm_file_is_regular(kept.at) ? kept.at : NULL;
    return SM_OK;
}

static sm_status read_folder(void *state, sm_sink *sink, const char *folder)
{
    reader *r = state;
    r->sink = sink;
    const char *path;
    for (sm_error name = {"data"};; sm_error_set(&name, "data.%zu", r->files.count - 1)) {
        SM_TRY(find_file(r, folder, name.message, &path));
        if (!path)
            break;
        SM_TRY(SM_VEC_COVER(&r->files, r->files.count + 1));
        SM_TRY(sm_input_open(&r->files.at[r->files.count - 1], &(sm_path){.name = path}, sink->error));
    }
    struct stat status;
    if (!r->files.count || fstat(r->files.at[0].file, &status) != 0)
        return sm_fail(sink->error, SM_ERR_IO, "%s lacks its file `data`", folder);
    sink->changed_ns = sm_timespec_ns(status.st_mtim);
    SM_TRY(add_first_source(r, &r->files.at[0]));
    for (size_t i = 1; i < r->files.count; i++)
        SM_TRY(add_source(r, &r->files.at[i], 0, r->files.at[i].file_bytes));
    SM_TRY(find_file(r, folder, "kcore_dir/kallsyms", &path));
    return read_sources(r, path);
}

static void reader_fini(void *state)
{
    reader *r = state;
    sm_perf_waits_fini(&r->waits);
    sm_perf_metrics_fini(&r->metrics);
    sm_perf_names_fini(&r->names);
    sm_perf_replay_fini(&r->replay);
    sm_perf_modules_fini(&r->modules);
    sm_perf_header_fini(&r->header);
    for (size_t i = 0; i < r->sources.count; i++)
        sm_perf_records_fini(&r->sources.at[i].records);
    for (size_t i = 0; i < r->files.count; i++)
        sm_input_fini(&r->files.at[i]);
    if (r->copy)
        fclose(r->copy);
    if (r->held)
        fclose(r->held);
    SM_VEC_FINI(&r->sources);
    SM_VEC_FINI(&r->files);
    SM_VEC_FINI(&r->event_names);
    sm_arena_fini(&r->paths);
}

#define EITHER_FORM                                                                       \
    .name = "perf-data",                                                                  \
    .detail = SM_DETAIL_LINES | SM_DETAIL_ADDRESSES | SM_DETAIL_LABELS | SM_DETAIL_TIMES, \
    .names_addresses = true, .reader_size = sizeof(reader), .reader_fini = reader_fini

const sm_format sm_format_perf_data = {EITHER_FORM, .kind = SM_PULLED, .detect = detect,
                                       .read_input = read_input};
const sm_format sm_format_perf_data_folder = {EITHER_FORM, .kind = SM_FOLDER, .read_folder = read_folder};
