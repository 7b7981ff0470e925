/* `diff`: what changed between two sets of runs, and where it began. */

#include "cli/command.h"
#include "render/flame/flame.h"
#include "render/table/diff_summary.h"
#include "report/label_changes.h"

enum { EXIT_REGRESSION = 3 };

static sm_status apply_gate(sm_session *session, sm_decimal limit)
{
    const sm_diff *diff;
    SM_TRY(sm_query_diff(&session->query, &diff));
    if (diff->comparison.is_of_shares)
        return sm_fail(
            &session->error, SM_ERR_NOT_FOUND,
            "--fail-above cannot judge: the sides measure different things, so neither whole is larger");
    if (diff->comparison.judges_nothing)
        return sm_fail(&session->error, SM_ERR_NOT_FOUND,
                       "--fail-above cannot judge: a side has no run that was drawn at random");
    if (!sm_diff_exceeds(diff, limit))
        return SM_OK;
    sm_buffer growth = {0};
    sm_diff_spell_growth(diff, &growth);
    if (!sm_diff_total_exceeds(diff, limit))
        sm_buffer_printf(&growth, " as measured, but the culprits add %.1f%%, and noise can hide that",
                         100 * diff->sure_growth);
    sm_session_tell(session, NULL, "the total grew by more than --fail-above allows: %s",
                    sm_buffer_string(&growth));
    sm_buffer_fini(&growth);
    session->exit_status = EXIT_REGRESSION;
    return SM_OK;
}

static sm_status run(sm_session *session)
{
    const sm_args *args = &session->args;
    sm_decimal limit = {0};
    SM_TRY(sm_args_percent(args, SM_OPT_FAIL_ABOVE, false, &limit, &session->error));
    bool wants_picture = sm_args_output_is(args, ".svg");
    if (sm_args_output_is(args, ".html"))
        sm_warn(&session->query.warnings, "this writes a table of text, not a web page; use -o X.svg for a "
                                          "picture, or `stackmill view --diff`");
    if (wants_picture && sm_args_has(args, SM_OPT_FORMAT))
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--format is for tables, but -o names a picture");
    SM_TRY(sm_session_read_table(session, &sm_diff_columns));
    SM_TRY(sm_session_read_sides(session));
    if (sm_args_has(args, SM_OPT_SLOWEST) && sm_args_has(args, SM_OPT_FAIL_ABOVE))
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "--fail-above compares two versions, so it cannot go with --slowest");
    if (wants_picture && session->options.label.size)
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "--by is for tables; for a picture there is --root-label");
    SM_TRY(sm_session_query(session));
    if (sm_args_has(args, SM_OPT_FAIL_ABOVE))
        SM_TRY(apply_gate(session, limit));
    if (wants_picture)
        return sm_flame_diff_write(&session->query, false, NULL, &session->output);
    SM_TRY(
        session->options.label.size
            ? sm_report_label_changes(&session->report, &session->query, &session->page)
            : sm_report_functions(&session->report, &session->query, SM_BY_FUNCTION, false, &session->page));
    return sm_session_print(session);
}

const sm_command sm_command_diff = {
    .name = "diff",
    .operands =
        "BEFORE AFTER | BEFORE... --vs AFTER... | --before EXPR --after EXPR | --slowest PCT INPUT...",
    .summary = "Compare two profiles or sets of runs, and name the call where a slow-down begins",
    .examples =
        "stackmill diff old.xhprof new.xhprof  # what got slower, and why\n"
        "stackmill diff main/ branch/ --fail-above 5 --format markdown  # folders of runs, in CI\n"
        "stackmill diff old.folded new.folded --normalize -o diff.svg  # shares, as a flame graph\n"
        "stackmill diff --store profiles --service shop --before version=1 --after version=2  # a deploy\n"
        "stackmill diff main/ branch/ --by label:path  # which page got slower\n"
        "stackmill diff --slowest 5 requests/  # why the slow ones are slow\n",
    .options = SM_OPTION_LIST(SM_OPT_VS, SM_OPT_BEFORE, SM_OPT_AFTER, SM_OPT_METRIC, SM_OPT_NORMALIZE,
                              SM_OPT_SLOWEST, SM_OPT_BY, SM_OPT_FAIL_ABOVE, SM_OPT_MATCH, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_stack_options, &sm_store_options, &sm_reading_options,
                               &sm_perf_options),
    .run = run,
};
