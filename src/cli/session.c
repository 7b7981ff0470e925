/* From a command line to a loaded profile. */
#include "cli/session.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/heap/columns.h"
#include "cli/shaping.h"
#include "cli/store_input.h"
#include "cli/terminal.h"
#include "cli/weights.h"
#include "model/event_sums.h"
#include "read/read.h"
#include "read/where.h"
#include "transform/estimate_stacks.h"

static bool is_quiet(const sm_session *session)
{
    return session->is_silent || sm_args_has(&session->args, SM_OPT_QUIET);
}

void sm_session_warn(const sm_session *session, const char *format, ...)
{
    if (is_quiet(session))
        return;
    sm_error warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    sm_terminal_message("warning", warning.message);
}

sm_status sm_session_read_plan(sm_session *session)
{
    sm_read_options *plan = &session->plan;
    const sm_args *args = &session->args;
    bool all = sm_args_has(args, SM_OPT_ALL);
    plan->format = sm_args_text(args, SM_OPT_FROM);
    plan->mean = sm_args_has(args, SM_OPT_MEAN) || sm_args_has(args, SM_OPT_WEIGHTS);
    plan->where = sm_args_text(args, SM_OPT_WHERE);
    plan->strict = sm_args_has(args, SM_OPT_STRICT);
    plan->perf = (sm_perf_naming){.pid = sm_args_has(args, SM_OPT_PID),
                                  .tid = sm_args_has(args, SM_OPT_TID),
                                  .kernel = all || sm_args_has(args, SM_OPT_KERNEL),
                                  .jit = all || sm_args_has(args, SM_OPT_JIT),
                                  .addresses = sm_args_has(args, SM_OPT_ADDRS),
                                  .event = sm_args_text(args, SM_OPT_EVENT_FILTER)};
    enum { MAX_CHUNK_BYTES = 1 << 30, MAX_JOBS = 4096 };
    const char *chunk = getenv("STACKMILL_CHUNK_BYTES");
    uint64_t chunk_bytes = 0;
    if (chunk && (!sm_parse_u64(sm_slice_of(chunk), &chunk_bytes) || chunk_bytes > MAX_CHUNK_BYTES))
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "STACKMILL_CHUNK_BYTES must be a number up to %d, not '%s'", MAX_CHUNK_BYTES, chunk);
    plan->chunk_bytes = chunk_bytes;
    return sm_args_number(args, SM_OPT_JOBS, 0, MAX_JOBS, &plan->threads, &session->error);
}

sm_status sm_session_list_inputs(sm_session *session, sm_paths *paths)
{
    const sm_words *operands = &session->args.operands;
    for (size_t i = session->first_input; i < operands->count; i++)
        SM_TRY(sm_paths_add(paths, operands->at[i], &session->error));
    if (paths->list.count)
        return SM_OK;
    if (isatty(STDIN_FILENO))
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "no input: name a file or a folder, or pipe a profile in");
    return sm_paths_add(paths, "-", &session->error);
}

