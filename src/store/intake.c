/* The runs get the labels and the time that were given, and then their ids. Only then do they lose their
 * secrets, so that they have the ids that they have as a file. */
#include "store/intake.h"

#include <time.h>

#include "model/kind.h"
#include "model/labels.h"
#include "model/rewrite.h"
#include "model/run_parts.h"
#include "model/runs.h"
#include "model/secrets.h"
#include "read/read.h"
#include "store/event_files.h"
#include "store/function_matching.h"
#include "store/kind.h"
#include "store/store.h"

typedef struct annotator {
    const sm_store_filter *annotation;
    int64_t time_s;
    const sm_path *path;
    sm_error *error;
    sm_profile *profile;
    sm_former_runs former;
    SM_VEC(sm_stored) stored; /* by run, from 0 */
    sm_labels_id given;
    sm_u32_vec annotated; /* by label set: what it becomes, plus one */
    sm_u32_vec position;  /* by label set: where it was last put in the batch's, plus one */
} annotator;

static sm_status annotate_labels(annotator *s, sm_labels_id *id)
{
    SM_TRY(SM_VEC_COVER(&s->annotated, (size_t)id->row + 1));
    uint32_t *known = &s->annotated.at[id->row];
    if (!*known) {
        SM_TRY(sm_labels_override(s->profile, id, s->given));
        *known = id->row + 1;
    }
    id->row = *known - 1;
    return SM_OK;
}

/* Rows without a value go, as in a .mill file. */
static sm_status annotate_rows(annotator *s, sm_rewrite *rewrite)
{
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        for (uint32_t row = 0; row < rewrite->old[part].keys.count; row++) {
            sm_sum_key key = rewrite->old[part].keys.at[row];
            if (sm_sums_is_zero(&rewrite->old[part], row))
                continue;
            key.run += !key.run;
            SM_TRY(annotate_labels(s, &key.labels));
            SM_TRY(sm_rewrite_carry(rewrite, part, row, part, key, SM_CARRY_ALL));
        }
    }
    return SM_OK;
}

static sm_status annotate_events(annotator *s, sm_events *table)
{
    for (uint32_t row = 0; s->given.row && row < table->count; row++) {
        sm_labels_id labels = {(uint32_t)sm_events_get(table, SM_EVENT_LABELS, row)};
        SM_TRY(annotate_labels(s, &labels));
        SM_TRY(sm_events_set(table, SM_EVENT_LABELS, row, labels.row));
    }
    return SM_OK;
}

/* A run that came with an id keeps it, unless its labels or its time change. */
static sm_status annotate_run(annotator *s, sm_run *run)
{
    const sm_run before = *run;
    SM_TRY(annotate_labels(s, &run->labels));
    if (s->time_s >= 0) {
        /* 0 would mean none. */
        run->start_ns = sm_clamp(s->time_s * SM_NS_PER_S, 1, SM_TIME_END_NS - SM_NS_PER_S);
        run->has_file_time = false;
    }
    if (run->labels.row != before.labels.row || run->start_ns != before.start_ns)
        run->id = (sm_run_id){0};
    return SM_OK;
}

static sm_status annotate(annotator *s)
{
    sm_profile *profile = s->profile;
    SM_TRY(sm_store_filter_as_labels(s->annotation, profile, &s->given));
    SM_TRY(sm_profile_find_run_labels(profile));
    for (size_t i = 0; i < profile->runs.count; i++)
        SM_TRY(annotate_run(s, &profile->runs.at[i]));
    for (size_t i = 0; i < s->former.labels.count; i++)
        SM_TRY(annotate_labels(s, &s->former.labels.at[i]));
    for (size_t i = 0; i < profile->tables.count; i++)
        SM_TRY(annotate_events(s, &profile->tables.at[i]));
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    sm_status status = annotate_rows(s, &rewrite);
    sm_rewrite_fini(&rewrite);
    return status;
}

