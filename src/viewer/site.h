/* What one viewer shows: the sums at once, and the events when they have loaded. */
#ifndef SM_VIEWER_SITE_H
#define SM_VIEWER_SITE_H

#include <stdatomic.h>

#include "analysis/diff/diff.h"
#include "viewer/cache.h"

typedef enum sm_events_state {
    SM_EVENTS_ABSENT,
    SM_EVENTS_LOADING,
    SM_EVENTS_READY,
    SM_EVENTS_FAILED
} sm_events_state;

/* Appends the members of the reply to `culprits`, each followed by a comma. */
typedef sm_status sm_diff_describer(const sm_diff *diff, const sm_profile *profile, sm_buffer *reply);

/* Whoever starts the server sets the first group of fields, which are borrowed, and zeroes the rest. */
typedef struct sm_site {
    const struct sm_store_browser
        *shelf;       /* if set, it has a site for each query, and this one needs nothing else */
    sm_profile *sums; /* not changed once the site is ready */
    sm_slice title;   /* if empty, the inputs' names */
    sm_metric_id metric;
    unsigned threads;
    const char *source_folder;        /* NULL: no file is read */
    sm_diff_describer *describe_diff; /* NULL unless two sides are compared */
    sm_diff_options diff;

    /* `events` and the two after it may be read once the state is no longer SM_EVENTS_LOADING. */
    _Atomic sm_events_state state;
    _Atomic unsigned loaded_per_mille;
    const sm_profile *events;
    int64_t events_end_ns; /* see sm_axis_end() */
    sm_error events_error;

    sm_events sums_table; /* has no rows: the columns by which sums are filtered */
    sm_cache cache;
    _Atomic int64_t last_own_stamp; /* counts down, for choices from the shelf that came without a stamp */
} sm_site;

/* Call sm_site_fini() whether or not this succeeds. */
sm_status sm_site_init(sm_site *site, sm_error *error);
void sm_site_fini(sm_site *site);

/* Publishes a profile that was read with its events, if it has them for every input. It is borrowed. */
void sm_site_set_events(sm_site *site, const sm_profile *profile);

/* Answers a query into the request's reply, and returns the HTTP status. Release its holds afterwards. */
unsigned sm_site_answer(sm_request *request, sm_slice name);

#endif
