/* `sql`: one SQLite query over the profile. */
#include "cli/command.h"
#include "sql/database.h"

static sm_status run(sm_session *session)
{
    const char *text;
    SM_TRY(sm_session_take_operand(session, "sql needs a QUERY", &text));
    SM_TRY(sm_session_read_table(session, NULL));
    SM_TRY(sm_sql_load_options(text, &session->options, &session->error));
    SM_TRY(sm_session_query(session));
    SM_TRY(sm_report_sql(&session->report, &session->query, text, session->page.limit));
    return sm_session_print(session);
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
