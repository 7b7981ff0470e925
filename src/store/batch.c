/* Gathering profiles in batches. */
#include "store/batch.h"

#include "model/import.h"
#include "model/metric.h"
#include "store/kind.h"

sm_status sm_batch_init(sm_batch *batch, sm_slice service, const sm_profile *like)
{
    *batch = (sm_batch){0};
    SM_TRY(sm_kind_id(like, &batch->kind));
    SM_TRY(sm_kind_describe(like, &batch->profile));
    sm_source *source = batch->profile->sources.at;
    SM_TRY(sm_profile_string(batch->profile, service, &source->path));
    batch->service = sm_profile_text(batch->profile, source->path);
    source->detail |= SM_DETAIL_LABELS;
    batch->profile->run_count = source->runs = 0;
    return SM_OK;
}

void sm_batch_fini(sm_batch *batch)
{
    sm_profile_free(batch->profile);
    SM_VEC_FINI(&batch->stored);
    SM_VEC_FINI(&batch->label_sets);
    SM_VEC_FINI(&batch->totals);
    SM_VEC_FINI(&batch->namesakes);
    sm_arena_fini(&batch->event_files);
    *batch = (sm_batch){0};
}

bool sm_batch_has_room(const sm_batch *batch, const sm_batch *other)
{
    for (size_t i = 0; i < batch->profile->metrics.count; i++) {
        if (other->profile->metrics.at[i].magnitude > INT64_MAX - batch->profile->metrics.at[i].magnitude)
            return false;
    }
    return true;
}

static sm_status copy_values(sm_importer *importer, sm_part part, uint32_t run)
{
    const sm_sums *sums = &importer->from->parts[part];
    sm_row_range rows = sm_sums_of_runs(sums, run, run);
    for (uint32_t from_row = rows.begin, row; from_row < rows.end; from_row++) {
        sm_sum_key key = sums->keys.at[from_row];
        key.run = importer->to->run_count;
        SM_TRY(sm_import_stack(importer, &key.stack));
        SM_TRY(sm_import_labels(importer, &key.labels));
        SM_TRY(sm_profile_row(importer->to, part, key, &row));
        for (sm_metric_id m = {0}; m.row < importer->to->metrics.count; m.row++)
            SM_TRY(sm_profile_add(importer->to, part, row, m, sm_sums_value(sums, m, from_row)));
    }
    return SM_OK;
}

static sm_status copy_stored(sm_batch *to, const sm_batch *from, sm_importer *importer, uint32_t position)
{
    const sm_stored *original = &from->stored.at[position];
    sm_stored copy = *original;
    size_t width = to->profile->metrics.count;
    copy.label_sets.begin = (uint32_t)to->label_sets.count;
    for (uint32_t set = original->label_sets.begin; set < original->label_sets.end; set++) {
        sm_labels_id labels = from->label_sets.at[set];
        SM_TRY(sm_import_labels(importer, &labels));
        SM_TRY(SM_VEC_PUSH(&to->label_sets, labels));
        for (size_t m = 0; m < width; m++)
            SM_TRY(SM_VEC_PUSH(&to->totals, from->totals.at[set * width + m]));
    }
    copy.label_sets.end = (uint32_t)to->label_sets.count;
    copy.namesakes.begin = (uint32_t)to->namesakes.count;
    for (uint32_t i = original->namesakes.begin; i < original->namesakes.end; i++)
        SM_TRY(SM_VEC_PUSH(&to->namesakes, from->namesakes.at[i]));
    copy.namesakes.end = (uint32_t)to->namesakes.count;
    sm_slice *file = &copy.extras.event_file;
    if (file->size && !(file->at = sm_arena_copy(&to->event_files, *file)))
        return SM_ERR_MEMORY;
    to->event_bytes += file->size;
    to->access = sm_access_stricter(to->access, from->access);
    to->profile->sources.at[0].runs = ++to->profile->run_count;
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(copy_values(importer, part, position + 1));
    return SM_VEC_PUSH(&to->stored, copy);
}

sm_status sm_batch_copy(sm_batch *to, const sm_batch *from, int64_t since_s, int64_t until_s)
{
    sm_importer importer = {from->profile, .to = to->profile};
    sm_status status = SM_OK;
    for (uint32_t i = 0; i < from->stored.count && !status; i++) {
        const sm_stored *stored = &from->stored.at[i];
        if (!stored->was_known && sm_stored_time_s(stored) >= since_s && sm_stored_time_s(stored) < until_s)
            status = copy_stored(to, from, &importer, i);
    }
    sm_importer_fini(&importer);
    return status;
}
