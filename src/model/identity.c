/* Hashing runs. */
#include "model/identity.h"

#include <endian.h>

#include "base/dates.h"
#include "base/number.h"
#include "model/content_ids.h"
#include "model/kind.h"
#include "model/run_parts.h"
#include "model/runs.h"

enum { KEY_NUMBERS = 3 }; /* of a row, before its values */

/* What an id covers of a run's values. */
typedef struct content {
    uint64_t label_sets;
    sm_run_id rows;
} content;

typedef struct identifier {
    sm_profile *profile;
    uint64_t kind;
    SM_VEC(sm_metric_id) metrics; /* the kind's */
    size_t next_own_kind;
    sm_row_range properties; /* of the current source */
    sm_u64_vec row;          /* the numbers of one row */
    SM_DICT(uint64_t) label_sets;
    SM_DICT(sm_run_id) met; /* the id of the first of each group of equal runs */
    sm_u32_vec equals;      /* by row of `met`: how many there have been */
    sm_buffer bytes;
} identifier;

static sm_run_id hash_wide(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (sm_run_id){hash.high64, hash.low64};
}

static sm_status add_label_set(identifier *s, uint64_t id, content *sum)
{
    uint32_t before = s->label_sets.count, row;
    SM_TRY(SM_DICT_INTERN(&s->label_sets, &id, &row));
    sum->label_sets += row < before ? 0 : id;
    return SM_OK;
}

/* Hashes are added, so their order does not matter. Rows without a value do not count, since a .mill file
 * leaves them out. `of_all`, unless NULL, stands for the labels of every row. */
static sm_status hash_content(identifier *s, uint32_t run, const sm_labels_id *of_all, content *sum)
{
    const sm_profile *profile = s->profile;
    const sm_content_ids *ids = &profile->content_ids;
    uint64_t *numbers = s->row.at, *values = numbers + KEY_NUMBERS;
    *sum = (content){0};
    SM_DICT_CLEAR(&s->label_sets);
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        const sm_sums *sums = &profile->parts[part];
        sm_row_range rows = sm_sums_of_runs(sums, run, profile->run_count > 1 ? run : 0);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            uint64_t any = 0, labels = ids->labels.at[of_all ? of_all->row : sums->keys.at[row].labels.row];
            for (size_t i = 0; i < s->metrics.count; i++)
                any |= values[i] = htole64((uint64_t)sm_sums_value(sums, s->metrics.at[i], row));
            if (!any)
                continue;
            if (!s->label_sets.count || numbers[2] != htole64(labels))
                SM_TRY(add_label_set(s, labels, sum));
            numbers[0] = htole64(part);
            numbers[1] = htole64(ids->stacks.at[sums->keys.at[row].stack.row]);
            numbers[2] = htole64(labels);
            sm_run_id id = hash_wide(numbers, (KEY_NUMBERS + s->metrics.count) * sizeof *numbers);
            sum->rows = (sm_run_id){sum->rows.high + id.high, sum->rows.low + id.low};
        }
    }
    if (!s->label_sets.count)
        sum->label_sets = ids->labels.at[sm_profile_run(profile, run).labels.row];
    return SM_OK;
}

static sm_run_id hash_run(identifier *s, const content *values, uint64_t time, uint32_t number)
{
    const sm_profile *profile = s->profile;
    const uint64_t numbers[] = {s->kind,         time, number, values->label_sets, values->rows.high,
                                values->rows.low};
    s->bytes.count = 0;
    for (size_t i = 0; i < SM_COUNT(numbers); i++)
        sm_hashed_number(&s->bytes, numbers[i]);
    for (uint32_t i = s->properties.begin; i < s->properties.end; i++) {
        if (sm_slice_is(sm_profile_text(profile, profile->properties.at[i].key), SM_PROPERTY_RUN_ID))
            sm_hashed_string(&s->bytes, profile, profile->properties.at[i].text);
    }
    return hash_wide(sm_buffer_slice(&s->bytes).at, s->bytes.count);
}

/* A run that was joined from parts has halves that differ by a hash of the sampler's id and its last part. So
 * sm_run_id_timeless() stays the same when its first parts are deleted. */
static void mark_last_part(identifier *s, sm_run_id *id)
{
    const sm_profile *profile = s->profile;
    sm_string_id samplers = {0};
    uint32_t last = 0;
    for (uint32_t i = s->properties.begin; i < s->properties.end; i++) {
        sm_property property = profile->properties.at[i];
        if (sm_slice_is(sm_profile_text(profile, property.key), SM_PROPERTY_RUN_ID))
            samplers = property.text;
        else if (sm_slice_is(sm_profile_text(profile, property.key), SM_PROPERTY_PARTS))
            last = sm_part_range_parse(sm_profile_text(profile, property.text)).last;
    }
    if (!last)
        return;
    s->bytes.count = 0;
    sm_hashed_string(&s->bytes, profile, samplers);
    sm_hashed_number(&s->bytes, last);
    id->low = id->high ^ sm_hashed_take(&s->bytes);
}

