/* Starting a command, passing signals on to it, and reading its exit status. */
#include "record/child.h"

#include <errno.h>
#include <fcntl.h>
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

/* Signals wait until there is a child to pass them to. */
static void hold_signals(sigset_t *mask)
{
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < SM_COUNT(endings); i++)
        sigaddset(&held, endings[i]);
    sigprocmask(SIG_BLOCK, &held, mask);
}

static void pass_on_held_signals(const sigset_t *mask)
{
    if (child > 0 && interruption)
        kill(child, interruption);
    sigprocmask(SIG_SETMASK, mask, NULL);
}

/* `failure` is the errno of starting it. */
static sm_status wait_for_child(const char *name, int failure, int *exit_status, sm_error *error)
{
    int state = 0;
    if (child > 0 && waitpid(child, &state, 0) < 0)
        failure = errno;
    child = 0;
    if (failure) {
        *exit_status = failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
        return sm_fail(error, SM_ERR_IO, "cannot run %s: %s", name, strerror(failure));
    }
    *exit_status = WIFSIGNALED(state) ? EXIT_SIGNAL + WTERMSIG(state) : WEXITSTATUS(state);
    return SM_OK;
}

sm_status sm_child_run(const char *const *argv, int *exit_status, sm_error *error)
{
    sigset_t mask;
    hold_signals(&mask);
    int failure = start(argv, &mask);
    pass_on_held_signals(&mask);
    return wait_for_child(argv[0], failure, exit_status, error);
}

/* It reports 0 when it is let go, and then an errno if it cannot start the command. */
_Noreturn static void become_command(const char *const *argv, const sigset_t *mask, int gate, int report)
{
    sm_child_release_signals();
    sigprocmask(SIG_SETMASK, mask, NULL);
    char line[16];
    int failure = 0;
    if (TEMP_FAILURE_RETRY(read(gate, line, sizeof line)) <= 0 || write(report, &failure, sizeof failure) < 0)
        _exit(0);
    signal(SIGPIPE, SIG_DFL);
    execvp(argv[0], (char *const *)argv);
    failure = errno;
    _exit(write(report, &failure, sizeof failure) < 0);
}

sm_status sm_child_start_held(sm_held_child *held, const char *const *argv, sm_error *error)
{
    int gate[2] = {-1, -1}, report[2] = {-1, -1};
    sigset_t mask;
    hold_signals(&mask);
    pid_t pid = pipe2(gate, O_CLOEXEC) == 0 && pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    int failure = errno;
    if (!pid) {
        close(gate[1]);
        become_command(argv, &mask, gate[0], report[1]);
    }
    child = pid > 0 ? pid : 0;
    pass_on_held_signals(&mask);
    *held = (sm_held_child){pid, gate[1], report[0], argv[0]};
    close(gate[0]);
    close(report[1]);
    if (pid > 0)
        return SM_OK;
    close(gate[1]);
    close(report[0]);
    return sm_fail(error, SM_ERR_IO, "cannot run %s: %s", argv[0], strerror(failure));
}

sm_status sm_child_wait_held(const sm_held_child *held, bool *was_let_go, int *exit_status, sm_error *error)
{
    int failure = 0;
    *was_let_go = false;
    while (TEMP_FAILURE_RETRY(read(held->report, &failure, sizeof failure)) > 0)
        *was_let_go = true;
    close(held->report);
    return wait_for_child(held->name, failure, exit_status, error);
}
