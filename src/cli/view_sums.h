/* Loading the sums that a viewer shows, from files or from a store. */
#ifndef SM_CLI_VIEW_SUMS_H
#define SM_CLI_VIEW_SUMS_H

#include "cli/session.h"
#include "viewer/site.h"

/* Loads the session's profile, or its two sides, and sets the site's fields to borrow it. */
sm_status sm_view_load_sums(sm_session *session, bool is_diff, sm_site *site);

#endif
