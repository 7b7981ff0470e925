/* The lock is held only while files are listed and mapped. */
#include "store/folder/snapshot.h"

static sm_status map_all(sm_snapshot *snapshot, sm_service_folder *locked, const sm_store_filter *filter,
                         const sm_kind *kind)
{
    sm_segment_names names = {0};
    sm_status status = sm_service_folder_list(locked, filter->since_s, filter->until_s, &names);
    for (size_t n = 0; n < names.count && !status; n++) {
        const sm_segment_name *name = &names.at[n];
        if ((kind && kind->id != name->kind) || name->last_s < filter->since_s ||
            name->first_s >= filter->until_s)
            continue;
        status = SM_VEC_PUSH(snapshot, (sm_shot){0});
        if (!status)
            status = sm_segment_map(&snapshot->at[snapshot->count - 1].segment, locked, name);
    }
    SM_VEC_FINI(&names);
    return status;
}

static sm_status choose(sm_shot *shot, const sm_store_filter *filter, sm_error *error)
{
    SM_TRY(sm_segment_read_index(&shot->segment, error));
    const sm_batch *batch = &shot->segment.batch;
    shot->set_count = batch->profile->labels.count;
    if (!(shot->set_passes = sm_store_filter_label_sets(filter, batch->profile)))
        return SM_ERR_MEMORY;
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

sm_status sm_snapshot_take(sm_snapshot *snapshot, const sm_store *store, const sm_store_filter *filter,
                           const sm_kind *kind, sm_error *error)
{
    *snapshot = (sm_snapshot){0};
    sm_service_folder locked;
    sm_status status = sm_service_folder_open(&locked, sm_store_name(store), filter->service, false, error);
    if (!status)
        status = map_all(snapshot, &locked, filter, kind);
    sm_service_folder_close(&locked);
    for (size_t i = 0; i < snapshot->count && !status; i++)
        status = choose(&snapshot->at[i], filter, error);
    return status;
}

void sm_snapshot_fini(sm_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++) {
        sm_segment_fini(&snapshot->at[i].segment);
        free(snapshot->at[i].set_passes);
        SM_VEC_FINI(&snapshot->at[i].passing);
    }
    SM_VEC_FINI(snapshot);
}
