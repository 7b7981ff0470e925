/* Describing kinds of profile. */
#include "model/kind.h"

#include "model/content_ids.h"
#include "model/copy.h"
#include "model/import.h"
#include "model/runs.h"

/* A .mill file can have several sources, some of which are only listed. */
static const sm_source *first_with_runs(const sm_profile *profile)
{
    const sm_source *source = profile->sources.at;
    while (!source->runs && source + 1 < profile->sources.at + profile->sources.count)
        source++;
    return source;
}

static bool all_offer(const sm_profile *profile, uint32_t metric)
{
    size_t lacking = 0;
    for (size_t i = 0; i < profile->sources.count; i++)
        lacking += profile->sources.at[i].runs > 0;
    for (size_t i = 0; i < profile->offers.count; i++) {
        sm_offer offer = profile->offers.at[i];
        lacking -= offer.metric.row == metric && profile->sources.at[offer.source].runs;
    }
    return !lacking;
}

static sm_source essence_of(const sm_profile *profile)
{
    const sm_source *first = first_with_runs(profile);
    sm_source source = {.format = first->format,
                        .period_name = first->period_name,
                        .period_unit = first->period_unit,
                        .period = first->period,
                        .runs = 1,
                        .is_stored = true,
                        .marks_recursion = true};
    for (size_t i = 0; i < profile->sources.count; i++) {
        source.detail |= profile->sources.at[i].detail & (SM_DETAIL_LINES | SM_DETAIL_ADDRESSES);
        source.marks_recursion &= profile->sources.at[i].marks_recursion;
    }
    return source;
}

sm_status sm_kind_id(const sm_profile *profile, uint64_t *id)
{
    sm_source source = essence_of(profile);
    sm_buffer bytes = {0};
    sm_hashed_string(&bytes, profile, source.format);
    sm_hashed_string(&bytes, profile, source.period_name);
    sm_hashed_string(&bytes, profile, source.period_unit);
    const uint64_t numbers[] = {(uint64_t)source.period, source.detail, source.marks_recursion,
                                profile->default_metric.row, (uint64_t)profile->divisor};
    for (size_t i = 0; i < SM_COUNT(numbers); i++)
        sm_hashed_number(&bytes, numbers[i]);
    for (uint32_t row = 0; row < profile->metrics.count; row++) {
        const sm_metric *metric = &profile->metrics.at[row];
        sm_hashed_string(&bytes, profile, metric->name);
        sm_hashed_string(&bytes, profile, metric->unit);
        sm_hashed_number(&bytes, metric->roles);
        sm_hashed_number(&bytes, metric->places);
        sm_hashed_number(&bytes, metric->estimated);
        sm_hashed_number(&bytes, all_offer(profile, row));
    }
    *id = sm_hashed_take(&bytes);
    sm_status status = bytes.status;
    sm_buffer_fini(&bytes);
    return status;
}

static sm_status describe(sm_importer *importer)
{
    const sm_profile *from = importer->from;
    sm_profile *to = importer->to;
    sm_source source = essence_of(from);
    SM_TRY(sm_import_string(importer, &source.format));
    SM_TRY(sm_import_string(importer, &source.period_name));
    SM_TRY(sm_import_string(importer, &source.period_unit));
    SM_TRY(SM_VEC_PUSH(&to->sources, source));
    for (uint32_t row = 0; row < from->metrics.count; row++) {
        sm_metric metric = from->metrics.at[row];
        metric.magnitude = 0;
        metric.base = 0;
        SM_TRY(sm_import_string(importer, &metric.name));
        SM_TRY(sm_import_string(importer, &metric.unit));
        SM_TRY(sm_import_string(importer, &metric.quantity));
        SM_TRY(SM_VEC_PUSH(&to->metrics, metric));
        if (all_offer(from, row))
            SM_TRY(SM_VEC_PUSH(&to->offers, (sm_offer){0, {row}}));
    }
    to->default_metric = from->default_metric;
    to->divisor = from->divisor;
    to->run_count = 1;
    return SM_OK;
}

sm_status sm_kind_describe(const sm_profile *profile, sm_profile **description)
{
    sm_importer importer = {profile, .to = sm_profile_new()};
    sm_status status = importer.to ? describe(&importer) : SM_ERR_MEMORY;
    if (status)
        sm_profile_free(importer.to);
    *description = status ? NULL : importer.to;
    sm_importer_fini(&importer);
    return status;
}

