/* Event files are fetched into memory, and from there read as any .mill file is. */
#include "load/stored_events.h"

#include <inttypes.h>

#include "load/file_choice.h"
#include "model/runs.h"
#include "read/read.h"

/* Events take many times this much once they are read. */
enum { MAX_FETCHED_BYTES = 1 << 30 };

bool sm_stored_events_are_wanted(const sm_load_options *options, const sm_read_options *read)
{
    return options->needs_events || (options->is_for_heap && !read->events_only_for_peak) ||
           (options->run_ids.count && (read->events != SM_EVENTS_NONE || read->where));
}

/* NULL unless the run has an event file. */
static const sm_extras *find_file(const sm_profile *catalogue, const sm_extras_index *extras, uint32_t run)
{
    const sm_extras *found = sm_extras_index_find(extras, sm_profile_run(catalogue, run).id);
    return found && found->event_file.size ? found : NULL;
}

uint32_t sm_stored_events_count(const sm_profile *catalogue, const sm_extras_index *extras)
{
    uint32_t count = 0;
    for (uint32_t run = 1; run <= catalogue->run_count; run++)
        count += find_file(catalogue, extras, run) != NULL;
    return count;
}

typedef struct reading {
    const sm_stored_events *events;
    const sm_profile *catalogue;
    bool *is_taken; /* by run */
    sm_extras_index fetched;
    sm_paths paths; /* each one's `operand` is its side */
    sm_error *error;
} reading;

static sm_status fetch(reading *r)
{
    sm_store_filter range = {sm_slice_of(r->events->options->store.service), .since_s = SM_STORE_END_S};
    uint64_t size_bytes = 0;
    for (uint32_t number = 1; number <= r->catalogue->run_count; number++) {
        const sm_extras *extras = find_file(r->catalogue, r->events->extras, number);
        if (!extras)
            continue;
        sm_run run = sm_profile_run(r->catalogue, number);
        int64_t time_s = run.start_ns / SM_NS_PER_S;
        range.since_s = time_s < range.since_s ? time_s : range.since_s;
        range.until_s = time_s < range.until_s ? range.until_s : time_s + 1;
        size_bytes += extras->event_file.size;
        r->is_taken[number] = true;
        SM_TRY(sm_extras_index_add(&r->fetched, run.id, *extras));
    }
    if (size_bytes > MAX_FETCHED_BYTES)
        return sm_fail(r->error, SM_ERR_LIMIT,
                       "the events of the %" PRIu32 " chosen runs take %" PRIu64
                       " MiB, and at most %d are read at once; choose fewer with --since, --label or --run",
                       r->fetched.ids.count, size_bytes >> 20, MAX_FETCHED_BYTES >> 20);
    return sm_store_event_files(r->events->store, &range, &r->fetched, r->error);
}

static sm_status add_path(reading *r, sm_run run)
{
    sm_slice file = sm_extras_index_find(&r->fetched, run.id)->event_file;
    sm_error name;
    sm_error_set(&name, "%s/%016" PRIx64, r->events->options->store.service, run.id.high);
    sm_path path = {sm_arena_copy(&r->paths.names, sm_slice_of(name.message)), file.size, .is_regular = true,
                    .operand = run.side, .bytes = file.at};
    return path.name ? SM_VEC_PUSH(&r->paths.list, path) : SM_ERR_MEMORY;
}

/* The runs are chosen already, but a test of labels also applies to each sample. */
static sm_status read_paths(const reading *r, sm_profile **profile)
{
    sm_load_options options = *r->events->options;
    options.run_ids = (sm_words){0};
    sm_read_options read = r->events->read;
    read.format = "mill";
    read.runs = true;
    read.of_runs = (sm_run_options){.detail = SM_RUNS_LABELLED};
    if (read.where) {
        read.where = NULL;
        read.labels = true;
        read.events = SM_EVENTS_KEEP;
    }
    sm_file_choice choice;
    sm_status status = sm_file_choice_init(&choice, &options, SM_KEEP_UNFAIR, &read.of_runs, r->error);
    status = status ? status : sm_read(&r->paths, &read, profile, r->error);
    sm_file_choice_fini(&choice);
    for (size_t i = 0; !status && i < (*profile)->sources.count; i++) {
        sm_source *source = &(*profile)->sources.at[i];
        source->input = (uint32_t)r->paths.list.at[source->input].operand;
    }
    return status;
}

static sm_status read_all(reading *r, sm_profile *catalogue, sm_profile **profile)
{
    SM_TRY(fetch(r));
    for (uint32_t run = 1; run <= catalogue->run_count; run++) {
        if (r->is_taken[run])
            SM_TRY(add_path(r, sm_profile_run(catalogue, run)));
    }
    SM_TRY(sm_profile_drop_runs(catalogue, r->is_taken));
    return read_paths(r, profile);
}

sm_status sm_stored_events_read(const sm_stored_events *events, sm_profile *catalogue, sm_profile **profile,
                                sm_error *error)
{
    *profile = NULL;
    reading r = {events, catalogue, SM_NEW_ARRAY(bool, catalogue->run_count), .error = error};
    sm_status status = r.is_taken ? read_all(&r, catalogue, profile) : SM_ERR_MEMORY;
    free(r.is_taken);
    sm_extras_index_fini(&r.fetched);
    sm_paths_fini(&r.paths);
    return status;
}
