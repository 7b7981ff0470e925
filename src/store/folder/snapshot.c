/* The lock is held only while files are listed and mapped. */
#include "store/folder/snapshot.h"

#include "base/pipeline.h"

typedef struct walking {
    const sm_snapshot_walk *walk;
    SM_VEC(sm_shot) shots;
    size_t next;
    sm_shot **shot_of_slot;
} walking;

static sm_status map_all(walking *w, sm_service_folder *locked)
{
    const sm_store_filter *filter = w->walk->filter;
    const sm_kind *kind = w->walk->kind;
    sm_segment_names names = {0};
    sm_status status = sm_service_folder_list(locked, filter->since_s, filter->until_s, &names);
    for (size_t n = 0; n < names.count && !status; n++) {
        const sm_segment_name *name = &names.at[n];
        if ((kind && kind->id != name->kind) || name->last_s < filter->since_s ||
            name->first_s >= filter->until_s)
            continue;
        if (w->walk->segment &&
            !sm_slice_equal(sm_slice_basename(sm_slice_of(w->walk->segment)),
                            sm_slice_basename(sm_slice_of(sm_service_folder_path(locked, name)))))
            continue;
        status = SM_VEC_PUSH(&w->shots, (sm_shot){0});
        if (!status)
            status = sm_segment_map(&w->shots.at[w->shots.count - 1].segment, locked, name);
    }
    SM_VEC_FINI(&names);
    return status;
}

static sm_status choose(sm_shot *shot, const sm_store_filter *filter, sm_error *error)
{
    SM_TRY(sm_segment_read_index(&shot->segment, error));
    const sm_batch *batch = &shot->segment.batch;
    shot->set_count = batch->profile->labels.count;
    SM_TRY(sm_store_filter_label_sets(filter, batch->profile, &shot->set_passes, error));
    for (uint32_t i = 0; i < batch->stored.count; i++) {
        const sm_stored *stored = &batch->stored.at[i];
        bool passes = false;
        for (uint32_t set = stored->label_sets.begin; set < stored->label_sets.end; set++)
            passes |= shot->set_passes[batch->label_sets.at[set].row];
        if (passes && sm_store_filter_covers(filter, sm_stored_time_s(stored)))
            SM_TRY(SM_VEC_PUSH(&shot->passing, i));
    }
    return SM_OK;
}

static void shot_fini(sm_shot *shot)
{
    sm_segment_fini(&shot->segment);
    free(shot->set_passes);
    SM_VEC_FINI(&shot->passing);
    *shot = (sm_shot){0};
}

static sm_status claim(void *context, size_t slot, bool *last, sm_error *error)
{
    (void)error;
    walking *w = context;
    w->shot_of_slot[slot] = &w->shots.at[w->next++];
    *last = w->next == w->shots.count;
    return SM_OK;
}

static sm_status work(void *context, size_t slot, sm_error *error)
{
    const walking *w = context;
    sm_shot *shot = w->shot_of_slot[slot];
    SM_TRY(choose(shot, w->walk->filter, error));
    return w->walk->prepare && shot->passing.count ? w->walk->prepare(w->walk->context, shot, error) : SM_OK;
}

static sm_status join(void *context, size_t slot, sm_error *error)
{
    const walking *w = context;
    sm_shot *shot = w->shot_of_slot[slot];
    sm_status status = shot->passing.count ? w->walk->visit(w->walk->context, shot, error) : SM_OK;
    shot_fini(shot);
    return status;
}

sm_status sm_snapshot_walk_run(const sm_snapshot_walk *walk, const sm_store *store, sm_error *error)
{
    unsigned threads = sm_pipeline_threads(walk->threads);
    walking w = {walk, .shot_of_slot = SM_NEW_ARRAY(sm_shot *, sm_pipeline_slots(threads))};
    if (!w.shot_of_slot)
        return SM_ERR_MEMORY;
    sm_service_folder locked;
    sm_status status = sm_service_folder_open(&locked, sm_store_name(store), walk->filter->service, error);
    if (!status)
        status = map_all(&w, &locked);
    sm_service_folder_close(&locked);
    if (!status && w.shots.count)
        status = sm_pipeline_run(&(sm_pipeline){&w, threads, claim, work, join}, error);
    for (size_t i = 0; i < w.shots.count; i++)
        shot_fini(&w.shots.at[i]);
    SM_VEC_FINI(&w.shots);
    free(w.shot_of_slot);
    return status;
}
