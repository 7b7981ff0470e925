/* Each batch that the old store gives is put in the new one, so only a few are in memory at a time. */
#include "store/move.h"

#include "model/secrets.h"
#include "store/folder/batches.h"

typedef struct moving {
    sm_push *push;
    const sm_origin *origin;
} moving;

/* A stray segment's service is not known until it is read. */
static bool have_several_services(const sm_origins *origins)
{
    sm_slice seen = SM_SLICE("");
    for (size_t i = 0; i < origins->list.count; i++) {
        sm_slice service = origins->list.at[i].filter.service;
        if (seen.size && service.size && !sm_slice_equal(seen, service))
            return true;
        seen = service.size ? service : seen;
    }
    return false;
}

static bool is_left_out(const sm_push *push, const sm_origin *origin)
{
    return push->annotation.service.size && origin->store &&
           !sm_slice_equal(origin->filter.service, push->annotation.service);
}

sm_status sm_move_check(const sm_push *push, const sm_origins *origins, sm_error *error)
{
    if (origins->list.count && (push->annotation.tests.count || push->time_s >= 0)) {
        const sm_origin *first = origins->list.at;
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "%s holds stored profiles, which keep their %s; leave out --%s",
                       first->store ? sm_store_name(first->store) : first->segment,
                       push->time_s >= 0 ? "times" : "labels", push->time_s >= 0 ? "time" : "label");
    }
    bool has_any = !have_several_services(origins);
    for (size_t i = 0; i < origins->list.count; i++)
        has_any |= origins->list.at[i].store && !is_left_out(push, &origins->list.at[i]);
    return has_any ? SM_OK
                   : sm_fail(error, SM_ERR_NOT_FOUND,
                             "several services are being pushed, and '%.*s' is not one of them; leave out "
                             "--service to keep their names",
                             SM_SLICE_ARGS(push->annotation.service));
}

/* `sets` becomes a profile whose runs have the batch's label sets, without their secrets. */
static sm_status clean_label_sets(const sm_batch *batch, sm_profile *sets)
{
    sm_importer importer = {batch->profile, .to = sets};
    sm_status status = SM_OK;
    for (size_t i = 0; !status && i < batch->label_sets.count; i++) {
        sm_run run = {.labels = batch->label_sets.at[i]};
        status = sm_import_labels(&importer, &run.labels);
        status = status ? status : sm_profile_set_run(sets, ++sets->run_count, run);
    }
    sm_importer_fini(&importer);
    return status ? status : sm_profile_drop_secrets(sets);
}

/* That can renumber the profile's label sets, and one that has no values is known to the batch alone. */
static sm_status drop_secrets(sm_batch *batch)
{
    sm_profile *sets = sm_profile_new();
    sm_importer importer = {sets, .to = batch->profile};
    sm_status status = sets ? clean_label_sets(batch, sets) : SM_ERR_MEMORY;
    status = status ? status : sm_profile_drop_secrets(batch->profile);
    for (size_t i = 0; !status && i < batch->label_sets.count; i++) {
        batch->label_sets.at[i] = sets->runs.at[i].labels;
        status = sm_import_labels(&importer, &batch->label_sets.at[i]);
    }
    sm_importer_fini(&importer);
    sm_profile_free(sets);
    return status;
}

static sm_status take(void *context, sm_batch *old, sm_error *error)
{
    const moving *m = context;
    sm_push *push = m->push;
    sm_batch batch;
    sm_slice service = push->annotation.service.size ? push->annotation.service : old->service;
    if (!service.size || service.size > SM_MAX_SERVICE_BYTES)
        return sm_fail(error, SM_ERR_ARGUMENT, "the name of a service can have from 1 to %d bytes",
                       SM_MAX_SERVICE_BYTES);
    sm_status status = sm_batch_init(&batch, service, old->profile);
    batch.access = m->origin->access;
    status = status ? status : drop_secrets(old);
    status = status ? status : sm_batch_copy(&batch, old, 0, SM_STORE_END_S);
    status = status ? status : sm_store_put(push->store, &batch, error);
    for (size_t i = 0; !status && i < batch.stored.count; i++)
        *(batch.stored.at[i].was_known ? &push->known : &push->added) += 1;
    sm_batch_fini(&batch);
    return status;
}

sm_status sm_move_run(sm_push *push, const sm_origins *origins, sm_error *error)
{
    bool has_several = have_several_services(origins);
    for (size_t i = 0; i < origins->list.count; i++) {
        const sm_origin *origin = &origins->list.at[i];
        if (has_several && is_left_out(push, origin))
            continue;
        sm_batch_reading reading = {&origin->filter, origin->segment, push->options->threads,
                                    &(moving){push, origin}, take};
        SM_TRY(origin->store ? origin->store->backend->batches(origin->store, &reading, error)
                             : sm_folder_stray_batch(&reading, error));
    }
    return SM_OK;
}