/* Two requests can look the same, so a run's number among its equals is hashed too. A file's time is mixed in
 * afterwards, and equally in both halves, which is what sm_run_id_timeless() undoes. */
static sm_status identify(identifier *s, uint32_t number, sm_run *run)
{
    content values;
    uint32_t row;
    SM_TRY(hash_content(s, number, NULL, &values));
    uint64_t time = run->has_file_time ? UINT64_MAX : (uint64_t)run->start_ns;
    run->id = hash_run(s, &values, time, 0);
    if (s->profile->run_count > 1) {
        SM_TRY(SM_DICT_INTERN(&s->met, &run->id, &row));
        SM_TRY(SM_VEC_COVER(&s->equals, (size_t)row + 1));
        if (s->equals.at[row]++)
            run->id = hash_run(s, &values, time, s->equals.at[row] - 1);
    }
    mark_last_part(s, &run->id);
    uint64_t file_time = htole64((uint64_t)run->start_ns);
    uint64_t mask = run->has_file_time ? sm_hash_bytes(&file_time, sizeof file_time) : 0;
    run->id = (sm_run_id){run->id.high ^ mask, run->id.low ^ mask};
    return s->bytes.status;
}

/* Where other runs have times, the source's is merely the earliest of them. */
static int64_t shared_time(const sm_profile *profile, const sm_source *source, uint32_t first)
{
    for (uint32_t run = first; run < first + source->runs; run++) {
        if (sm_profile_run(profile, run).start_ns)
            return 0;
    }
    return source->start_ns;
}

static void enter_source(identifier *s, uint32_t source)
{
    s->properties.begin = s->properties.end;
    while (s->properties.end < s->profile->properties.count &&
           s->profile->properties.at[s->properties.end].source <= source)
        s->properties.end++;
}

static sm_status prepare(identifier *s)
{
    SM_TRY(sm_kind_id(s->profile, &s->kind));
    SM_TRY(sm_content_ids_extend(&s->profile->content_ids, s->profile));
    for (sm_metric_id m = {0}; m.row < s->profile->metrics.count; m.row++)
        SM_TRY(SM_VEC_PUSH(&s->metrics, m));
    return SM_VEC_COVER(&s->row, KEY_NUMBERS + s->metrics.count);
}

static sm_status enter_own_kind(identifier *s, const sm_own_kind *own)
{
    sm_source source = s->profile->sources.at[0];
    sm_metric metrics[SM_MAX_OWN_METRICS];
    sm_offer offers[SM_MAX_OWN_METRICS];
    source.marks_recursion = own->marks_recursion;
    s->metrics.count = 0;
    for (uint32_t i = 0; i < own->metric_count; i++) {
        SM_TRY(SM_VEC_PUSH(&s->metrics, (sm_metric_id){own->metrics[i]}));
        metrics[i] = s->profile->metrics.at[own->metrics[i]];
        offers[i] = (sm_offer){0, {i}};
    }
    const sm_profile alone = {.strings = s->profile->strings,
                              .metrics = {.at = metrics, .count = own->metric_count},
                              .divisor = 1,
                              .sources = {.at = &source, .count = 1},
                              .offers = {.at = offers, .count = own->metric_count}};
    return sm_kind_id(&alone, &s->kind);
}

sm_status sm_profile_note_own_kind(sm_profile *profile, sm_own_kind kind)
{
    kind.first_run = profile->run_count;
    if (profile->own_kinds.count) {
        const sm_own_kind *last = &profile->own_kinds.at[profile->own_kinds.count - 1];
        if (last->marks_recursion == kind.marks_recursion && last->metric_count == kind.metric_count &&
            memcmp(last->metrics, kind.metrics, kind.metric_count) == 0)
            return SM_OK;
    }
    return SM_VEC_PUSH(&profile->own_kinds, kind);
}

/* The first release converted XHGui's runs with their times only as labels. */
static int64_t labelled_time(const sm_profile *profile, const sm_source *source, const sm_run *run)
{
    bool is_converted = source->is_stored && source->runs > 1 &&
                        sm_slice_is(sm_profile_text(profile, source->producer), "XHGui");
    const sm_label *label =
        is_converted ? sm_profile_find_label(profile, run->labels, SM_SLICE("time")) : NULL;
    return label ? sm_clamp(label->number, 0, SM_TIME_END_NS / SM_NS_PER_S) * SM_NS_PER_S : 0;
}

