/* `fold`: folded stacks, as the stackcollapse scripts write them. */
#include "cli/command.h"
#include "write/folded.h"

static sm_status run(sm_session *session)
{
    const sm_args *args = &session->args;
    bool by_time = sm_args_has(args, SM_OPT_TIME), by_leaf_calls = sm_args_has(args, SM_OPT_LEAF_CALLS);
    if (session->options.metric && (by_time || by_leaf_calls))
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "-t and -c choose the metric, so they cannot go with -m");
    /* Given both, stackcollapse-xdebug.php counts. */
    if (by_time || by_leaf_calls)
        session->options.metric = by_leaf_calls ? "leaf_calls" : "time";
    session->options.drops_secrets = true;
    SM_TRY(sm_session_query(session));
    return sm_write_folded(&session->query, sm_args_has(args, SM_OPT_INVERT), &session->output);
}

const sm_command sm_command_fold = {
    .name = "fold",
    .operands = "[INPUT...]",
    .summary = "Print folded stacks, for flamegraph.pl and other tools",
    .examples = "stackmill fold -t trace.xt > time.folded  # in place of stackcollapse-xdebug.php\n"
                "perf script | stackmill fold --all > cpu.folded  # in place of stackcollapse-perf.pl\n",
    .options = SM_OPTION_LIST(SM_OPT_METRIC, SM_OPT_TIME, SM_OPT_LEAF_CALLS, SM_OPT_INVERT, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_stack_options, &sm_merge_options, &sm_store_options, &sm_reading_options,
                               &sm_perf_options),
    .run = run,
};
