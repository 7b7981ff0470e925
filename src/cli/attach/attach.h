/* `record --pid`. */
#ifndef SM_CLI_ATTACH_ATTACH_H
#define SM_CLI_ATTACH_ATTACH_H

#include "cli/session.h"
#include "record/attach/sampler.h"

/* Ctrl-C stops it. It sets `*is_not_php` if it fails because the process is there but runs something else. */
sm_status sm_attach_run(sm_session *session, sm_attach_options options, bool *is_not_php);

#endif