static sm_status protect_inputs(sm_session *session, const sm_paths *paths)
{
    const char *target = session->output.target;
    struct stat output, input;
    if (!target || stat(target, &output) != 0)
        return SM_OK;
    for (size_t i = 0; i < paths->list.count; i++) {
        const char *name = paths->list.at[i].name;
        bool exists = (strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(name, &input)) == 0;
        if (exists && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return sm_fail(&session->error, SM_ERR_IO,
                           "%s is an input, and inputs are never changed; write elsewhere",
                           session->output.name);
    }
    return SM_OK;
}

void sm_session_warn_of_damage(const sm_session *session, const sm_profile *profile)
{
    for (size_t i = 0; i < profile->damage.count && !is_quiet(session); i++) {
        const sm_damage *damage = &profile->damage.at[i];
        sm_error text;
        sm_error_set(&text, "%s: %s", sm_profile_text(profile, damage->place).at,
                     sm_profile_text(profile, damage->text).at);
        if (damage->count > 1)
            sm_error_append(&text, " (and %" PRIu64 " more like it)", damage->count - 1);
        sm_terminal_message(damage->is_note ? "note" : "warning", text.message);
    }
}

static sm_status read_inputs(sm_session *session, const sm_paths *paths, sm_read_options plan)
{
    sm_progress progress = {0};
    if (!is_quiet(session) && sm_terminal_is_capable(STDERR_FILENO)) {
        plan.progress = sm_progress_show;
        plan.progress_context = &progress;
    }
    sm_status status = sm_read(paths, &plan, &session->profile, &session->error);
    sm_progress_erase(&progress);
    if (!status)
        sm_session_warn_of_damage(session, session->profile);
    return status;
}

static sm_status note_operands(sm_session *session, const sm_paths *paths)
{
    for (size_t i = 0; i < session->profile->sources.count; i++) {
        const sm_path *path = &paths->list.at[session->profile->sources.at[i].input];
        SM_TRY(SM_VEC_PUSH(&session->operand_of_source, (uint32_t)(session->first_input + path->operand)));
    }
    return SM_OK;
}

static sm_status find_table(sm_session *session, const char *name, const sm_events **table)
{
    const sm_profile *profile = session->profile;
    *table = sm_profile_find_table(profile, sm_slice_of(name));
    if (*table)
        return SM_OK;
    sm_error_set(&session->error, "there is no event table '%s'; the input has", name);
    for (size_t i = 0; i < profile->tables.count; i++)
        sm_error_append(&session->error, "%s %s", i ? "," : "",
                        sm_profile_text(profile, profile->tables.at[i].name).at);
    return SM_ERR_NOT_FOUND;
}

sm_status sm_session_table(sm_session *session, const sm_events **table)
{
    sm_profile *profile = session->profile;
    for (size_t i = 0; i < profile->sources.count; i++) {
        const sm_source *source = &profile->sources.at[i];
        if (!source->has_events && (source->runs || !profile->tables.count))
            return sm_fail(&session->error, SM_ERR_NOT_FOUND, "%s has only sums, and no events",
                           sm_profile_text(profile, source->path).at);
    }
    const char *name = sm_args_text(&session->args, SM_OPT_TABLE), *where = session->plan.where;
    if (name)
        return find_table(session, name, table);
    *table = sm_metric_table(profile, session->metric);
    *table = *table ? *table : profile->tables.at;
    bool is_free = where && session->all_metrics && !session->metric_name;
    for (size_t i = 0;
         is_free && i < profile->tables.count && sm_where_check(profile, *table, where, &(sm_error){0}); i++)
        *table = &profile->tables.at[i];
    return SM_OK;
}

static sm_status check_where(sm_session *session)
{
    sm_profile *profile = session->profile;
    if (!session->plan.where)
        return SM_OK;
    const sm_events *table = NULL;
    if (sm_args_has(&session->args, SM_OPT_TABLE))
        SM_TRY(sm_session_table(session, &table));
    else if (!session->all_metrics || session->metric_name)
        table = sm_metric_table(profile, session->metric);
    return sm_where_check(profile, table, session->plan.where, &session->error);
}

sm_status sm_session_check_where(sm_session *session, sm_metric_id metric)
{
    const char *where = session->plan.where;
    return where ? sm_where_check(session->profile, sm_metric_table(session->profile, metric), where,
                                  &session->error)
                 : SM_OK;
}

/* The peak depends on which rows are kept, so its metric is added last. Until then another stands in. */
static sm_status shape_for_peak(sm_session *session, sm_shaping *shaping)
{
    const sm_read_options *plan = &session->plan;
    session->metric = session->profile->default_metric;
    if (plan->where)
        SM_TRY(
            sm_where_check(session->profile, sm_heap_table(session->profile), plan->where, &session->error));
    SM_TRY(sm_shaping_apply(shaping, session));
    return sm_heap_add_peak(session->profile, plan->labels, plan->runs, &session->metric, &(sm_heap_peak){0},
                            &session->error);
}

static bool has_pipe(const sm_paths *paths)
{
    for (const sm_path *path = paths->list.at; path < paths->list.at + paths->list.count; path++) {
        if (strcmp(path->name, "-") == 0 || !(path->is_regular || path->is_bundle))
            return true;
    }
    return false;
}

static sm_status read_files(sm_session *session, sm_read_options *plan, sm_paths *paths, sm_i64_vec *weights)
{
    SM_TRY(sm_session_list_inputs(session, paths));
    if (sm_args_has(&session->args, SM_OPT_WEIGHTS))
        SM_TRY(
            sm_weights_parse(weights, sm_args_text(&session->args, SM_OPT_WEIGHTS), paths, &session->error));
    plan->weights = weights->at;
    if (session->keeps_runs_of_one_file && paths->list.count == 1 && !plan->mean)
        plan->runs = session->plan.runs = true;
    if (session->keeps_events_of_pipe && has_pipe(paths))
        plan->events = session->plan.events = SM_EVENTS_KEEP;
    SM_TRY(protect_inputs(session, paths));
    SM_TRY(read_inputs(session, paths, *plan));
    return note_operands(session, paths);
}

static sm_status load(sm_session *session, sm_paths *paths, sm_shaping *shaping, sm_i64_vec *weights)
{
    SM_TRY(sm_session_read_plan(session));
    if (!session->store_location)
        SM_TRY(sm_session_prepare_store(session));
    sm_read_options plan = session->plan;
    bool wants_peak = session->metric_name && strcmp(session->metric_name, SM_HEAP_PEAK_METRIC) == 0;
    if (wants_peak)
        plan.events = SM_EVENTS_KEEP;
    SM_TRY(sm_shaping_prepare(shaping, session, &plan));
    SM_TRY(session->store_location ? sm_session_read_store(session, &plan)
                                   : read_files(session, &plan, paths, weights));
    /* A converted file can have it as a metric of its own. */
    if (wants_peak &&
        sm_metric_choose(session->profile, session->metric_name, &session->metric, &(sm_error){0}))
        return shape_for_peak(session, shaping);
    if (session->all_metrics && !session->metric_name)
        session->metric = session->profile->default_metric;
    else
        SM_TRY(sm_metric_choose(session->profile, session->metric_name, &session->metric, &session->error));
    SM_TRY(check_where(session));
    return sm_shaping_apply(shaping, session);
}

sm_status sm_session_load(sm_session *session)
{
    sm_paths paths = {0};
    sm_shaping shaping = {0};
    sm_i64_vec weights = {0};
    sm_status status = load(session, &paths, &shaping, &weights);
    sm_paths_fini(&paths);
    sm_shaping_fini(&shaping);
    SM_VEC_FINI(&weights);
    return status;
}

sm_status sm_session_need_stacks(sm_session *session)
{
    return sm_profile_estimate_stacks(session->profile, session->metric);
}

void sm_session_fini(sm_session *session)
{
    sm_output_fini(&session->output);
    sm_profile_free(session->profile);
    SM_VEC_FINI(&session->operand_of_source);
    sm_store_filter_fini(&session->store_filter);
    SM_VEC_FINI(&session->run_sizes);
    sm_args_fini(&session->args);
}
