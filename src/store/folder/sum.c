/* Segments are decoded in parallel, and added in order. */
#include "store/folder/sum.h"

#include "model/metric.h"
#include "model/runs.h"
#include "store/folder/snapshot.h"
#include "store/portions.h"

typedef struct adding {
    sm_summing *summing;
    sm_run_ids ids; /* like the members */
    bool has_small_runs;
    sm_portions portions; /* of those */
} adding;

/* The run of the sum that a profile of the shot goes into; false if it is left out. */
static bool find_run(const adding *a, const sm_shot *shot, uint32_t position, uint32_t *run)
{
    *run = 0;
    if (!a->summing->members)
        return true;
    uint32_t row = SM_DICT_FIND(&a->ids, &shot->segment.batch.stored.at[position].id);
    *run = row == SM_DICT_MISSING ? 0 : a->summing->members->at[row].run;
    return *run;
}

static sm_status decode(const void *context, sm_shot *shot, sm_error *error)
{
    const adding *a = context;
    for (size_t i = 0; i < shot->passing.count; i++) {
        if (find_run(a, shot, shot->passing.at[i], &(uint32_t){0}))
            return sm_segment_read_values(&shot->segment, a->summing->lines, a->summing->addresses, error);
    }
    return SM_OK;
}

static sm_status add_row(adding *a, const sm_sums *sums, uint32_t own_row, sm_part part, sm_sum_key key)
{
    sm_profile *profile = a->summing->profile;
    if (a->has_small_runs) {
        int64_t *amounts;
        SM_TRY(sm_portions_add(&a->portions, part, key, &amounts));
        for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++)
            amounts[m.row] = sm_sums_value(sums, m, own_row);
        return SM_OK;
    }
    uint32_t row;
    SM_TRY(sm_profile_row(profile, part, key, &row));
    for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++)
        SM_TRY(sm_profile_add(profile, part, row, m, sm_sums_value(sums, m, own_row)));
    return SM_OK;
}

static sm_status add_rows(adding *a, const sm_shot *shot, sm_importer *importer, sm_part part,
                          uint32_t own_run, uint32_t run)
{
    const sm_sums *sums = &importer->from->parts[part];
    sm_row_range rows = sm_sums_of_runs(sums, own_run, own_run);
    sm_labels_id own_labels = {UINT32_MAX}, labels = SM_NO_LABELS;
    for (uint32_t own_row = rows.begin; own_row < rows.end; own_row++) {
        sm_sum_key key = sums->keys.at[own_row];
        if (key.labels.row >= shot->set_count || !shot->set_passes[key.labels.row])
            continue;
        if (key.labels.row != own_labels.row) {
            labels = own_labels = key.labels;
            SM_TRY(sm_import_labels(importer, &labels));
        }
        SM_TRY(sm_import_stack(importer, &key.stack));
        SM_TRY(add_row(a, sums, own_row, part, (sm_sum_key){key.stack, labels, run}));
    }
    return SM_OK;
}

static sm_status add(void *context, sm_shot *shot, sm_error *error)
{
    (void)error;
    adding *a = context;
    sm_importer importer = {shot->segment.batch.profile, a->summing->profile, .only_keys = a->summing->keys};
    sm_status status = SM_OK;
    for (uint32_t i = 0, run; i < shot->passing.count; i++) {
        if (!find_run(a, shot, shot->passing.at[i], &run))
            continue;
        a->summing->profiles++;
        for (sm_part part = 0; part < SM_PART_COUNT && !status; part++)
            status = add_rows(a, shot, &importer, part, shot->passing.at[i] + 1, run);
    }
    sm_importer_fini(&importer);
    return status;
}

sm_status sm_folder_sum(sm_store *store, sm_summing *summing, sm_error *error)
{
    adding a = {summing, .has_small_runs = sm_summing_has_small_runs(summing),
                .portions.width = summing->profile->metrics.count};
    sm_snapshot_walk walk = {summing->filter, summing->kind, summing->threads, &a, decode, .visit = add};
    sm_status status = SM_OK;
    for (uint32_t i = 0, row; summing->members && i < summing->members->count && !status; i++)
        status = SM_DICT_INTERN(&a.ids, &summing->members->at[i].id, &row);
    status = status ? status : sm_snapshot_walk_run(&walk, store, error);
    SM_DICT_FINI(&a.ids);
    if (!status)
        status = a.has_small_runs ? sm_portions_add_up(&a.portions, summing->profile)
                                  : sm_profile_sort_runs(summing->profile);
    sm_portions_fini(&a.portions);
    return status;
}