/* `*offer` moves past those of the source. */
static void add_source_kind(sm_buffer *bytes, const sm_profile *profile, uint32_t number, size_t *offer)
{
    const sm_source *source = &profile->sources.at[number];
    const uint64_t numbers[] = {source->format.row,
                                source->period_name.row,
                                source->period_unit.row,
                                (uint64_t)source->period,
                                source->detail & (SM_DETAIL_LINES | SM_DETAIL_ADDRESSES),
                                source->marks_recursion};
    for (size_t i = 0; i < SM_COUNT(numbers); i++)
        sm_hashed_number(bytes, numbers[i]);
    for (; *offer < profile->offers.count && profile->offers.at[*offer].source == number; ++*offer)
        sm_hashed_number(bytes, profile->offers.at[*offer].metric.row);
}

sm_status sm_kinds_number_runs(const sm_profile *profile, uint32_t *kind_of, uint32_t *count)
{
    sm_pool kinds = {0};
    sm_buffer bytes = {0};
    sm_status status = SM_OK;
    size_t offer = 0;
    for (uint32_t i = 0, kind = 0; i < profile->sources.count && !status; i++) {
        bytes.count = 0;
        add_source_kind(&bytes, profile, i, &offer);
        if (profile->sources.at[i].runs)
            status = bytes.status ? bytes.status : sm_pool_intern(&kinds, sm_buffer_slice(&bytes), &kind);
        for (uint32_t run = 0; run < profile->sources.at[i].runs; run++)
            *kind_of++ = kind;
    }
    *count = kinds.count;
    sm_pool_fini(&kinds);
    sm_buffer_fini(&bytes);
    return status;
}

/* `new_row` is zeroed, and by metric. */
static void keep_offered_metrics(sm_profile *profile, uint32_t *new_row)
{
    uint32_t kept = 0;
    for (size_t i = 0; i < profile->offers.count; i++)
        new_row[profile->offers.at[i].metric.row] |=
            profile->sources.at[profile->offers.at[i].source].runs > 0;
    for (uint32_t row = 0; row < profile->metrics.count; row++) {
        if (!new_row[row])
            continue;
        profile->metrics.at[kept] = profile->metrics.at[row];
        for (sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
            sm_i64_vec unused = sums->columns.at[kept];
            sums->columns.at[kept] = sums->columns.at[row];
            sums->columns.at[row] = unused;
        }
        new_row[row] = ++kept;
    }
    size_t offers = 0;
    for (size_t i = 0; i < profile->offers.count; i++) {
        sm_offer offer = profile->offers.at[i];
        if (new_row[offer.metric.row])
            profile->offers.at[offers++] = (sm_offer){offer.source, {new_row[offer.metric.row] - 1}};
    }
    profile->offers.count = offers;
    profile->metrics.count = kept;
    profile->default_metric.row =
        new_row[profile->default_metric.row] ? new_row[profile->default_metric.row] - 1 : 0;
}

static sm_status keep_runs_of_kind(sm_profile *profile, const uint32_t *kind_of, uint32_t kind,
                                   bool *is_dropped, uint32_t *new_row)
{
    for (uint32_t run = 1; run <= profile->run_count; run++)
        is_dropped[run] = kind_of[run - 1] != kind;
    SM_TRY(sm_profile_drop_runs(profile, is_dropped));
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(SM_VEC_COVER(&profile->parts[part].columns, profile->metrics.count));
    keep_offered_metrics(profile, new_row);
    const sm_source first = *first_with_runs(profile);
    for (sm_source *source = profile->sources.at; source < profile->sources.at + profile->sources.count;
         source++) {
        source->detail = first.detail;
        source->marks_recursion = first.marks_recursion;
    }
    return SM_OK;
}

sm_status sm_kinds_extract(const sm_profile *profile, const uint32_t *kind_of, uint32_t kind,
                           sm_profile **part)
{
    SM_TRY(sm_profile_copy(profile, false, part));
    bool *is_dropped = SM_NEW_ARRAY(bool, profile->run_count);
    uint32_t *new_row = SM_NEW_ARRAY(uint32_t, profile->metrics.count);
    sm_status status =
        is_dropped && new_row ? keep_runs_of_kind(*part, kind_of, kind, is_dropped, new_row) : SM_ERR_MEMORY;
    free(is_dropped);
    free(new_row);
    return status;
}
