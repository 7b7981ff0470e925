/* Files are read in parallel. Their runs are then gathered in order, in one batch for each service and kind.
 */
#include "store/push.h"

#include "base/pipeline.h"
#include "store/intake.h"

/* Each put is a file or several parts on disk, so they should be large; these bound the memory. */
enum { MAX_PROFILES = 5000, MAX_ROWS = 1000000, SMALL_FILE_BYTES = 8 * 1024 * 1024 };

typedef struct job {
    size_t input;
    sm_intake intake;
    sm_status status;
    sm_error reason;
} job;

typedef struct gathering {
    sm_batch batch;
    SM_DICT(sm_run_id) ids;
    uint64_t repeats;
} gathering;

typedef struct pushing {
    sm_push *push;
    const sm_paths *paths;
    size_t next;
    job *jobs;
    SM_VEC(gathering) gatherings;
    size_t profiles, rows, event_bytes; /* in all of those */
} pushing;

static sm_status claim(void *context, size_t slot, bool *last, sm_error *error)
{
    (void)error;
    pushing *p = context;
    p->jobs[slot].input = p->next++;
    *last = p->next == p->paths->list.count;
    return SM_OK;
}

/* To store a piece of a run now, and the whole later, would count that piece twice. */
static bool is_postponed(const sm_path *path)
{
    return path->part_files && (path->part_files->is_running || path->part_files->is_partly_listed);
}

static sm_status work(void *context, size_t slot, sm_error *error)
{
    (void)error;
    const pushing *p = context;
    job *j = &p->jobs[slot];
    const sm_path *path = &p->paths->list.at[j->input];
    sm_read_options options = *p->push->options;
    if (path->is_regular && path->size_bytes <= SMALL_FILE_BYTES)
        options.threads = 1;
    sm_intake_fini(&j->intake);
    j->reason.message[0] = '\0';
    if (!is_postponed(path))
        j->status =
            sm_intake_read(&j->intake, path, options, &p->push->annotation, p->push->time_s, &j->reason);
    return SM_OK;
}

static void forget_gatherings(pushing *p)
{
    for (size_t i = 0; i < p->gatherings.count; i++) {
        sm_batch_fini(&p->gatherings.at[i].batch);
        SM_DICT_FINI(&p->gatherings.at[i].ids);
    }
    p->gatherings.count = p->profiles = p->rows = p->event_bytes = 0;
}

static sm_status commit(pushing *p, size_t end, sm_error *error)
{
    sm_push *push = p->push;
    for (size_t i = 0; i < p->gatherings.count; i++) {
        gathering *g = &p->gatherings.at[i];
        SM_TRY(sm_store_put(push->store, &g->batch, error));
        push->known += g->repeats;
        for (size_t k = 0; k < g->batch.stored.count; k++)
            *(g->batch.stored.at[k].was_known ? &push->known : &push->added) += 1;
    }
    forget_gatherings(p);
    return push->was_committed ? push->was_committed(push->context, end, error) : SM_OK;
}

static gathering *find_gathering(pushing *p, const sm_batch *like)
{
    for (size_t i = 0; i < p->gatherings.count; i++) {
        gathering *g = &p->gatherings.at[i];
        if (g->batch.kind == like->kind && sm_slice_equal(g->batch.service, like->service) &&
            sm_batch_has_room(&g->batch, like))
            return g;
    }
    if (SM_VEC_PUSH(&p->gatherings, (gathering){0}))
        return NULL;
    gathering *g = &p->gatherings.at[p->gatherings.count - 1];
    return sm_batch_init(&g->batch, like->service, like->profile) ? NULL : g;
}

static sm_status gather(pushing *p, sm_batch *file)
{
    gathering *g = find_gathering(p, file);
    if (!g)
        return SM_ERR_MEMORY;
    for (size_t i = 0; i < file->stored.count; i++) {
        sm_stored *stored = &file->stored.at[i];
        uint32_t before = g->ids.count, row;
        SM_TRY(SM_DICT_INTERN(&g->ids, &stored->id, &row));
        stored->was_known = row < before;
        g->repeats += stored->was_known;
        p->event_bytes += stored->extras.event_file.size;
    }
    p->profiles += file->stored.count;
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        p->rows += file->profile->parts[part].keys.count;
    return sm_batch_copy(&g->batch, file, 0, SM_STORE_END_S);
}

static sm_status join(void *context, size_t slot, sm_error *error)
{
    pushing *p = context;
    sm_push *push = p->push;
    job *j = &p->jobs[slot];
    const sm_path *path = &p->paths->list.at[j->input];
    push->postponed += is_postponed(path);
    if (is_postponed(path) ||
        (j->status == SM_ERR_NOT_FOUND && path->may_vanish && sm_file_has_gone(path->name)))
        return SM_OK;
    if (j->status) {
        sm_status status =
            push->was_refused ? push->was_refused(push->context, j->input, j->status, &j->reason) : j->status;
        if (status)
            *error = j->reason;
        return status;
    }
    push->skipped += j->intake.skipped && j->intake.skipped->damage.count;
    if (push->was_read)
        push->was_read(push->context,
                       j->intake.skipped ? j->intake.skipped : j->intake.batches.at[0].profile);
    for (size_t i = 0; i < j->intake.batches.count; i++) {
        if (j->intake.batches.at[i].stored.count)
            SM_TRY(gather(p, &j->intake.batches.at[i]));
    }
    bool is_full =
        p->profiles >= MAX_PROFILES || p->rows >= MAX_ROWS || p->event_bytes >= SM_FULL_EVENT_BYTES;
    return is_full && j->input + 1 < p->paths->list.count ? commit(p, j->input + 1, error) : SM_OK;
}

sm_status sm_push_run(sm_push *push, const sm_paths *paths, sm_error *error)
{
    if (!paths->list.count)
        return SM_OK;
    unsigned threads = sm_pipeline_threads(push->options->threads);
    size_t slots = sm_pipeline_slots(threads);
    pushing p = {push, paths, .jobs = SM_NEW_ARRAY(job, slots)};
    if (!p.jobs)
        return SM_ERR_MEMORY;
    sm_status status = sm_pipeline_run(&(sm_pipeline){&p, threads, claim, work, join}, error);
    if (!status)
        status = commit(&p, paths->list.count, error);
    for (size_t slot = 0; slot < slots; slot++)
        sm_intake_fini(&p.jobs[slot].intake);
    free(p.jobs);
    forget_gatherings(&p);
    SM_VEC_FINI(&p.gatherings);
    return status;
}
