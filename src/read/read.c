/* Several inputs: each is read into a scratch profile, and these are merged in order.
 *
 * Files and their chunks share one pool of threads. Each thread takes a file, and one that finds none left
 * helps with the chunks of a file that is still being read. */
#include "read/read.h"

#include "base/pipeline.h"
#include "filter/filter.h"
#include "model/merge.h"
#include "read/detect.h"
#include "read/driver.h"

enum {
    SMALL_FILE_BYTES = 8 * 1024 * 1024,
    /* Files of one program repeat each other's names, so a scratch profile keeps its dictionaries, and
     * its importer the matching ids, until they grow past this. */
    MAX_SCRATCH_ROWS = 256 * 1024,
    /* A choice of runs takes time for each label in the dictionary, for each file. */
    MAX_CHOSEN_LABELS = 4096
};

typedef struct scratch {
    struct reading *reading;
    const sm_path *path;
    sm_profile *profile;
    sm_importer importer;
} scratch;

typedef struct reading {
    const sm_read_options *options;
    sm_input_set set;
    const sm_path *first, *next, *end;
    const sm_path *_Atomic unmerged; /* the first */
    scratch *scratches;
    sm_merger merger;
    uint64_t done_bytes, total_bytes;
} reading;

/* Only the first file that is not yet merged reports, so that one thread calls at a time. */
static void report_progress(void *context, uint64_t done_bytes, uint64_t file_bytes)
{
    (void)file_bytes;
    const scratch *s = context;
    const reading *r = s->reading;
    if (r->options->progress && s->path == r->unmerged)
        r->options->progress(r->options->progress_context, r->done_bytes + done_bytes, r->total_bytes);
}

static void scratch_fini(scratch *s)
{
    sm_importer_fini(&s->importer);
    sm_profile_free(s->profile);
    *s = (scratch){s->reading, .path = s->path};
}

static sm_status claim_file(void *context, size_t slot, bool *last, sm_error *error)
{
    (void)error;
    reading *r = context;
    r->scratches[slot].reading = r;
    r->scratches[slot].path = r->next++;
    *last = r->next == r->end;
    return SM_OK;
}

static bool is_spent(const sm_profile *profile, const sm_run_options *of_runs)
{
    return (size_t)profile->stacks.count + profile->strings.count > MAX_SCRATCH_ROWS ||
           (of_runs->choose && of_runs->detail >= SM_RUNS_LABELLED &&
            profile->labels.count > MAX_CHOSEN_LABELS);
}

static sm_status read_file(void *context, size_t slot, sm_error *error)
{
    reading *r = context;
    scratch *s = &r->scratches[slot];
    if (s->profile && is_spent(s->profile, &r->options->of_runs))
        scratch_fini(s);
    if (!s->profile && !(s->profile = sm_profile_new()))
        return SM_ERR_MEMORY;
    sm_profile_clear(s->profile);
    if (r->options->skips && r->options->skips[s->path - r->first])
        return SM_OK;
    sm_read_options options = *r->options;
    options.threads = s->path->is_regular && s->path->size_bytes <= SMALL_FILE_BYTES ? 1 : options.threads;
    options.progress = report_progress;
    options.progress_context = s;
    return sm_drive(s->path, &r->set, &options, s->profile, error);
}

static sm_status merge_file(void *context, size_t slot, sm_error *error)
{
    reading *r = context;
    scratch *s = &r->scratches[slot];
    r->done_bytes += s->path->size_bytes;
    report_progress(s, 0, 0);
    r->unmerged = s->path + 1;
    for (size_t i = 0; i < s->profile->sources.count; i++)
        s->profile->sources.at[i].input = (uint32_t)(s->path - r->first);
    int64_t weight = r->options->weights ? r->options->weights[s->path - r->first] : 1;
    return sm_merger_add(&r->merger, s->profile, weight, &s->importer, error);
}

/* A pipe is read by itself, since it could hold up the news that another input has failed. */
static sm_status read_stretch(reading *r, const sm_path *end, sm_error *error)
{
    r->end = r->next + 1;
    while (!sm_path_is_pipe(r->next) && r->end < end && !sm_path_is_pipe(r->end))
        r->end++;
    return sm_pipeline_run_in_pool(&(sm_pipeline){r, r->options->threads, claim_file, read_file, merge_file},
                                   &r->set.spare_threads, error);
}

static sm_status read_many(const sm_paths *paths, const sm_read_options *options, sm_profile **profile,
                           sm_error *error)
{
    size_t slots = sm_pipeline_slots(options->threads);
    reading r = {.options = options,
                 .set = {paths, (int)options->threads - 1},
                 .unmerged = paths->list.at,
                 .first = paths->list.at,
                 .next = paths->list.at,
                 .scratches = SM_NEW_ARRAY(scratch, slots),
                 .merger.keeps_label_keys = options->where || options->of_runs.detail};
    if (!r.scratches)
        return SM_ERR_MEMORY;
    const sm_path *end = paths->list.at + paths->list.count;
    for (const sm_path *path = r.next; path < end; path++)
        r.total_bytes += path->size_bytes;
    sm_status status = SM_OK;
    while (!status && r.next < end)
        status = read_stretch(&r, end, error);

    for (size_t slot = 0; slot < slots; slot++)
        scratch_fini(&r.scratches[slot]);
    free(r.scratches);
    return sm_merger_finish(&r.merger, status, profile);
}

/* No source is left if a choice of runs took them all, or if every input was skipped. */
static sm_status explain_nothing(const sm_paths *paths, const sm_profile *result, sm_error *error)
{
    const sm_path *first = paths->list.at;
    if (first->may_vanish && sm_file_has_gone(first->name))
        return sm_fail(error, SM_ERR_NOT_FOUND, "%s has gone, and there is nothing else to read",
                       first->name);
    uint64_t skipped = 0;
    for (size_t i = 0; i < result->damage.count; i++)
        skipped += result->damage.at[i].count;
    if (skipped < paths->list.count)
        return SM_OK;
    return sm_fail(error, SM_ERR_FORMAT, "no file is a profile; the first is %s: %s",
                   sm_profile_text(result, result->damage.at[0].place).at,
                   sm_profile_text(result, result->damage.at[0].text).at);
}

sm_status sm_read(const sm_paths *paths, const sm_read_options *options, sm_profile **profile,
                  sm_error *error)
{
    *profile = NULL;
    if (options->format)
        SM_TRY(sm_detect_check_name(options->format, error));
    if (options->where)
        SM_TRY(sm_filter_check_syntax(sm_slice_of(options->where), error));
    sm_read_options settled = *options;
    settled.threads = sm_pipeline_threads(options->threads);
    sm_profile *result = NULL;
    sm_status status;
    if (paths->list.count > 1 || options->weights)
        status = read_many(paths, &settled, &result, error);
    else
        status = (result = sm_profile_new()) ? sm_drive(paths->list.at, NULL, &settled, result, error)
                                             : SM_ERR_MEMORY;
    if (!status && !result->sources.count && !options->may_find_nothing)
        status = explain_nothing(paths, result, error);
    if (status)
        sm_profile_free(result);
    else
        *profile = result;
    return status;
}
