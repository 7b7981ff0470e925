/* Starting a command, passing signals on to it, and reading its exit status. */
#include "record/child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL = 128 };

static const int endings[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
static struct sigaction before[SM_COUNT(endings)];
static volatile pid_t child;
static volatile sig_atomic_t interruption;

static void pass_on(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved = errno;
    interruption = number;
    /* What the terminal sends goes to the whole group, so the command has it already. */
    if (child > 0 && info->si_code != SI_KERNEL)
        kill(child, number);
    errno = saved;
}

void sm_child_catch_signals(void)
{
    const struct sigaction passing = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < SM_COUNT(endings); i++) {
        /* One that is ignored, as under nohup, stays so for the command too. */
        if (sigaction(endings[i], NULL, &before[i]) == 0 && before[i].sa_handler != SIG_IGN)
            sigaction(endings[i], &passing, NULL);
    }
}

void sm_child_release_signals(void)
{
    for (size_t i = 0; i < SM_COUNT(endings); i++)
        sigaction(endings[i], &before[i], NULL);
}

bool sm_child_was_interrupted(void)
{
    return interruption != 0;
}

/* Returns an errno. */
static int start(const char *const *argv, const sigset_t *mask)
{
    sigset_t defaults;
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGPIPE); /* main() ignores it */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    pid_t started;
    int failure = posix_spawnp(&started, argv[0], NULL, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    child = failure ? 0 : started;
    return failure;
}

sm_status sm_child_run(const char *const *argv, int *exit_status, sm_error *error)
{
    /* Signals wait until there is a child to pass them to. */
    sigset_t held, mask;
    sigemptyset(&held);
    for (size_t i = 0; i < SM_COUNT(endings); i++)
        sigaddset(&held, endings[i]);
    sigprocmask(SIG_BLOCK, &held, &mask);
    int failure = start(argv, &mask);
    if (!failure && interruption)
        kill(child, interruption);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    int state = 0;
    if (!failure && waitpid(child, &state, 0) < 0)
        failure = errno;
    child = 0;

    if (failure) {
        *exit_status = failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
        return sm_fail(error, SM_ERR_IO, "cannot run %s: %s", argv[0], strerror(failure));
    }
    *exit_status = WIFSIGNALED(state) ? EXIT_SIGNAL + WTERMSIG(state) : WEXITSTATUS(state);
    return SM_OK;
}
