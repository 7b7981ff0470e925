/* Files are read in parallel, and each of their runs is annotated with its service, labels, time and id. They
 * are then gathered in order, in one batch for each service and kind. */
#include "store/push.h"

#include <sys/stat.h>
#include <time.h>

#include "base/pipeline.h"
#include "model/rewrite.h"
#include "read/read.h"
#include "store/function_matching.h"
#include "store/kind.h"

/* Escaped, it must fit in a file's name. */
enum { MAX_SERVICE_BYTES = 80 };

typedef struct annotator {
    sm_batch *batch;
    const sm_push *push;
    const char *name;
    sm_error *error;
    SM_VEC(sm_label) labels;
    sm_u32_vec annotated; /* by label set: what it becomes, plus one */
    sm_u32_vec position;  /* by label set: where it was last put in the batch's, plus one */
    sm_content_ids ids;
    sm_buffer bytes;
} annotator;

static bool is_replaced(const annotator *s, const sm_label *label)
{
    for (size_t i = 0; i < s->push->annotation.tests.count; i++) {
        if (sm_slice_equal(s->push->annotation.tests.at[i].key,
                           sm_profile_text(s->batch->profile, label->key)))
            return true;
    }
    return false;
}

static sm_status add_label(annotator *s, sm_slice key, sm_slice value)
{
    sm_label label = {0};
    SM_TRY(sm_profile_string(s->batch->profile, key, &label.key));
    SM_TRY(sm_profile_string(s->batch->profile, value, &label.text));
    return SM_VEC_PUSH(&s->labels, label);
}

static sm_status annotate_labels(annotator *s, sm_labels_id *id)
{
    sm_profile *profile = s->batch->profile;
    SM_TRY(SM_VEC_COVER(&s->annotated, (size_t)id->row + 1));
    uint32_t *known = &s->annotated.at[id->row];
    if (!*known) {
        s->labels.count = 0;
        for (sm_labels_id set = *id; set.row; set = profile->labels.at[set.row].rest) {
            if (!is_replaced(s, &profile->labels.at[set.row]))
                SM_TRY(SM_VEC_PUSH(&s->labels, profile->labels.at[set.row]));
        }
        for (size_t i = 0; i < s->push->annotation.tests.count; i++)
            SM_TRY(add_label(s, s->push->annotation.tests.at[i].key, s->push->annotation.tests.at[i].value));
        SM_TRY(sm_profile_labels(profile, s->labels.at, s->labels.count, id));
        *known = id->row + 1;
    }
    id->row = *known - 1;
    return SM_OK;
}

/* Rows without a value go, as in a .mill file, so that a converted profile keeps its id. */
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

static bool is_property(const sm_profile *profile, const sm_property *property, uint32_t source,
                        const char *key)
{
    return property->source == source && sm_slice_is(sm_profile_text(profile, property->key), key);
}

/* A request too short to sample still counts in a mean, so the sampler gives its labels as properties. */
static sm_status labels_without_rows(annotator *s, uint32_t source, sm_labels_id *id)
{
    sm_profile *profile = s->batch->profile;
    s->labels.count = 0;
    for (size_t i = 0; i < profile->properties.count; i++) {
        sm_slice value = sm_profile_text(profile, profile->properties.at[i].text), key;
        if (is_property(profile, &profile->properties.at[i], source, "label") &&
            sm_slice_next(&value, '=', &key) && value.at)
            SM_TRY(add_label(s, key, value));
    }
    SM_TRY(sm_profile_labels(profile, s->labels.at, s->labels.count, id));
    return annotate_labels(s, id);
}

static sm_status find_set(annotator *s, const sm_stored *stored, sm_labels_id labels, size_t *position)
{
    sm_batch *batch = s->batch;
    SM_TRY(SM_VEC_COVER(&s->position, (size_t)labels.row + 1));
    if (s->position.at[labels.row] <= stored->label_sets.begin) {
        SM_TRY(SM_VEC_PUSH(&batch->label_sets, labels));
        SM_TRY(SM_VEC_COVER(&batch->totals, batch->label_sets.count * batch->profile->metrics.count));
        s->position.at[labels.row] = (uint32_t)batch->label_sets.count;
    }
    *position = s->position.at[labels.row] - 1;
    return SM_OK;
}

static sm_status add_label_sets(annotator *s, sm_stored *stored, uint32_t source, uint32_t run)
{
    sm_batch *batch = s->batch;
    size_t width = batch->profile->metrics.count, position;
    stored->label_sets.begin = (uint32_t)batch->label_sets.count;
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        const sm_sums *sums = &batch->profile->parts[part];
        sm_row_range rows = sm_sums_of_runs(sums, run, run);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            SM_TRY(find_set(s, stored, sums->keys.at[row].labels, &position));
            for (sm_metric_id m = {0}; m.row < width && part != SM_PART_EDGES; m.row++)
                batch->totals.at[position * width + m.row] += sm_sums_value(sums, m, row);
        }
    }
    if (batch->label_sets.count == stored->label_sets.begin) {
        sm_labels_id labels;
        SM_TRY(labels_without_rows(s, source, &labels));
        SM_TRY(find_set(s, stored, labels, &position));
    }
    stored->label_sets.end = (uint32_t)batch->label_sets.count;
    return SM_OK;
}

