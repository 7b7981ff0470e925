/* The parts are merged in order, and then all get the labels of the last. */
#include "read/part_join.h"

#include "base/number.h"
#include "events/one_run.h"
#include "io/input.h"
#include "io/mill_zstd.h"
#include "model/labels.h"
#include "model/merge.h"
#include "model/quantity.h"
#include "model/rewrite.h"
#include "model/runs.h"
#include "model/snapshots.h"

sm_status sm_part_file_read(const char *name, bool with_events, sm_buffer *bytes, sm_profile *profile,
                            sm_error *error)
{
    uint64_t offset;
    sm_error reason = {""};
    bytes->count = 0;
    sm_profile_clear(profile);
    SM_TRY(sm_input_read_whole(name, bytes, error));
    const sm_mill_reading reading = {&sm_mill_zstd, .lines = true,         .addresses = true, .labels = true,
                                     .runs = true,  .events = with_events, &offset,           &reason};
    sm_status status = sm_mill_decode(sm_buffer_slice(bytes), &reading, profile);
    return status ? sm_fail(error, status, "%s: %s", name, sm_error_text(&reason, status)) : SM_OK;
}

typedef struct joining {
    const sm_part_files *files;
    bool with_events;
    sm_joined_run *joined;
    sm_error *error;
    sm_profile *part;
    sm_importer importer;
    sm_merger merger;
    bool is_unfinished, is_empty; /* of the last part so far */
} joining;

static sm_status add_part(joining *j, const sm_part_file *file)
{
    sm_joined_run *joined = j->joined;
    sm_status status = sm_part_file_read(file->name, j->with_events, &joined->file, j->part, j->error);
    if (status == SM_ERR_IO && sm_file_has_gone(file->name)) {
        joined->has_lost = true;
        sm_error_blank(j->error);
        return SM_OK;
    }
    SM_TRY(status);
    /* Since the listing, the run may have ended in this one file, or a shipper may have joined it. */
    if (!sm_profile_part(j->part)) {
        joined->was_whole = true;
        joined->range = sm_profile_parts(j->part);
        joined->range = joined->range.first ? joined->range : (sm_part_range){1, 1};
        return SM_OK;
    }
    joined->range = (sm_part_range){j->merger.sum ? joined->range.first : file->part, file->part};
    j->is_unfinished = sm_profile_property(j->part, 0, SM_PROPERTY_UNFINISHED).row != 0;
    j->is_empty = !j->part->parts[SM_PART_SAMPLES].keys.count;
    SM_TRY(sm_profile_find_quantities(j->part));
    return sm_merger_add(&j->merger, j->part, 1, &j->importer, j->error);
}

/* A part without samples has its labels only as text. A number among them, such as `status`, is a number
 * again unless the first part had text there. */
static void restore_number(const sm_profile *profile, sm_label *label)
{
    const sm_label *first =
        sm_profile_find_label(profile, profile->runs.at[0].labels, sm_profile_text(profile, label->key));
    sm_slice text = sm_profile_text(profile, label->text);
    int64_t number;
    if (!(first && first->text.row) && sm_parse_i64(text, &number) && (*text.at != '0' || text.size == 1) &&
        *text.at != '+')
        *label = (sm_label){.key = label->key, .number = number};
}

static sm_status find_final_labels(const joining *j, sm_profile *profile, sm_labels_id *set)
{
    /* `killed` is only what an unfinished part would mean if nothing came after it. */
    bool is_open = j->is_unfinished && (j->files->is_running || j->files->is_partly_listed);
    SM_TRY(sm_profile_find_run_labels(profile));
    SM_VEC(sm_label) kept = {0};
    sm_status status = SM_OK;
    for (sm_labels_id at = sm_profile_run(profile, profile->run_count).labels; at.row && !status;
         at = profile->labels.at[at.row].rest) {
        sm_label label = profile->labels.at[at.row];
        if (j->is_empty)
            restore_number(profile, &label);
        if (!is_open || !sm_slice_is(sm_profile_text(profile, label.key), SM_LABEL_OUTCOME))
            status = SM_VEC_PUSH(&kept, label);
    }
    status = status ? status : sm_profile_labels(profile, kept.at, kept.count, set);
    SM_VEC_FINI(&kept);
    return status;
}

static sm_status take_labels(void *final, sm_profile *profile, sm_labels_id *set)
{
    (void)profile;
    *set = *(sm_labels_id *) final;
    return SM_OK;
}

static sm_status finish(joining *j, sm_profile *profile)
{
    uint32_t count = profile->run_count;
    sm_run run = {.size = 1};
    profile->same_as.count = 0; /* in one process, two functions that differ are not versions of one */
    for (size_t i = 0; i < profile->damage.count; i++)
        profile->damage.at[i].count = profile->damage.at[i].is_note ? 1 : profile->damage.at[i].count;
    SM_TRY(find_final_labels(j, profile, &run.labels));
    SM_TRY(sm_profile_replace_labels(profile, take_labels, &run.labels));
    SM_TRY(sm_profile_join_snapshots(profile));
    SM_TRY(sm_profile_make_one_run(profile));
    SM_TRY(sm_profile_set_run(profile, 1, run));
    sm_profile_drop_property(profile, "label");
    SM_TRY(sm_profile_close_parts(profile, j->joined->range, count));
    return sm_mill_encode(profile, NULL, &j->joined->file);
}

static sm_status join(joining *j)
{
    for (size_t i = 0; i < j->files->count && !j->joined->was_whole; i++) {
        if (!j->files->at[i].is_stale)
            SM_TRY(add_part(j, &j->files->at[i]));
    }
    if (j->joined->was_whole)
        return SM_OK;
    j->joined->file.count = 0;
    return j->merger.sum ? finish(j, j->merger.sum) : SM_OK;
}

sm_status sm_parts_join(const sm_part_files *files, bool with_events, sm_joined_run *joined, sm_error *error)
{
    joining j = {files, with_events, joined, error, .part = sm_profile_new()};
    sm_profile *sum;
    sm_status status = sm_merger_finish(&j.merger, j.part ? join(&j) : SM_ERR_MEMORY, &sum);
    sm_profile_free(sum);
    sm_importer_fini(&j.importer);
    sm_profile_free(j.part);
    return status;
}
