/* Fitting a profile to an output format. */
#include "write/export.h"

#include <fnmatch.h>

#include "analysis/timeline.h"
#include "model/rewrite.h"
#include "model/run_parts.h"
#include "model/runs.h"
#include "model/secrets.h"
#include "transform/edges.h"
#include "transform/estimate_stacks.h"

static bool is_suggested(const sm_writer *writer, const char *path)
{
    for (const char *const *pattern = writer->patterns; path && *pattern; pattern++) {
        if (fnmatch(*pattern, sm_slice_basename(sm_slice_of(path)).at, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

const sm_writer *sm_writer_at(size_t index, const sm_writer *extra)
{
    for (size_t i = 0; i < index; i++) {
        if (!sm_writers[i])
            return NULL;
    }
    return sm_writers[index] ? sm_writers[index] : extra;
}

sm_status sm_writer_choose_with(const sm_writer *extra, const char *name, const char *path,
                                const sm_writer **writer, sm_error *error)
{
    for (size_t i = 0; (*writer = sm_writer_at(i, extra)); i++) {
        if (name ? strcmp(name, (*writer)->name) == 0 : is_suggested(*writer, path))
            return SM_OK;
    }
    if (name)
        sm_error_set(error, "cannot write '%s'; the formats are", name);
    else if (path)
        sm_error_set(error, "the name '%s' does not tell the format; add --to with one of", path);
    else
        sm_error_set(error, "name a file with -o, or add --to with one of");
    for (size_t i = 0; sm_writer_at(i, extra); i++)
        sm_error_append(error, "%s %s", i ? "," : "", sm_writer_at(i, extra)->name);
    return SM_ERR_ARGUMENT;
}

void sm_writer_read_options(const sm_writer *writer, sm_read_options *options)
{
    options->lines = writer->capacities & SM_HOLDS_LINES;
    options->addresses = writer->capacities & SM_HOLDS_ADDRESSES;
    options->labels = writer->capacities & SM_HOLDS_LABELS;
}

static bool has_files(const sm_profile *profile)
{
    for (uint32_t row = 1; row < profile->functions.count; row++) {
        if (profile->functions.at[row].file.row || profile->functions.at[row].module.row)
            return true;
    }
    return false;
}

static void note_losses(const sm_writer *writer, const sm_write_job *job)
{
    const sm_profile *profile = job->profile;
    unsigned holds = writer->capacities, has = sm_profile_detail(profile);
    const struct {
        bool is_lost;
        const char *what;
    } details[] = {{!(holds & SM_HOLDS_STACKS) && profile->parts[SM_PART_SAMPLES].keys.count, "whole stacks"},
                   {!(holds & SM_HOLDS_METRICS) && profile->metrics.count > 1, "more than one metric"},
                   {!(holds & SM_HOLDS_FILES) && has_files(profile), "files and modules"},
                   {!(holds & SM_HOLDS_LINES) && (has & SM_DETAIL_LINES), "lines"},
                   {!(holds & SM_HOLDS_ADDRESSES) && (has & SM_DETAIL_ADDRESSES), "addresses"},
                   {!(holds & SM_HOLDS_LABELS) && (has & SM_DETAIL_LABELS), "labels"},
                   {!(holds & SM_HOLDS_ORDER) && (has & SM_DETAIL_TIMES), "the order in time"}};
    sm_error text;
    size_t count = 0;
    sm_error_set(&text, "%s cannot hold", writer->name);
    for (size_t i = 0; i < SM_COUNT(details); i++) {
        if (details[i].is_lost)
            sm_error_append(&text, "%s %s", count++ ? "," : "", details[i].what);
    }
    if (details[1].is_lost)
        sm_error_append(&text, "; it gets '%s'", sm_metric_measure(profile, job->metric).name.at);
    if (count)
        sm_write_note(job, "%s", text.message);
}

static void choose_order(sm_write_job *job)
{
    sm_error reason = {"the options work on sums"};
    job->keeps_order = job->keeps_order && !sm_timeline_check(job->profile, job->metric, &reason);
    if (!job->keeps_order && (sm_profile_detail(job->profile) & SM_DETAIL_TIMES))
        sm_write_note(job, "the order in time is not kept: %s", reason.message);
    /* Without any cost there is no track, and a file needs one to name its unit. */
    job->keeps_order &= sm_metric_total(job->profile, job->metric) != 0;
}

static sm_status fit_whole(sm_profile *profile, const sm_write_job *job)
{
    profile->default_metric = job->metric;
    const sm_source *eventless = sm_profile_find_eventless(profile);
    if (eventless && profile->tables.count)
        return sm_fail(job->error, SM_ERR_NOT_FOUND,
                       "%s has only sums, so it cannot be stored with the events of other inputs",
                       sm_profile_text(profile, eventless->path).at);
    if (eventless && job->keeps_order)
        sm_write_note(job, "the input has only sums, and no events to store");
    /* A run of our sampler is stored under its id, wherever its file lay. */
    for (size_t i = 0; i < profile->properties.count; i++) {
        sm_source *source = &profile->sources.at[profile->properties.at[i].source];
        if (sm_slice_is(sm_profile_text(profile, profile->properties.at[i].key), SM_PROPERTY_RUN_ID) &&
            sm_slice_is(sm_profile_text(profile, source->format), "mill"))
            source->path = profile->properties.at[i].text;
    }
    return sm_profile_keeps_runs(profile) && !sm_profile_has_run_sizes(profile)
               ? SM_OK
               : sm_profile_join_runs(profile);
}

static sm_status run_writer(const sm_writer *writer, sm_write_job job)
{
    sm_whole_query whole = {0};
    sm_error *error = job.error;
    job.query = &whole.query;
    job.error = &whole.query.user.error;
    sm_status status = sm_whole_query_begin(&whole, job.profile, job.metric);
    status = status ? status : writer->write(&job);
    *error = *job.error;
    sm_whole_query_fini(&whole);
    return status;
}

sm_status sm_export(const sm_writer *writer, sm_profile *profile, sm_write_job job)
{
    job.profile = profile;
    SM_TRY(sm_output_restrict(job.output, sm_profile_access(profile), job.error));
    SM_TRY(sm_profile_drop_secrets(profile));
    if (writer->capacities == SM_HOLDS_ALL) {
        SM_TRY(fit_whole(profile, &job));
        return run_writer(writer, job);
    }
    /* Other formats tell metrics apart by name alone. */
    for (sm_metric_id metric = {(uint32_t)profile->metrics.count}; metric.row--;) {
        const char *name = sm_metric_unique_name(profile, metric);
        if (name)
            SM_TRY(sm_profile_string(profile, sm_slice_of(name), &profile->metrics.at[metric.row].name));
    }
    note_losses(writer, &job);
    if (writer->capacities & SM_HOLDS_ORDER)
        choose_order(&job);
    if ((writer->capacities & SM_HOLDS_STACKS) && sm_profile_has_edges(profile))
        SM_TRY(sm_profile_collapse(profile, writer->capacities & SM_HOLDS_LABELS, false));
    if (writer->capacities & SM_HOLDS_STACKS)
        SM_TRY(sm_profile_estimate_stacks(profile, job.metric));
    else
        SM_TRY(sm_profile_to_edges(profile, !(writer->capacities & SM_HOLDS_FILES)));
    if (sm_metric_measure(profile, job.metric).estimated)
        sm_write_note(&job, "the input does not record exact costs for stacks; these are estimated");
    return run_writer(writer, job);
}
