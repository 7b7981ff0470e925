/* What `record` does with a profile, however it came by it: labels it, writes it, and prints its table. */
#ifndef SM_CLI_RECORDED_H
#define SM_CLI_RECORDED_H

#include "cli/session.h"

/* Checks -o, --to, --label and -n, so that an error is found before a long recording and not after it. */
sm_status sm_recorded_check(sm_session *session);

/* sm_session_read_table(), with the fewer rows that `record` shows. */
sm_status sm_recorded_read_table(sm_session *top);

/* The profile is as a reader or sm_recording_fill_profile() leaves it, and is changed. `name` stands for it
 * in titles and messages. The table goes to the descriptor `table_file`. */
sm_status sm_recorded_deliver(sm_session *session, sm_profile *profile, const char *name, int table_file,
                              sm_group_by by);

#endif
