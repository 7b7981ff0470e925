/* Segments are decoded in parallel, and added in order. */
#include "store/folder/sum.h"

#include "base/number.h"
#include "base/pipeline.h"
#include "model/import.h"
#include "model/metric.h"
#include "store/folder/snapshot.h"

typedef struct chosen {
    const sm_stored *stored;
    uint32_t run;
} chosen;

typedef struct adding {
    sm_summing *summing;
    sm_snapshot snapshot;
    SM_VEC(chosen) profiles; /* those that pass, shot after shot */
    size_t next_shot, next_profile;
    sm_shot **shot_of_slot;
} adding;

static int compare_profiles(const void *left, const void *right, void *profiles)
{
    const sm_stored *a = ((chosen *)profiles)[*(const uint32_t *)left].stored,
                    *b = ((chosen *)profiles)[*(const uint32_t *)right].stored;
    if (a->time_ns != b->time_ns)
        return SM_ORDER(a->time_ns, b->time_ns);
    return a->id.high != b->id.high ? SM_ORDER(a->id.high, b->id.high) : SM_ORDER(a->id.low, b->id.low);
}

static sm_status assign_runs(adding *a)
{
    sm_summing *s = a->summing;
    for (size_t k = 0; k < a->snapshot.count; k++) {
        const sm_shot *shot = &a->snapshot.at[k];
        for (size_t i = 0; i < shot->passing.count; i++)
            SM_TRY(
                SM_VEC_PUSH(&a->profiles, (chosen){&shot->segment.batch.stored.at[shot->passing.at[i]], 0}));
    }
    if (!s->runs) {
        s->run_sizes[0] = a->profiles.count;
        return SM_OK;
    }
    uint32_t *order = SM_NEW_ARRAY(uint32_t, a->profiles.count);
    if (!order)
        return SM_ERR_MEMORY;
    for (uint32_t i = 0; i < a->profiles.count; i++)
        order[i] = i;
    qsort_r(order, a->profiles.count, sizeof *order, compare_profiles, a->profiles.at);
    for (uint64_t i = 0; i < a->profiles.count; i++) {
        uint32_t run = i < s->kind->profiles ? (uint32_t)(1 + i * s->runs / s->kind->profiles) : s->runs;
        a->profiles.at[order[i]].run = run;
        s->run_sizes[run]++;
    }
    free(order);
    return SM_OK;
}

static sm_status claim(void *context, size_t slot, bool *last, sm_error *error)
{
    (void)error;
    adding *a = context;
    a->shot_of_slot[slot] = &a->snapshot.at[a->next_shot++];
    *last = a->next_shot == a->snapshot.count;
    return SM_OK;
}

static sm_status decode(void *context, size_t slot, sm_error *error)
{
    const adding *a = context;
    sm_shot *shot = a->shot_of_slot[slot];
    return shot->passing.count
               ? sm_segment_read_values(&shot->segment, a->summing->lines, a->summing->addresses, error)
               : SM_OK;
}

static sm_status import_labels(const sm_summing *s, sm_importer *importer, sm_labels_id *id)
{
    if (!s->labels || !s->label_key.size) {
        id->row *= s->labels;
        return sm_import_labels(importer, id);
    }
    const sm_label *found = sm_profile_find_label(importer->from, *id, s->label_key);
    sm_label label = found ? *found : (sm_label){0};
    SM_TRY(sm_import_string(importer, &label.key));
    SM_TRY(sm_import_string(importer, &label.text));
    SM_TRY(sm_import_string(importer, &label.unit));
    return sm_profile_labels(importer->to, &label, found != NULL, id);
}

static sm_status add_rows(const sm_summing *s, const sm_shot *shot, sm_importer *importer, sm_part part,
                          uint32_t own_run, uint32_t run)
{
    const sm_sums *sums = &importer->from->parts[part];
    sm_row_range rows = sm_sums_of_runs(sums, own_run, own_run);
    sm_labels_id own_labels = {UINT32_MAX}, labels = SM_NO_LABELS;
    for (uint32_t own_row = rows.begin, row; own_row < rows.end; own_row++) {
        sm_sum_key key = sums->keys.at[own_row];
        if (key.labels.row >= shot->set_count || !shot->set_passes[key.labels.row])
            continue;
        if (key.labels.row != own_labels.row) {
            labels = own_labels = key.labels;
            SM_TRY(import_labels(s, importer, &labels));
        }
        SM_TRY(sm_import_stack(importer, &key.stack));
        SM_TRY(sm_profile_row(s->profile, part, (sm_sum_key){key.stack, labels, run}, &row));
        for (sm_metric_id m = {0}; m.row < s->profile->metrics.count; m.row++)
            SM_TRY(sm_profile_add(s->profile, part, row, m, sm_sums_value(sums, m, own_row)));
    }
    return SM_OK;
}

static sm_status add(void *context, size_t slot, sm_error *error)
{
    (void)error;
    adding *a = context;
    sm_shot *shot = a->shot_of_slot[slot];
    sm_importer importer = {shot->segment.batch.profile, .to = a->summing->profile};
    sm_status status = SM_OK;
    for (size_t i = 0; i < shot->passing.count; i++, a->next_profile++) {
        for (sm_part part = 0; part < SM_PART_COUNT && !status; part++)
            status = add_rows(a->summing, shot, &importer, part, shot->passing.at[i] + 1,
                              a->profiles.at[a->next_profile].run);
    }
    sm_importer_fini(&importer);
    sm_segment_fini(&shot->segment);
    return status;
}

sm_status sm_folder_sum(sm_store *store, sm_summing *summing, sm_error *error)
{
    adding a = {summing, .shot_of_slot = SM_NEW_ARRAY(sm_shot *, sm_pipeline_slots(summing->threads))};
    sm_status status = a.shot_of_slot
                           ? sm_snapshot_take(&a.snapshot, store, summing->filter, summing->kind, error)
                           : SM_ERR_MEMORY;
    if (!status && a.snapshot.count)
        status = assign_runs(&a);
    if (!status && a.snapshot.count)
        status = sm_pipeline_run(&(sm_pipeline){&a, summing->threads, claim, decode, add}, error);
    sm_snapshot_fini(&a.snapshot);
    SM_VEC_FINI(&a.profiles);
    free(a.shot_of_slot);
    return status;
}
