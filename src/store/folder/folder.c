/* The folder store, and the questions that its indexes answer alone. */
#include "model/labels.h"
#include "store/folder/batches.h"
#include "store/folder/change.h"
#include "store/folder/snapshot.h"
#include "store/folder/sum.h"

typedef struct question {
    /* Called for each profile that passes the filter. */
    sm_status (*visit)(struct question *q, const sm_shot *shot, const sm_stored *stored);
    const sm_store_filter *filter;
    void *answer;
    sm_metric_id metric;
    int64_t step_s;
    sm_buffer text;
    uint64_t visited;
    sm_u64_vec counted_for; /* by row of the counts: the last profile that had the label */
} question;

static sm_status visit_each(void *context, sm_shot *shot, sm_error *error)
{
    (void)error;
    question *q = context;
    for (size_t i = 0; i < shot->passing.count; i++) {
        q->visited++;
        SM_TRY(q->visit(q, shot, &shot->segment.batch.stored.at[shot->passing.at[i]]));
    }
    return SM_OK;
}

static sm_status ask(question *q, const sm_store *store, const sm_kind *kind, sm_error *error)
{
    return sm_snapshot_walk_run(&(sm_snapshot_walk){q->filter, kind, .context = q, .visit = visit_each},
                                store, error);
}

static sm_status visit_service(question *q, const sm_shot *shot, const sm_stored *stored)
{
    (void)shot;
    int64_t time_s = sm_stored_time_s(stored);
    return sm_profile_counts_add(q->answer,
                                 (sm_profile_count){q->filter->service, SM_SLICE(""), 1, time_s, time_s});
}

static sm_status service_names(sm_store *store, sm_pool *names, sm_error *error)
{
    return sm_folder_services(sm_store_name(store), names, error);
}

static sm_status services(sm_store *store, const sm_store_filter *filter, sm_profile_counts *counts,
                          sm_error *error)
{
    sm_pool names = {0};
    sm_store_filter one = *filter;
    sm_status status = service_names(store, &names, error);
    for (uint32_t i = 0; i < names.count && !status; i++) {
        one.service = names.at[i];
        status = ask(&(question){visit_service, &one, .answer = counts}, store, NULL, error);
    }
    sm_pool_fini(&names);
    return status;
}

/* A profile counts once for a label, however many of its sets have it. */
static sm_status count_label(question *q, const sm_profile *profile, const sm_label *label,
                             const sm_stored *stored)
{
    sm_profile_counts *counts = q->answer;
    int64_t time_s = sm_stored_time_s(stored);
    q->text.count = 0;
    sm_label_print(&q->text, profile, label);
    SM_TRY(q->text.status);
    uint32_t row;
    SM_TRY(sm_profile_counts_find(counts, sm_profile_text(profile, label->key), sm_buffer_slice(&q->text),
                                  time_s, &row));
    SM_TRY(SM_VEC_COVER(&q->counted_for, (size_t)row + 1));
    counts->list.at[row].profiles += q->counted_for.at[row] != q->visited;
    q->counted_for.at[row] = q->visited;
    return SM_OK;
}

static sm_status visit_labels(question *q, const sm_shot *shot, const sm_stored *stored)
{
    const sm_batch *batch = &shot->segment.batch;
    const sm_label *labels = batch->profile->labels.at;
    for (uint32_t i = stored->label_sets.begin; i < stored->label_sets.end; i++) {
        uint32_t set = batch->label_sets.at[i].row;
        for (uint32_t row = shot->set_passes[set] ? set : 0; row; row = labels[row].rest.row)
            SM_TRY(count_label(q, batch->profile, &labels[row], stored));
    }
    return SM_OK;
}

static sm_status labels(sm_store *store, const sm_store_filter *filter, sm_profile_counts *counts,
                        sm_error *error)
{
    question q = {visit_labels, filter, .answer = counts};
    sm_status status = ask(&q, store, NULL, error);
    sm_buffer_fini(&q.text);
    SM_VEC_FINI(&q.counted_for);
    return status;
}

static sm_status add_namesakes(sm_kind *kind, const sm_batch *batch, const sm_stored *stored)
{
    for (uint32_t i = stored->namesakes.begin; i < stored->namesakes.end; i++)
        SM_TRY(SM_VEC_PUSH(&kind->namesakes, batch->namesakes.at[i]));
    return SM_OK;
}

static sm_status visit_kind(question *q, const sm_shot *shot, const sm_stored *stored)
{
    sm_kinds *found = q->answer;
    const sm_batch *batch = &shot->segment.batch;
    int64_t time_s = sm_stored_time_s(stored);
    size_t position = 0;
    while (position < found->count && found->at[position].id != batch->kind)
        position++;
    if (position == found->count) {
        SM_TRY(SM_VEC_PUSH(found, (sm_kind){batch->kind, .first_s = time_s}));
        SM_TRY(sm_kind_describe(batch->profile, &found->at[position].description));
    }
    sm_kind *kind = &found->at[position];
    kind->profiles++;
    kind->first_s = time_s < kind->first_s ? time_s : kind->first_s;
    kind->last_s = time_s > kind->last_s ? time_s : kind->last_s;
    return add_namesakes(kind, batch, stored);
}

static sm_status kinds(sm_store *store, const sm_store_filter *filter, sm_kinds *found, sm_error *error)
{
    return ask(&(question){visit_kind, filter, .answer = found}, store, NULL, error);
}

