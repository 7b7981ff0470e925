/* `record`: runs a command with the PHP extension loaded, and merges what its processes write. */
#include <unistd.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "record/php.h"

enum { DEFAULT_HZ = 1000, MAX_HZ = 10000, DEFAULT_ROWS = 10 };

/* Errors are found now, and not after a long run. */
static sm_status read_options(sm_session *session, sm_php_options *php, const sm_writer **writer)
{
    static const char *const clocks[] = {"wall", "cpu", NULL};
    const sm_args *args = &session->args;
    sm_error *error = &session->error;
    if (!args->operands.count)
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "name a command: stackmill record -o run.mill -- php script.php");
    if (!session->output.owns_file)
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "record needs -o FILE, since standard output is the command's");
    SM_TRY(sm_writer_choose(sm_args_text(args, SM_OPT_TO), sm_args_text(args, SM_OPT_OUTPUT), writer, error));
    unsigned clock = 0;
    SM_TRY(sm_args_choice(args, SM_OPT_CLOCK, clocks, &clock, error));
    *php = (sm_php_options){args->operands, sm_args_text(args, SM_OPT_EXTENSION), clocks[clock],
                            .hz = DEFAULT_HZ};
    SM_TRY(sm_args_number(args, SM_OPT_FREQUENCY, 1, MAX_HZ, &php->hz, error));
    SM_TRY(sm_args_number(args, SM_OPT_ALLOC_INTERVAL, 1, INT32_MAX, &php->alloc_interval_bytes, error));
    SM_TRY(sm_args_number(args, SM_OPT_ROWS, 0, UINT32_MAX, &(uint32_t){0}, error));
    const char *metrics[] = {"time", "samples", php->clock, php->alloc_interval_bytes ? "alloc_space" : NULL,
                             NULL};
    return sm_args_choice(args, SM_OPT_METRIC, metrics, &(unsigned){0}, error);
}

static sm_status print_top(sm_session *top)
{
    SM_TRY(sm_session_read_table(top, NULL));
    top->page.limit = sm_args_has(&top->args, SM_OPT_ROWS) ? top->page.limit : DEFAULT_ROWS;
    SM_TRY(sm_session_query(top));
    SM_TRY(sm_report_functions(&top->report, &top->query, SM_BY_FUNCTION, false, &top->page));
    SM_TRY(sm_session_print(top));
    return sm_output_commit(&top->output, &top->error);
}

static sm_status record(sm_session *session, sm_php_recording *recording)
{
    sm_php_options php;
    const sm_writer *writer;
    SM_TRY(read_options(session, &php, &writer));
    SM_TRY(sm_php_record(recording, &php, &session->error));
    const char *profiles = recording->profiles.at;
    session->options.inputs = (sm_words){.at = &profiles, .count = 1};
    /* It reads the folder again, since writing changes the profile. */
    sm_session top = {session->args,
                      {.has_file = true, .file = STDERR_FILENO, .name = "standard error"},
                      .options = session->options};
    SM_TRY(sm_session_export(session, writer, writer->capacities == SM_HOLDS_ALL));
    SM_TRY(sm_output_commit(&session->output, &session->error));
    sm_status status = session->is_quiet ? SM_OK : sm_session_finish(&top, print_top(&top));
    session->error = top.error;
    top.args = (sm_args){0};
    sm_session_fini(&top);
    return status;
}

static sm_status run(sm_session *session)
{
    sm_php_recording recording = {0};
    sm_status status = record(session, &recording);
    session->exit_status = recording.exit_status;
    /* The command's own failure says more than ours. */
    if (status && session->exit_status) {
        sm_terminal_message(NULL, sm_error_text(&session->error, status));
        sm_output_fini(&session->output);
        status = SM_OK;
    }
    sm_php_recording_fini(&recording);
    return status;
}

const sm_command sm_command_record = {
    .name = "record",
    .operands = "-o FILE -- COMMAND...",
    .summary = "Run a PHP command under the sampler",
    .examples = "stackmill record -o run.mill -- php script.php  # and every PHP process that it starts\n"
                "stackmill record -o tests.pb.gz --clock cpu -- vendor/bin/phpunit  # for pprof\n",
    .options = SM_OPTION_LIST(SM_OPT_OUTPUT, SM_OPT_TO, SM_OPT_CLOCK, SM_OPT_FREQUENCY, SM_OPT_ALLOC_INTERVAL,
                              SM_OPT_EXTENSION, SM_OPT_METRIC, SM_OPT_ROWS, SM_OPT_QUIET),
    .groups = SM_OPTION_GROUPS(NULL),
    .run = run,
};