static sm_status list_stored(annotator *s, const sm_former_id *former, int64_t changed_ns)
{
    const sm_profile *profile = s->profile;
    sm_stored_file file = {.last_run = profile->runs.at[profile->run_count - 1].id};
    file.lacks_start = !s->path->is_spooled && sm_profile_parts(profile).first > 1;
    bool is_appended = profile->run_count > 1 && !profile->sources.at[0].is_stored && s->path->changed_ns &&
                       !s->path->offset_bytes;
    if (is_appended)
        file.made_ns = sm_path_made_ns(s->path);
    /* A copy that keeps its original's time is younger than that, and its content may be of any age. */
    file.made_ns *= file.made_ns <= changed_ns;
    sm_alias_finder finder = {.profile = profile};
    for (uint32_t i = 0; i < profile->run_count; i++) {
        const sm_run *run = &profile->runs.at[i];
        file.may_have_grown = is_appended && run->has_file_time;
        SM_TRY(SM_VEC_PUSH(&s->stored, (sm_stored){run->id, run->start_ns,
                                                   .extras.aliases = sm_alias_finder_get(&finder, i + 1),
                                                   .former = former[i], .file = file}));
    }
    return SM_OK;
}

static sm_status identify(annotator *s)
{
    int64_t changed_ns = s->path->changed_ns ? s->path->changed_ns : sm_clock_ns(CLOCK_REALTIME);
    SM_TRY(sm_profile_identify_runs(s->profile, changed_ns));
    sm_former_id *former = SM_NEW_ARRAY(sm_former_id, s->profile->run_count);
    int64_t given_ns = s->time_s < 0 ? -1 : s->profile->runs.at[0].start_ns / SM_NS_PER_S * SM_NS_PER_S;
    sm_status status = former
                           ? sm_profile_find_former_ids(s->profile, &s->former, given_ns, changed_ns, former)
                           : SM_ERR_MEMORY;
    status = status ? status : list_stored(s, former, changed_ns);
    free(former);
    return status;
}

static sm_status find_set(annotator *s, sm_batch *batch, const sm_stored *stored, sm_labels_id labels,
                          size_t *position)
{
    SM_TRY(SM_VEC_COVER(&s->position, (size_t)labels.row + 1));
    if (s->position.at[labels.row] <= stored->label_sets.begin) {
        SM_TRY(SM_VEC_PUSH(&batch->label_sets, labels));
        SM_TRY(SM_VEC_COVER(&batch->totals, batch->label_sets.count * batch->profile->metrics.count));
        s->position.at[labels.row] = (uint32_t)batch->label_sets.count;
    }
    *position = s->position.at[labels.row] - 1;
    return SM_OK;
}

static sm_status add_stored(annotator *s, sm_batch *batch, sm_stored stored)
{
    uint32_t run = (uint32_t)batch->stored.count + 1;
    size_t width = batch->profile->metrics.count, position;
    stored.namesakes.end = (uint32_t)batch->namesakes.count;
    stored.label_sets.begin = (uint32_t)batch->label_sets.count;
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        const sm_sums *sums = &batch->profile->parts[part];
        sm_row_range rows = sm_sums_of_runs(sums, run, run);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            SM_TRY(find_set(s, batch, &stored, sums->keys.at[row].labels, &position));
            for (sm_metric_id m = {0}; m.row < width && part != SM_PART_EDGES; m.row++)
                batch->totals.at[position * width + m.row] += sm_sums_value(sums, m, row);
        }
    }
    /* A request too short to sample still counts in a mean. */
    if (batch->label_sets.count == stored.label_sets.begin)
        SM_TRY(find_set(s, batch, &stored, sm_profile_run(batch->profile, run).labels, &position));
    stored.label_sets.end = (uint32_t)batch->label_sets.count;
    return SM_VEC_PUSH(&batch->stored, stored);
}

static sm_status find_service(const annotator *s, sm_batch *batch)
{
    const sm_profile *profile = batch->profile;
    const char *name = s->path->name;
    batch->service = s->annotation->service;
    for (size_t i = 0; i < batch->label_sets.count && !s->annotation->service.size; i++) {
        const sm_label *label = sm_profile_find_label(profile, batch->label_sets.at[i], SM_SLICE("service"));
        sm_slice own = sm_profile_text(profile, label ? label->text : (sm_string_id){0});
        if (i && !sm_slice_equal(own, batch->service))
            return sm_fail(s->error, SM_ERR_NOT_FOUND,
                           "%s has several values of the label `service`; give --service", name);
        batch->service = own;
    }
    if (batch->service.size > SM_MAX_SERVICE_BYTES)
        return sm_fail(s->error, s->annotation->service.size ? SM_ERR_ARGUMENT : SM_ERR_LIMIT,
                       "%s: the name of a service can have up to %d bytes", name, SM_MAX_SERVICE_BYTES);
    if (batch->service.size)
        return SM_OK;
    batch->stored.count = 0;
    return profile->parts[SM_PART_SAMPLES].keys.count || sm_profile_has_edges(profile)
               ? sm_fail(s->error, SM_ERR_NOT_FOUND, "%s has no label `service`; give --service", name)
               : SM_OK;
}

