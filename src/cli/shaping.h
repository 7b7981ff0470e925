/* The options that change a profile after it is read: --focus and its kin. */
#ifndef SM_CLI_SHAPING_H
#define SM_CLI_SHAPING_H

#include "cli/session.h"
#include "symbols/catalog.h"
#include "transform/reshape.h"

typedef struct sm_shaping {
    sm_reshape reshape;
    sm_decimal prune_percent;
    sm_catalog symbols;
    const sm_read_options *plan; /* the one that the inputs are read with */
} sm_shaping;

/* Whether an option was given whose effect single events would not show. */
bool sm_shaping_works_on_sums(const sm_args *args);

/* For a command whose output is for people, before it loads: makes --demangle the default. */
sm_status sm_shaping_for_people(sm_session *session);

/* Checks the options, and asks in `plan` for the detail that they need. */
sm_status sm_shaping_prepare(sm_shaping *shaping, sm_session *session, sm_read_options *plan);
sm_status sm_shaping_apply(sm_shaping *shaping, sm_session *session);
void sm_shaping_fini(sm_shaping *shaping);

#endif