static sm_status add_entries(sm_catalogue *catalogue, const sm_shot *shot, const sm_stored *stored,
                             sm_importer *importer)
{
    const sm_batch *batch = &shot->segment.batch;
    size_t width = catalogue->ids ? 0 : batch->profile->metrics.count;
    sm_kind_entries *kind;
    SM_TRY(sm_catalogue_find_kind(catalogue, batch->kind, &kind));
    if (!kind->kind.description)
        SM_TRY(sm_kind_describe(batch->profile, &kind->kind.description));
    importer->to = kind->kind.description;
    for (uint32_t i = stored->label_sets.begin; i < stored->label_sets.end; i++) {
        sm_entry entry = {stored->time_ns, stored->id, .piece = i, .labels = batch->label_sets.at[i]};
        entry.passes = shot->set_passes[entry.labels.row];
        SM_TRY(sm_import_labels(importer, &entry.labels));
        SM_TRY(sm_kind_entries_add(
            kind, entry, (sm_slice){(const char *)(batch->totals.at + i * width), width * sizeof(int64_t)}));
    }
    if (sm_extras_are_any(&stored->extras))
        SM_TRY(sm_extras_index_add(catalogue->extras, stored->id, stored->extras));
    return add_namesakes(&kind->kind, batch, stored);
}

static sm_status visit_entries(void *context, sm_shot *shot, sm_error *error)
{
    sm_catalogue *catalogue = context;
    if (catalogue->extras)
        SM_TRY(sm_segment_read_extras(&shot->segment, error));
    sm_importer importer = {shot->segment.batch.profile, .only_keys = catalogue->keys};
    sm_status status = SM_OK;
    for (size_t i = 0; i < shot->passing.count && !status; i++) {
        const sm_stored *stored = &shot->segment.batch.stored.at[shot->passing.at[i]];
        if (sm_catalogue_wants(catalogue, stored->id))
            status = add_entries(catalogue, shot, stored, &importer);
    }
    sm_importer_fini(&importer);
    return status;
}

static sm_status list_entries(sm_store *store, sm_catalogue *catalogue, sm_error *error)
{
    sm_snapshot_walk walk = {catalogue->filter, NULL, catalogue->threads, catalogue, .visit = visit_entries};
    return sm_snapshot_walk_run(&walk, store, error);
}

static sm_status visit_event_files(void *context, sm_shot *shot, sm_error *error)
{
    sm_extras_index *wanted = context;
    SM_TRY(sm_segment_read_extras(&shot->segment, error));
    for (size_t i = 0; i < shot->passing.count; i++) {
        const sm_stored *stored = &shot->segment.batch.stored.at[shot->passing.at[i]];
        sm_slice file = stored->extras.event_file;
        sm_extras *found = file.size ? sm_extras_index_find(wanted, stored->id) : NULL;
        if (!found)
            continue;
        found->event_file = (sm_slice){sm_arena_copy(&wanted->event_files, file), file.size};
        if (!found->event_file.at)
            return SM_ERR_MEMORY;
    }
    return SM_OK;
}

static sm_status event_files(sm_store *store, const sm_store_filter *filter, sm_extras_index *wanted,
                             sm_error *error)
{
    return sm_snapshot_walk_run(&(sm_snapshot_walk){filter, .context = wanted, .visit = visit_event_files},
                                store, error);
}

static sm_status visit_point(question *q, const sm_shot *shot, const sm_stored *stored)
{
    const sm_batch *batch = &shot->segment.batch;
    sm_point point = {sm_stored_time_s(stored) / q->step_s * q->step_s, .profiles = 1};
    for (uint32_t i = stored->label_sets.begin; i < stored->label_sets.end; i++) {
        if (shot->set_passes[batch->label_sets.at[i].row])
            point.total += batch->totals.at[i * batch->profile->metrics.count + q->metric.row];
    }
    return SM_VEC_PUSH((sm_points *)q->answer, point);
}

static sm_status points(sm_store *store, const sm_store_filter *filter, const sm_kind *kind,
                        sm_metric_id metric, int64_t step_s, sm_points *found, sm_error *error)
{
    return ask(&(question){visit_point, filter, found, metric, .step_s = step_s}, store, kind, error);
}

static sm_status open_folder(sm_store *store, const char *location, sm_store_use use, const char *cluster,
                             sm_error *error)
{
    if (cluster)
        return sm_fail(error, SM_ERR_ARGUMENT, "--cluster is for ClickHouse, and %s is a folder", location);
    sm_buffer_text(&store->name, location);
    sm_buffer_string(&store->name);
    SM_TRY(store->name.status);
    sm_status status = sm_folder_prepare(store, use == SM_STORE_WRITE || use == SM_STORE_INIT, error);
    return status == SM_ERR_NOT_FOUND && use == SM_STORE_COPY ? SM_OK : status;
}

const sm_backend sm_backend_folder = {.open = open_folder,
                                      .put = sm_folder_put,
                                      .drop = sm_folder_drop,
                                      .services = services,
                                      .labels = labels,
                                      .kinds = kinds,
                                      .catalogue = list_entries,
                                      .points = points,
                                      .sum = sm_folder_sum,
                                      .event_files = event_files,
                                      .service_names = service_names,
                                      .batches = sm_folder_batches};
