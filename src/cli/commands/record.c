/* `record`: runs a command with the PHP extension loaded. cli/recorded.h takes the profile from there. */
#include <unistd.h>

#include "cli/command.h"
#include "cli/recorded.h"
#include "cli/terminal.h"
#include "record/php.h"

enum { DEFAULT_HZ = 1000, MAX_HZ = 10000, MAX_RUNS = 100000 };

/* Errors are found now, and not after a long run. */
static sm_status read_options(sm_session *session, sm_php_options *php)
{
    static const char *const clocks[] = {"wall", "cpu", NULL};
    const sm_args *args = &session->args;
    sm_error *error = &session->error;
    if (!args->operands.count)
        return sm_fail(error, SM_ERR_ARGUMENT, "name a command: stackmill record -- php script.php");
    SM_TRY(sm_recorded_check(session));
    unsigned clock = 0;
    SM_TRY(sm_args_choice(args, SM_OPT_CLOCK, clocks, &clock, error));
    *php = (sm_php_options){args->operands, sm_args_text(args, SM_OPT_EXTENSION), clocks[clock],
                            .hz = DEFAULT_HZ};
    SM_TRY(sm_args_number(args, SM_OPT_FREQUENCY, 1, MAX_HZ, &php->hz, error));
    SM_TRY(sm_args_size(args, SM_OPT_ALLOC_INTERVAL, INT32_MAX, &php->alloc_interval_bytes, error));
    SM_TRY(sm_args_number(args, SM_OPT_RUNS, 1, MAX_RUNS, &php->runs, error));
    const char *metrics[] = {
        "time", "wall", "cpu", "samples", php->alloc_interval_bytes ? "alloc_space" : NULL, NULL};
    return sm_args_choice(args, SM_OPT_METRIC, metrics, &(unsigned){0}, error);
}

static sm_status record(sm_session *session, sm_php_recording *recording)
{
    sm_php_options php;
    SM_TRY(read_options(session, &php));
    SM_TRY(sm_php_record(recording, &php, &session->error));
    if (php.runs > 1 && (recording->started < php.runs || recording->exit_status))
        sm_session_tell(session, "warning", "stopped in run %u of %u", recording->started, php.runs);
    return sm_recorded_deliver(session, recording->profile, php.command.at[0], STDERR_FILENO);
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
    sm_profile_free(recording.profile);
    return status;
}

const sm_command sm_command_record = {
    .name = "record",
    .operands = "[-o FILE] -- COMMAND...",
    .summary = "Run a PHP command under the sampler",
    .examples =
        "stackmill record -- php script.php  # the top functions, of every PHP process that it starts\n"
        "stackmill record -o run.html -- php script.php  # and a flame graph\n"
        "stackmill record -o before.mill --runs 10 -- php script.php  # enough runs for `diff`\n"
        "stackmill record -o tests.pb.gz --clock cpu -- vendor/bin/phpunit  # for pprof\n",
    .options =
        SM_OPTION_LIST(SM_OPT_OUTPUT, SM_OPT_TO, SM_OPT_RUNS, SM_OPT_LABEL, SM_OPT_CLOCK, SM_OPT_FREQUENCY,
                       SM_OPT_ALLOC_INTERVAL, SM_OPT_EXTENSION, SM_OPT_METRIC, SM_OPT_ROWS, SM_OPT_QUIET),
    .groups = SM_OPTION_GROUPS(NULL),
    .run = run,
};
