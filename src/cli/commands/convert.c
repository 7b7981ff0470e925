/* `convert` and `merge`: any inputs, written in any format. */
#include "cli/command.h"
#include "cli/shaping.h"
#include "cli/terminal.h"
#include "write/export.h"

static void note(void *session, const char *text)
{
    if (!sm_args_has(&((sm_session *)session)->args, SM_OPT_QUIET))
        sm_terminal_message("note", text);
}

static sm_status run(sm_session *session)
{
    const sm_args *args = &session->args;
    const sm_writer *writer;
    SM_TRY(sm_writer_choose(sm_args_text(args, SM_OPT_TO), sm_args_text(args, SM_OPT_OUTPUT), &writer,
                            &session->error));
    sm_writer_read_options(writer, &session->plan);
    bool keeps_order = (writer->capacities & SM_HOLDS_ORDER) && !sm_shaping_works_on_sums(args);
    if (sm_args_has(args, SM_OPT_EVENTS) && !keeps_order)
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       sm_shaping_works_on_sums(args)
                           ? "--events cannot go with options that work on sums, such as --mean and --prune"
                           : "this format cannot hold events; write a .mill file");
    if (writer->capacities == SM_HOLDS_ALL) {
        keeps_order = session->plan.runs = sm_args_has(args, SM_OPT_EVENTS);
        session->all_metrics = session->keeps_runs_of_one_file = true;
    } else {
        session->needs_stacks = writer->capacities & SM_HOLDS_STACKS;
    }
    if (keeps_order)
        session->plan.events = SM_EVENTS_KEEP;
    SM_TRY(sm_session_load(session));
    return sm_export(writer, session->profile,
                     (sm_write_job){NULL, session->metric, &session->output, &session->error, note, session,
                                    session->plan.threads, keeps_order});
}

static const sm_option_id options[] = {SM_OPT_OUTPUT, SM_OPT_TO, SM_OPT_EVENTS, SM_OPT_METRIC, SM_OPT_NONE};
static const sm_option_group *const groups[] = {&sm_merge_options,   &sm_reshape_options, &sm_store_options,
                                                &sm_reading_options, &sm_perf_options,    NULL};

const sm_command sm_command_convert = {
    .name = "convert",
    .operands = "[INPUT...] -o FILE",
    .summary = "Write the inputs in another tool's format",
    .examples = "stackmill convert trace.xt -o callgrind.out  # for KCachegrind\n"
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