sm_status sm_profile_date_runs(sm_profile *profile, int64_t file_time_ns)
{
    for (uint32_t i = 0, number = 1; i < profile->sources.count; i++) {
        const sm_source *source = &profile->sources.at[i];
        int64_t source_ns = shared_time(profile, source, number);
        for (uint32_t end = number + source->runs; number < end; number++) {
            sm_run run = sm_profile_run(profile, number);
            if (sm_run_has_id(&run))
                continue;
            run.start_ns = run.start_ns ? run.start_ns : labelled_time(profile, source, &run);
            run.start_ns = run.start_ns ? run.start_ns : source_ns;
            if (!sm_is_time(run.start_ns)) {
                run.start_ns = sm_clamp(file_time_ns, 0, SM_TIME_END_NS - 1);
                run.has_file_time = true;
            }
            SM_TRY(sm_profile_set_run(profile, number, run));
        }
    }
    return SM_OK;
}

static sm_status identify_all(identifier *s)
{
    sm_profile *profile = s->profile;
    for (uint32_t source = 0, number = 1; source < profile->sources.count; source++) {
        enter_source(s, source);
        for (uint32_t end = number + profile->sources.at[source].runs; number < end; number++) {
            if (sm_run_has_id(&profile->runs.at[number - 1]))
                continue;
            if (!s->row.count)
                SM_TRY(prepare(s));
            if (s->next_own_kind < profile->own_kinds.count &&
                profile->own_kinds.at[s->next_own_kind].first_run == number)
                SM_TRY(enter_own_kind(s, &profile->own_kinds.at[s->next_own_kind++]));
            SM_TRY(identify(s, number, &profile->runs.at[number - 1]));
        }
    }
    return SM_OK;
}

static void identifier_fini(identifier *s)
{
    SM_VEC_FINI(&s->metrics);
    SM_VEC_FINI(&s->row);
    SM_DICT_FINI(&s->label_sets);
    SM_DICT_FINI(&s->met);
    SM_VEC_FINI(&s->equals);
    sm_buffer_fini(&s->bytes);
}

sm_status sm_profile_identify_runs(sm_profile *profile, int64_t file_time_ns)
{
    SM_TRY(sm_profile_find_run_labels(profile));
    SM_TRY(sm_profile_date_runs(profile, file_time_ns));
    identifier s = {.profile = profile};
    sm_status status = identify_all(&s);
    identifier_fini(&s);
    return status;
}

static sm_status find_former_ids(identifier *s, const sm_former_runs *former, int64_t given_ns,
                                 int64_t file_time_ns, sm_former_id *ids)
{
    const sm_profile *profile = s->profile;
    SM_TRY(prepare(s));
    for (uint32_t source = 0, run = 0; source < profile->sources.count; source++) {
        int64_t time_ns = former->labels.count ? former->start_ns : profile->sources.at[source].start_ns;
        bool is_dated = given_ns >= 0 || sm_is_time(time_ns);
        time_ns = given_ns >= 0 ? given_ns : time_ns;
        enter_source(s, source);
        for (uint32_t place = 0; place < profile->sources.at[source].runs; place++, run++) {
            /* A converted run remembers the time of the file that may have been pushed. */
            const sm_run *own = &profile->runs.at[run];
            if (!is_dated)
                time_ns = (own->has_file_time ? own->start_ns : file_time_ns) / SM_NS_PER_S * SM_NS_PER_S;
            content values;
            SM_TRY(hash_content(s, run + 1, run < former->labels.count ? &former->labels.at[run] : NULL,
                                &values));
            ids[run] = (sm_former_id){hash_run(s, &values, is_dated ? (uint64_t)time_ns : UINT64_MAX, place),
                                      time_ns};
        }
    }
    return s->bytes.status;
}

sm_status sm_profile_find_former_ids(sm_profile *profile, const sm_former_runs *former, int64_t given_ns,
                                     int64_t file_time_ns, sm_former_id *ids)
{
    sm_run first = sm_profile_run(profile, 1);
    /* As for each file of our sampler: nothing has changed. */
    if (profile->run_count == 1 && !former->labels.count && !first.has_file_time &&
        first.start_ns == (given_ns >= 0 ? given_ns : profile->sources.at[0].start_ns)) {
        *ids = (sm_former_id){first.id, first.start_ns};
        return SM_OK;
    }
    identifier s = {.profile = profile};
    sm_status status =
        find_former_ids(&s, former, given_ns, sm_clamp(file_time_ns, 0, SM_TIME_END_NS - 1), ids);
    identifier_fini(&s);
    return status;
}
