/* `record --pid`. */
#ifndef SM_CLI_ATTACH_ATTACH_H
#define SM_CLI_ATTACH_ATTACH_H

#include "cli/session.h"

/* The options that a command's recording has too are checked already. */
sm_status sm_attach_run(sm_session *session, uint32_t hz, bool prefers_cpu);

#endif
