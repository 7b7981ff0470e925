/* Loading the inputs and writing them in another format, for `convert`, `merge` and `record`. */
#ifndef SM_CLI_EXPORT_H
#define SM_CLI_EXPORT_H

#include "cli/session.h"
#include "write/export.h"

/* `with_events` is for a format that need not keep the order. */
sm_status sm_session_export(sm_session *session, const sm_writer *writer, bool with_events);

#endif
