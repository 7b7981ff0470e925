/* Running a command in the foreground, as a shell would. */
#ifndef SM_RECORD_CHILD_H
#define SM_RECORD_CHILD_H

#include "base/error.h"

/* Waits for the command, which shares our files and environment. A request to end reaches it and spares us.
 * `*exit_status` is the shell's: 128 and up for a signal, and 126 or 127 with a failure to start. */
sm_status sm_child_run(const char *const *argv, int *exit_status, sm_error *error);

#endif
