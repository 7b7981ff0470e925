/* `record --pid`. */
#ifndef SM_CLI_ATTACH_ATTACH_H
#define SM_CLI_ATTACH_ATTACH_H

#include "cli/session.h"

/* The options that a command's recording has too are checked already. It sets `*is_not_php` if
 * it fails because the process is there but runs something else. */
sm_status sm_attach_run(sm_session *session, uint32_t hz, bool prefers_cpu, bool *is_not_php);

#endif
