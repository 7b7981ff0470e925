/* A store in place of input files. */
#ifndef SM_CLI_STORE_INPUT_H
#define SM_CLI_STORE_INPUT_H

#include "cli/session.h"

/* Sets the session's store and filter from the options. The store stays NULL if none of them was given. */
sm_status sm_session_prepare_store(sm_session *session);
/* The same for a command that is about a store, so that STACKMILL_STORE needs no --service. */
sm_status sm_session_require_store(sm_session *session);

/* Reads an option's time, and leaves `*time_s` as it is if the option was not given. */
sm_status sm_session_time(sm_session *session, sm_option_id id, int64_t *time_s);

/* Loads what the filter chooses; with --before and --after, as two inputs. */
sm_status sm_session_read_store(sm_session *session, const sm_read_options *plan);

#endif