static void set_time(const annotator *s, sm_stored *stored, const sm_source *source, int64_t file_time_s)
{
    bool has_own = source->start_ns > 0 && source->start_ns / SM_NS_PER_S < SM_STORE_END_S;
    int64_t time_s = s->push->time_s >= 0 ? s->push->time_s : file_time_s;
    time_s = time_s < 0 ? 0 : time_s < SM_STORE_END_S ? time_s : SM_STORE_END_S - 1;
    stored->is_dated = has_own || s->push->time_s >= 0;
    stored->time_ns = has_own && s->push->time_s < 0 ? source->start_ns : time_s * SM_NS_PER_S;
}

static sm_run_id take_id(sm_buffer *bytes)
{
    sm_slice all = sm_buffer_slice(bytes);
    XXH128_hash_t hash = XXH3_128bits(all.at, all.size);
    bytes->count = 0;
    return (sm_run_id){hash.high64, hash.low64};
}

/* The rows' hashes are added, so their order does not matter. */
static sm_run_id hash_rows(annotator *s, uint32_t run)
{
    const sm_profile *profile = s->batch->profile;
    sm_run_id sum = {0};
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        const sm_sums *sums = &profile->parts[part];
        sm_row_range rows = sm_sums_of_runs(sums, run, run);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            sm_hashed_number(&s->bytes, part);
            sm_hashed_number(&s->bytes, s->ids.stacks.at[sums->keys.at[row].stack.row]);
            sm_hashed_number(&s->bytes, s->ids.labels.at[sums->keys.at[row].labels.row]);
            for (sm_metric_id m = {0}; m.row < profile->metrics.count; m.row++)
                sm_hashed_number(&s->bytes, (uint64_t)sm_sums_value(sums, m, row));
            sm_run_id id = take_id(&s->bytes);
            sum = (sm_run_id){sum.high + id.high, sum.low + id.low};
        }
    }
    return sum;
}

static void identify(annotator *s, uint32_t source, uint32_t run, uint32_t position_in_source)
{
    const sm_profile *profile = s->batch->profile;
    sm_stored *stored = &s->batch->stored.at[run - 1];
    sm_run_id rows = hash_rows(s, run);
    uint64_t label_sets = 0;
    for (uint32_t i = stored->label_sets.begin; i < stored->label_sets.end; i++)
        label_sets += s->ids.labels.at[s->batch->label_sets.at[i].row];
    const uint64_t numbers[] = {s->batch->kind,     stored->is_dated ? (uint64_t)stored->time_ns : UINT64_MAX,
                                position_in_source, label_sets,
                                rows.high,          rows.low};
    for (size_t i = 0; i < SM_COUNT(numbers); i++)
        sm_hashed_number(&s->bytes, numbers[i]);
    for (size_t i = 0; i < profile->properties.count; i++) {
        if (is_property(profile, &profile->properties.at[i], source, "run_id"))
            sm_hashed_string(&s->bytes, profile, profile->properties.at[i].text);
    }
    stored->id = take_id(&s->bytes);
}

static sm_status find_service(annotator *s)
{
    sm_batch *batch = s->batch;
    const sm_profile *profile = batch->profile;
    batch->service = s->push->annotation.service;
    for (size_t i = 0; i < batch->label_sets.count && !s->push->annotation.service.size; i++) {
        const sm_label *label = sm_profile_find_label(profile, batch->label_sets.at[i], SM_SLICE("service"));
        sm_slice own = sm_profile_text(profile, label ? label->text : (sm_string_id){0});
        if (i && !sm_slice_equal(own, batch->service))
            return sm_fail(s->error, SM_ERR_NOT_FOUND,
                           "%s has several values of the label `service`; give --service", s->name);
        batch->service = own;
    }
    if (batch->service.size > MAX_SERVICE_BYTES)
        return sm_fail(s->error, s->push->annotation.service.size ? SM_ERR_ARGUMENT : SM_ERR_LIMIT,
                       "%s: the name of a service can have up to %d bytes", s->name, MAX_SERVICE_BYTES);
    if (batch->service.size)
        return SM_OK;
    batch->stored.count = 0;
    return profile->parts[SM_PART_SAMPLES].keys.count || sm_profile_has_edges(profile)
               ? sm_fail(s->error, SM_ERR_NOT_FOUND, "%s has no label `service`; give --service", s->name)
               : SM_OK;
}

