/* `view --store`: loading whichever profiles the page chooses, shaped by the command line's options. */
#ifndef SM_CLI_VIEW_STORE_H
#define SM_CLI_VIEW_STORE_H

#include "cli/session.h"
#include "viewer/store_browser.h"

/* Checks the options, and warns if the store is out of reach. The shelf borrows the session, and starts
 * zeroed. Call sm_view_store_fini() whether or not this succeeds. */
sm_status sm_view_store_init(sm_store_browser *shelf, sm_session *session);
void sm_view_store_fini(sm_store_browser *shelf);

#endif
