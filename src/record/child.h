/* Running a command in the foreground, as a shell would. */
#ifndef SM_RECORD_CHILD_H
#define SM_RECORD_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Between these two calls a request to end, such as Ctrl-C, spares us and reaches the command if one runs. */
void sm_child_catch_signals(void);
void sm_child_release_signals(void);
/* Whether there has been such a request. */
bool sm_child_was_interrupted(void);

/* Waits for the command, which shares our files and environment. `*exit_status` is the shell's: 128 and up
 * for a signal, and 126 or 127 with a failure to start. */
sm_status sm_child_run(const char *const *argv, int *exit_status, sm_error *error);

/* A process that is to become the command, so that a profiler can attach to it first. */
typedef struct sm_held_child {
    pid_t pid;
    /* Writing to it lets the command start, and closing it before that calls it off. The caller closes it. */
    int gate;
    int report; /* tells whether the command started */
    const char *name;
} sm_held_child;

/* No other thread may be running. */
sm_status sm_child_start_held(sm_held_child *held, const char *const *argv, sm_error *error);
/* As sm_child_run(). It is no failure if the command was called off. */
sm_status sm_child_wait_held(const sm_held_child *held, bool *was_let_go, int *exit_status, sm_error *error);

#endif