static sm_status annotate_runs(annotator *s, int64_t file_time_s)
{
    sm_batch *batch = s->batch;
    sm_profile *profile = batch->profile;
    if (!profile->metrics.count || !profile->run_count)
        return sm_fail(s->error, SM_ERR_FORMAT, "%s holds no profile data", s->name);
    sm_rewrite rewrite;
    sm_rewrite_init(&rewrite, profile);
    sm_status status = annotate_rows(s, &rewrite);
    sm_rewrite_fini(&rewrite);
    SM_TRY(status);
    SM_TRY(sm_kind_id(profile, &batch->kind));
    SM_TRY(sm_store_shared_names(profile, &batch->namesakes));
    if (sm_profile_is_damaged(profile))
        SM_TRY(SM_VEC_PUSH(&batch->namesakes, SM_DAMAGED_MARK));
    for (uint32_t source = 0, run = 1; source < profile->sources.count; source++) {
        for (uint32_t i = 0; i < profile->sources.at[source].runs; i++, run++) {
            sm_stored stored = {.namesakes = {0, (uint32_t)batch->namesakes.count}};
            set_time(s, &stored, &profile->sources.at[source], file_time_s);
            SM_TRY(add_label_sets(s, &stored, source, run));
            SM_TRY(SM_VEC_PUSH(&batch->stored, stored));
        }
    }
    SM_TRY(sm_content_ids_init(&s->ids, profile));
    for (uint32_t source = 0, run = 1; source < profile->sources.count; source++) {
        for (uint32_t i = 0; i < profile->sources.at[source].runs; i++, run++)
            identify(s, source, run, i);
    }
    SM_TRY(s->bytes.status);
    return find_service(s);
}

/* The batch comes with only `profile`, which was read with everything but events. It gets one stored profile
 * for each run, or none if there is neither a value nor a service. `file_time_s` is for a profile that has no
 * time. */
static sm_status annotate(sm_batch *batch, const sm_push *push, const char *name, int64_t file_time_s,
                          sm_error *error)
{
    annotator s = {batch, push, name, .error = error};
    sm_status status = annotate_runs(&s, file_time_s);
    SM_VEC_FINI(&s.labels);
    SM_VEC_FINI(&s.annotated);
    SM_VEC_FINI(&s.position);
    sm_content_ids_fini(&s.ids);
    sm_buffer_fini(&s.bytes);
    return status;
}

/* Each put is a file or several parts on disk, so they should be large; these bound the memory. */
enum { MAX_PROFILES = 5000, MAX_ROWS = 1000000, SMALL_FILE_BYTES = 8 * 1024 * 1024 };

typedef struct job {
    size_t input;
    sm_batch batch;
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
    size_t profiles, rows; /* in all of those */
} pushing;

static sm_status claim(void *context, size_t slot, bool *last, sm_error *error)
{
    (void)error;
    pushing *p = context;
    p->jobs[slot].input = p->next++;
    *last = p->next == p->paths->list.count;
    return SM_OK;
}

static sm_status read_and_annotate(const pushing *p, job *j)
{
    sm_path *path = &p->paths->list.at[j->input];
    sm_read_options options = *p->push->options;
    options.lines = options.addresses = options.labels = options.runs = true;
    options.events = SM_EVENTS_NONE;
    if (path->is_regular && path->size_bytes <= SMALL_FILE_BYTES)
        options.threads = 1;
    SM_TRY(sm_read(&(sm_paths){.list = {path, 1, 1}}, &options, &j->batch.profile, &j->reason));
    struct stat file;
    bool has_time =
        strcmp(path->name, "-") != 0 && (path->is_regular || path->is_bundle) && stat(path->name, &file) == 0;
    return annotate(&j->batch, p->push, path->name, has_time ? file.st_mtime : time(NULL), &j->reason);
}

static sm_status work(void *context, size_t slot, sm_error *error)
{
    (void)error;
    const pushing *p = context;
    job *j = &p->jobs[slot];
    sm_batch_fini(&j->batch);
    j->reason.message[0] = '\0';
    j->status = read_and_annotate(p, j);
    return SM_OK;
}

static void forget_gatherings(pushing *p)
{
    for (size_t i = 0; i < p->gatherings.count; i++) {
        sm_batch_fini(&p->gatherings.at[i].batch);
        SM_DICT_FINI(&p->gatherings.at[i].ids);
    }
    p->gatherings.count = p->profiles = p->rows = 0;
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
    }
    p->profiles += file->stored.count;
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        p->rows += file->profile->parts[part].keys.count;
    return sm_batch_copy(&g->batch, file, 0, SM_STORE_END_S);
}

static sm_status join(void *context, size_t slot, sm_error *error)
{
    pushing *p = context;
    const sm_push *push = p->push;
    job *j = &p->jobs[slot];
    if (j->status) {
        sm_status status =
            push->was_refused ? push->was_refused(push->context, j->input, j->status, &j->reason) : j->status;
        if (status)
            *error = j->reason;
        return status;
    }
    if (push->was_read)
        push->was_read(push->context, j->batch.profile);
    if (j->batch.stored.count)
        SM_TRY(gather(p, &j->batch));
    bool is_full = p->profiles >= MAX_PROFILES || p->rows >= MAX_ROWS;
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
        sm_batch_fini(&p.jobs[slot].batch);
    free(p.jobs);
    forget_gatherings(&p);
    SM_VEC_FINI(&p.gatherings);
    return status;
}
