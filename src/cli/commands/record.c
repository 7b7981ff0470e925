/* `record`: runs a command with the PHP extension loaded, or attaches to one that is running. cli/recorded.h
 * takes the profile from there. */
#include <unistd.h>

#include "cli/attach/attach.h"
#include "cli/command.h"
#include "cli/recorded.h"
#include "cli/terminal.h"
#include "record/php.h"

enum { DEFAULT_HZ = 1000, MAX_HZ = 10000, MAX_RUNS = 100000 };

static sm_status check_mode(const sm_args *args, sm_error *error)
{
    const char *misplaced;
    if (!sm_args_has(args, SM_OPT_ATTACH)) {
        if ((misplaced = sm_args_first_of(args, SM_OPTION_LIST(SM_OPT_DURATION, SM_OPT_STACKS_ONCE))))
            return sm_fail(error, SM_ERR_ARGUMENT, "--%s needs --pid", misplaced);
        return args->operands.count
                   ? SM_OK
                   : sm_fail(error, SM_ERR_ARGUMENT,
                             "name a command, as in `stackmill record -- php script.php`, or a "
                             "running process with --pid");
    }
    if (args->operands.count)
        return sm_fail(error, SM_ERR_ARGUMENT, "give either --pid or a command, not both");
    if ((misplaced =
             sm_args_first_of(args, SM_OPTION_LIST(SM_OPT_RUNS, SM_OPT_ALLOC_INTERVAL, SM_OPT_EXTENSION))))
        return sm_fail(error, SM_ERR_ARGUMENT, "--%s is for a command that record starts, not for --pid",
                       misplaced);
    misplaced =
        sm_args_first_of(args, SM_OPTION_LIST(SM_OPT_DURATION, SM_OPT_OUTPUT, SM_OPT_TO, SM_OPT_LABEL,
                                              SM_OPT_CLOCK, SM_OPT_FREQUENCY, SM_OPT_METRIC, SM_OPT_ROWS));
    return misplaced && sm_args_has(args, SM_OPT_STACKS_ONCE)
               ? sm_fail(error, SM_ERR_ARGUMENT,
                         "--once prints stacks and makes no profile, so it takes no --%s", misplaced)
               : SM_OK;
}

/* Errors are found now, and not after a long run. */
static sm_status read_options(sm_session *session, sm_php_options *php)
{
    static const char *const clocks[] = {"wall", "cpu", NULL};
    const sm_args *args = &session->args;
    sm_error *error = &session->error;
    SM_TRY(check_mode(args, error));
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
    if (sm_args_has(&session->args, SM_OPT_ATTACH))
        return sm_attach_run(session, php.hz, strcmp(php.clock, "cpu") == 0);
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
    .operands = "[-o FILE] (-- COMMAND... | --pid PID)",
    .summary = "Sample a PHP command, or a PHP that is already running",
    .examples =
        "stackmill record -- php script.php  # the top functions, of every PHP process that it starts\n"
        "stackmill record -o run.html -- php script.php  # and a flame graph\n"
        "stackmill record -o before.mill --runs 10 -- php script.php  # enough runs for `diff`\n"
        "stackmill record -o tests.pb.gz --clock cpu -- vendor/bin/phpunit  # for pprof\n"
        "stackmill record --pid 1234 --duration 10s -o pool.html  # a running PHP, or all of FPM's workers\n"
        "stackmill record --pid 1234 --once  # why is it stuck?\n",
    .options =
        SM_OPTION_LIST(SM_OPT_OUTPUT, SM_OPT_TO, SM_OPT_ATTACH, SM_OPT_DURATION, SM_OPT_STACKS_ONCE,
                       SM_OPT_RUNS, SM_OPT_LABEL, SM_OPT_CLOCK, SM_OPT_FREQUENCY, SM_OPT_ALLOC_INTERVAL,
                       SM_OPT_EXTENSION, SM_OPT_METRIC, SM_OPT_ROWS, SM_OPT_QUIET),
    .groups = SM_OPTION_GROUPS(NULL),
    .run = run,
};
