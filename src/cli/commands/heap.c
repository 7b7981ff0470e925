/* `heap`: memory allocated, held at the peak and leaked, and by whom. */
#include "report/heap.h"

#include "cli/command.h"

static sm_status run(sm_session *session)
{
    sm_group_by by;
    bool by_stack;
    SM_TRY(sm_session_read_grouping(session, &by, &by_stack));
    SM_TRY(
        sm_session_read_table(session, &(sm_columns){sm_heap_columns.at, sm_heap_columns.count - !by_stack}));
    session->options.is_for_heap = session->options.read.runs = session->options.any_metric = true;
    SM_TRY(sm_session_load(session));
    SM_TRY(
        sm_report_heap(&session->report, &session->query, &session->dataset, by, by_stack, &session->page));
    return sm_session_print(session);
}

const sm_command sm_command_heap = {
    .name = "heap",
    .operands = "[INPUT...]",
    .summary = "Show who allocated memory, held it at the peak, and leaked it",
    .examples = "stackmill heap app.er --sort peak_bytes  # who held the most at the peak\n"
                "stackmill heap app.er --by stack --sort leaked_bytes  # leaks, with their stacks\n"
                "stackmill heap heaptrack.app.zst --sort temporary_allocations  # who frees at once\n"
                "stackmill heap app.er --where 'size >= 4KiB'  # the large blocks, and their own peak\n",
    .options = SM_OPTION_LIST(SM_OPT_BY, SM_OPT_OUTPUT),
    .groups =
        SM_OPTION_GROUPS(&sm_table_options, &sm_event_stack_options, &sm_store_options, &sm_reading_options),
    .run = run,
};
