/* `convert` and `merge`: any inputs, written in any format. */
#include "cli/command.h"

static sm_status run(sm_session *session)
{
    const sm_args *args = &session->args;
    const sm_writer *writer;
    SM_TRY(sm_writer_choose_with(&sm_writer_sqlite, sm_args_text(args, SM_OPT_TO),
                                 sm_args_text(args, SM_OPT_OUTPUT), &writer, &session->error));
    return sm_session_export(session, writer, sm_args_has(args, SM_OPT_EVENTS));
}

static const sm_option_id options[] = {SM_OPT_OUTPUT,    SM_OPT_TO,     SM_OPT_EVENTS,
                                       SM_OPT_KEEP_RUNS, SM_OPT_METRIC, SM_OPT_NONE};
static const sm_option_group *const groups[] = {&sm_merge_options,   &sm_stack_options, &sm_store_options,
                                                &sm_reading_options, &sm_perf_options,  NULL};

const sm_command sm_command_convert = {
    .name = "convert",
    .operands = "[INPUT...] -o FILE",
    .summary = "Write the inputs in another tool's format",
    .examples = "stackmill convert trace.xt -o callgrind.out  # for KCachegrind\n"
                "stackmill convert trace.xt -o trace.sqlite  # the tables of `sql`, for other tools\n"
                "stackmill convert run.xhprof --prune 1 --to xhprof-json  # without what costs under 1%\n",
    .options = options,
    .groups = groups,
    .run = run,
};

const sm_command sm_command_merge = {
    .name = "merge",
    .operands = "[INPUT...] -o FILE",
    .summary = "Add up or average many runs into one file; the same as convert",
    .examples = "stackmill merge runs/ --mean -o typical.xhprof  # the mean of a folder of runs\n"
                "stackmill merge requests.jsonl --root-label url -o all.xhprof  # a frame for each URL\n",
    .options = options,
    .groups = groups,
    .run = run,
};
