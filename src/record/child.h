/* Running a command in the foreground, as a shell would. */
#ifndef SM_RECORD_CHILD_H
#define SM_RECORD_CHILD_H

#include <stdbool.h>

#include "base/error.h"

/* Between these two calls a request to end, such as Ctrl-C, spares us and reaches the command if one runs. */
void sm_child_catch_signals(void);
void sm_child_release_signals(void);
/* Whether there has been such a request. */
bool sm_child_was_interrupted(void);

/* Waits for the command, which shares our files and environment. `*exit_status` is the shell's: 128 and up
 * for a signal, and 126 or 127 with a failure to start. */
sm_status sm_child_run(const char *const *argv, int *exit_status, sm_error *error);

#endif
