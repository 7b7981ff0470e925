/* `push --watch`: moves the files that appear in a folder into a store. */
#ifndef SM_CLI_WATCH_H
#define SM_CLI_WATCH_H

#include "cli/session.h"
#include "store/push.h"

/* Ships the folder that is the one operand to the session's store until SIGTERM or SIGINT, or with --once
 * until it has shipped what was there. `push` comes without a store and callbacks; its counts grow. */
sm_status sm_watch_run(sm_session *session, sm_push *push);

#endif
