/* The stackmill command: finds the subcommand, runs it, and turns its status into an exit status. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/completion.h"
#include "cli/heap_tuning.h"
#include "cli/help.h"
#include "cli/terminal.h"

enum { EXIT_USAGE = 2 };

/* The output's temporary file, for the signal handler. */
static char unfinished[PATH_MAX];

static void remove_unfinished(int number)
{
    unlink(unfinished);
    signal(number, SIG_DFL);
    raise(number);
}

static sm_status open_output(sm_session *session)
{
    SM_TRY(sm_output_open(&session->output, sm_args_text(&session->args, SM_OPT_OUTPUT), &session->error));
    if (!session->output.temporary.count)
        return SM_OK;
    snprintf(unfinished, sizeof unfinished, "%s", session->output.temporary.at);
    const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGXFSZ};
    for (size_t i = 0; i < SM_COUNT(fatal); i++) {
        if (signal(fatal[i], remove_unfinished) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    }
    return SM_OK;
}

static sm_status find_command(const char *name, const sm_command **command, sm_error *error)
{
    sm_suggestion suggestion = {.typed = sm_slice_of(name)};
    for (const sm_command *const *candidate = sm_commands; *candidate; candidate++) {
        if (strcmp((*candidate)->name, name) == 0) {
            *command = *candidate;
            return SM_OK;
        }
        sm_suggestion_offer(&suggestion, sm_slice_of((*candidate)->name));
    }
    sm_error_set(error, "there is no command '%s'", name);
    if (access(name, F_OK) == 0 && !suggestion.best.size)
        sm_error_append(error, "; did you mean 'stackmill top %s'?", name);
    sm_suggestion_explain(&suggestion, error);
    return SM_ERR_ARGUMENT;
}

/* `--generate KIND`, with the arguments that follow the option. */
static sm_status generate(sm_session *session, int argc, char **argv)
{
    static const struct {
        const char *kind;
        void (*write)(sm_buffer *text);
    } generators[] = {{"man", sm_manual_write},
                      {"bash", sm_completion_bash},
                      {"zsh", sm_completion_zsh},
                      {"fish", sm_completion_fish}};
    for (size_t i = 0; argc == 1 && i < SM_COUNT(generators); i++) {
        if (strcmp(argv[0], generators[i].kind) == 0) {
            SM_TRY(sm_output_open(&session->output, NULL, &session->error));
            generators[i].write(&session->output.text);
            return SM_OK;
        }
    }
    return sm_fail(&session->error, SM_ERR_ARGUMENT, "--generate takes one word: man, bash, zsh or fish");
}

static sm_status run(sm_session *session, int argc, char **argv, const sm_command **command)
{
    if (argc < 2)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "name a command, such as `stackmill top trace.xt`");
    sm_slice first = sm_slice_of(argv[1]);
    if (sm_slice_is(first, "--generate"))
        return generate(session, argc - 2, argv + 2);
    bool wants_version = sm_slice_is(first, "--version") || sm_slice_is(first, "-V");
    bool wants_help = sm_slice_is(first, "help") || sm_slice_is(first, "--help") || sm_slice_is(first, "-h");
    if (wants_help && argc > 2) {
        SM_TRY(find_command(argv[2], command, &session->error));
    } else if (!wants_help && !wants_version) {
        SM_TRY(find_command(argv[1], command, &session->error));
        SM_TRY(sm_args_parse(&session->args, (*command)->options, (*command)->groups, argc - 1, argv + 1,
                             &session->error));
        if (!sm_args_has(&session->args, SM_OPT_HELP)) {
            SM_TRY(open_output(session));
            SM_TRY(sm_session_read_options(session));
            return sm_session_finish(session, (*command)->run(session));
        }
    }
    SM_TRY(sm_output_open(&session->output, NULL, &session->error));
    if (wants_version)
        sm_buffer_text(&session->output.text, "stackmill " SM_VERSION "\n");
    else if (*command)
        sm_help_command(&session->output.text, *command);
    else
        sm_help_overview(&session->output.text);
    return SM_OK;
}

int main(int argc, char **argv)
{
    sm_tune_heap();
    /* A closed pipe is noticed as a failed write, and is no failure of ours. */
    signal(SIGPIPE, SIG_IGN);
    sm_session session = {0};
    const sm_command *command = NULL;
    sm_status status = run(&session, argc, argv, &command);
    if (!status)
        status = sm_output_commit(&session.output, &session.error);
    if (session.output.failure == EPIPE)
        status = SM_OK;
    if (status == SM_ERR_ARGUMENT)
        sm_error_append(&session.error, "\nSee `stackmill help%s%s`.", command ? " " : "",
                        command ? command->name : "");
    if (status)
        sm_terminal_message(NULL, sm_error_text(&session.error, status));
    sm_session_fini(&session);
    return status == SM_ERR_ARGUMENT ? EXIT_USAGE : status ? EXIT_FAILURE : session.exit_status;
}
