/* `diff`: what changed between two sets of runs, and where it began. */
#include "render/flame/diff.h"
#include "cli/command.h"
#include "cli/diff_table.h"
#include "cli/sides.h"
#include "cli/terminal.h"

enum { EXIT_REGRESSION = 3 };

static void fail_gate(sm_session *session, const sm_diff *diff)
{
    sm_buffer text = {0};
    sm_buffer_text(&text, "the total grew by more than --fail-above allows: ");
    sm_diff_spell_growth(diff, &text);
    if (!sm_args_has(&session->args, SM_OPT_QUIET))
        sm_terminal_message(NULL, sm_buffer_string(&text));
    sm_buffer_fini(&text);
    session->exit_status = EXIT_REGRESSION;
}

/* May replace the profile, so nothing that borrows from it can be used afterwards. */
static sm_status draw(sm_session *session, const sm_diff_options *options)
{
    SM_TRY(sm_session_need_stacks(session));
    sm_tree trees[SM_SIDES] = {0};
    sm_flame_side sides[SM_SIDES] = {0};
    sm_status status = SM_OK;
    for (sm_side side = 0; side < SM_SIDES && !status; side++) {
        sm_run_range runs = options->sides[side];
        sm_tree_options shape = {.first_run = runs.first, .last_run = runs.last};
        sides[side] = (sm_flame_side){&trees[side], sm_diff_side_size(options, side)};
        status = sm_tree_build(&trees[side], session->profile, session->metric, &shape);
    }
    sm_flame_diff picture = {sides[SM_BEFORE], sides[SM_AFTER], options->normalize};
    sm_flame_options style = sm_flame_diff_defaults();
    if (!status)
        status = sm_flame_diff_write(&picture, &style, &session->output, &session->error);
    sm_tree_fini(&trees[SM_BEFORE]);
    sm_tree_fini(&trees[SM_AFTER]);
    return status;
}

static sm_status compare(sm_session *session, sm_diff_table *table, sm_diff *diff)
{
    sm_decimal limit = {0};
    sm_diff_options options = {.normalize = sm_args_has(&session->args, SM_OPT_NORMALIZE)};
    SM_TRY(sm_args_percent(&session->args, SM_OPT_FAIL_ABOVE, false, &limit, &session->error));
    bool wants_picture = sm_args_output_is(&session->args, ".svg");
    if (sm_args_output_is(&session->args, ".html"))
        sm_session_warn(session, "this writes a table of text, not a web page; use -o X.svg for a picture, "
                                 "or `stackmill view --diff`");
    if (wants_picture && sm_args_has(&session->args, SM_OPT_FORMAT))
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--format is for tables, but -o names a picture");
    SM_TRY(sm_diff_table_prepare(table, session));
    SM_TRY(sm_session_load_sides(session, options.sides));
    options.run_sizes = session->run_sizes.at;
    SM_TRY(sm_diff_build(diff, session->profile, session->metric, &options, &session->error));
    if (sm_args_has(&session->args, SM_OPT_FAIL_ABOVE) && sm_diff_exceeds(diff, limit))
        fail_gate(session, diff);
    return wants_picture ? draw(session, &options) : sm_diff_table_print(table, diff, session);
}

static sm_status run(sm_session *session)
{
    sm_diff_table table = {0};
    sm_diff diff = {0};
    sm_status status = compare(session, &table, &diff);
    sm_diff_table_fini(&table);
    sm_diff_fini(&diff);
    return status;
}

const sm_command sm_command_diff = {
    .name = "diff",
    .operands = "BEFORE AFTER | BEFORE... --vs AFTER... | --before EXPR --after EXPR",
    .summary = "Compare two profiles or sets of runs, and name the call where a slow-down begins",
    .examples =
        "stackmill diff old.xhprof new.xhprof  # what got slower, and why\n"
        "stackmill diff main/ branch/ --fail-above 5 --format markdown  # folders of runs, in CI\n"
        "stackmill diff old.folded new.folded --normalize -o diff.svg  # shares, as a flame graph\n"
        "stackmill diff --store profiles --service shop --before version=1 --after version=2  # a deploy\n",
    .options = SM_OPTION_LIST(SM_OPT_VS, SM_OPT_BEFORE, SM_OPT_AFTER, SM_OPT_METRIC, SM_OPT_NORMALIZE,
                              SM_OPT_FAIL_ABOVE, SM_OPT_MATCH, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_reshape_options, &sm_store_options, &sm_reading_options,
                               &sm_perf_options),
    .run = run,
};
