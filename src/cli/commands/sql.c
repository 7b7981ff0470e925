/* `sql`: one SQLite query over the profile. */
#include "analysis/heap/columns.h"
#include "cli/command.h"
#include "cli/report.h"
#include "sql/database.h"

static sm_status load(sm_session *session, const sm_sql_needs *needs, sm_sql **sql)
{
    session->plan.events = needs->events ? SM_EVENTS_KEEP : SM_EVENTS_NONE;
    session->plan.labels = needs->labels;
    session->plan.lines = session->plan.addresses = needs->places;
    session->all_metrics = !needs->metric;
    SM_TRY(sm_session_load(session));
    const sm_profile *profile = session->profile;
    for (size_t i = 0; i < profile->sources.count && profile->tables.count && needs->events; i++) {
        const sm_source *source = &profile->sources.at[i];
        if (!source->has_events && source->runs)
            sm_session_warn(session, "%s has only sums, so the event tables leave it out",
                            sm_profile_text(profile, source->path).at);
    }
    if (needs->live)
        SM_TRY(sm_heap_add_live(session->profile));
    SM_TRY(sm_sql_new(profile, session->metric, sql));
    if (!needs->tree || !sm_profile_has_edges(profile))
        return SM_OK;
    sm_session_warn(session, "a call graph has no stacks, so those in `tree` are estimated");
    return sm_session_need_stacks(session);
}

static sm_status report(sm_session *session, sm_sql **sql, sm_sql_answer *answer)
{
    if (!session->args.operands.count)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "sql needs a QUERY");
    session->first_input = 1;
    const char *query = session->args.operands.at[0];
    sm_report style = {0};
    sm_sql_needs needs;
    SM_TRY(sm_report_prepare_style(&style, session));
    SM_TRY(sm_sql_needs_of(query, &needs, &session->error));
    SM_TRY(load(session, &needs, sql));
    SM_TRY(sm_sql_query(*sql, query, style.limit, answer, &session->error));
    sm_table table = sm_sql_answer_table(answer, session->profile);
    return sm_table_write(&table, &style.style, &session->output, &session->error);
}

static sm_status run(sm_session *session)
{
    sm_sql *sql = NULL;
    sm_sql_answer answer = {0};
    sm_status status = report(session, &sql, &answer);
    sm_sql_answer_fini(&answer);
    sm_sql_free(sql);
    return status;
}

const sm_command sm_command_sql = {
    .name = "sql",
    .operands = "QUERY [INPUT...]",
    .summary = "Run an SQLite query over functions, stacks and events",
    .examples =
        "stackmill sql 'SELECT function, total / calls FROM flat' trace.xt  # cost of a call\n"
        "stackmill sql 'SELECT leaf, max(duration) FROM calls GROUP BY 1' trace.xt  # the slowest\n"
        "stackmill sql 'SELECT sum(size) FROM heap_profile_allocation' heap.pftrace  # as in Perfetto\n",
    .options = SM_OPTION_LIST(SM_OPT_METRIC, SM_OPT_FORMAT, SM_OPT_ROWS, SM_OPT_OUTPUT),
    .groups =
        SM_OPTION_GROUPS(&sm_event_stack_options, &sm_store_options, &sm_reading_options, &sm_perf_options),
    .run = run,
};