/* `kind_of` is by run of the file, from 0. The batch has those of `kind`. */
static sm_status fill(annotator *s, sm_batch *batch, const uint32_t *kind_of, uint32_t kind)
{
    batch->access = s->path->access;
    SM_TRY(sm_kind_id(batch->profile, &batch->kind));
    SM_TRY(sm_store_shared_names(batch->profile, &batch->namesakes));
    if (sm_profile_is_damaged(batch->profile))
        SM_TRY(SM_VEC_PUSH(&batch->namesakes, SM_DAMAGED_MARK));
    s->position.count = 0;
    for (size_t i = 0; i < s->stored.count; i++) {
        if (kind_of[i] == kind)
            SM_TRY(add_stored(s, batch, s->stored.at[i]));
    }
    return find_service(s, batch);
}

/* A .mill file can hold several kinds of profile. */
static sm_status divide(annotator *s, sm_intake *intake, uint32_t *kind_of)
{
    uint32_t count;
    SM_TRY(sm_kinds_number_runs(s->profile, kind_of, &count));
    SM_TRY(SM_VEC_COVER(&intake->batches, count));
    for (uint32_t kind = 0; kind < count; kind++) {
        sm_batch *batch = &intake->batches.at[kind];
        if (count > 1) {
            SM_TRY(sm_kinds_extract(s->profile, kind_of, kind, &batch->profile));
        } else {
            batch->profile = s->profile;
            s->profile = NULL;
        }
        SM_TRY(fill(s, batch, kind_of, kind));
    }
    return SM_OK;
}

static sm_status take(annotator *s, sm_intake *intake, sm_read_options options)
{
    sm_path path = *s->path;
    options.lines = options.addresses = options.labels = options.runs = true;
    sm_event_files_prepare(&options, s->annotation);
    options.former = &s->former;
    options.may_find_nothing = sm_path_was_found(&path);
    SM_TRY(sm_read(&(sm_paths){.list = {&path, 1, 1}}, &options, &s->profile, s->error));
    if (!s->profile->sources.count && options.may_find_nothing) {
        intake->skipped = s->profile;
        s->profile = NULL;
        return SM_OK;
    }
    if (!s->profile->metrics.count || !s->profile->run_count)
        return sm_fail(s->error, SM_ERR_FORMAT, "%s holds no profile data", path.name);
    SM_TRY(annotate(s));
    SM_TRY(identify(s));
    SM_TRY(sm_profile_drop_secrets(s->profile));
    SM_TRY(sm_event_files_make(s->profile, s->stored.at, &intake->event_files));
    uint32_t *kind_of = SM_NEW_ARRAY(uint32_t, s->profile->run_count);
    sm_status status = kind_of ? divide(s, intake, kind_of) : SM_ERR_MEMORY;
    free(kind_of);
    return status;
}

sm_status sm_intake_read(sm_intake *intake, const sm_path *path, sm_read_options options,
                         const sm_store_filter *annotation, int64_t time_s, sm_error *error)
{
    annotator s = {annotation, time_s, path, .error = error};
    sm_status status = take(&s, intake, options);
    sm_profile_free(s.profile);
    SM_VEC_FINI(&s.former.labels);
    SM_VEC_FINI(&s.stored);
    SM_VEC_FINI(&s.annotated);
    SM_VEC_FINI(&s.position);
    return status;
}

void sm_intake_fini(sm_intake *intake)
{
    for (size_t i = 0; i < intake->batches.count; i++)
        sm_batch_fini(&intake->batches.at[i]);
    SM_VEC_FINI(&intake->batches);
    sm_arena_fini(&intake->event_files);
    sm_profile_free(intake->skipped);
    intake->skipped = NULL;
}
