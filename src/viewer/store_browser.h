/* A viewer of a store. Each request chooses some of its profiles, and each choice is a site of its own, which
 * is loaded when it is first asked for. No request has a say in where the store is. */
#ifndef SM_VIEWER_STORE_BROWSER_H
#define SM_VIEWER_STORE_BROWSER_H

#include "store/store.h"
#include "viewer/site.h"

/* A choice as it is written on the command line or in a query. What was not given is empty; the rest has a
 * NUL after it. */
typedef struct sm_choice_texts {
    sm_slice service, since, until, before, after;
    SM_VEC(sm_slice) labels;
} sm_choice_texts;

typedef struct sm_choice {
    sm_store_filter filter;
    bool is_diff;
    sm_buffer terms[SM_SIDES]; /* of a comparison: how each side narrows the filter; a NUL follows */
    int64_t now_s;
    int64_t stamp; /* requests with the same one may share what was read from the store */
} sm_choice;

/* Everything in it is borrowed. */
typedef struct sm_store_browser {
    const char *location;
    const char *metric_name; /* NULL for the default */
    sm_choice_texts start;

    /* Called on many threads at once. `load` makes a site that is ready to answer, and borrows nothing from
     * the choice. On failure there is nothing to unload. */
    sm_status (*load)(void *context, const sm_choice *choice, sm_site **site, sm_error *error);
    void (*unload)(sm_site *site);
    void *context;
} sm_store_browser;

/* The clock, in ms since 1970. */
int64_t sm_clock_ms(void);

/* For what the start of a shelf, or a request, says. The service stays empty if none is named. Call
 * sm_choice_fini() whether or not these succeed. */
sm_status sm_choice_parse(sm_choice *choice, const sm_choice_texts *texts, int64_t now_s, sm_error *error);
sm_status sm_choice_read(sm_choice *choice, sm_request *request);
void sm_choice_fini(sm_choice *choice);

/* Names the service with the most profiles, unless the choice has one. */
sm_status sm_choice_need_service(sm_choice *choice, sm_request *request);

/* From the cache. */
sm_status sm_store_browser_site(sm_request *request, sm_site **site);

/* These are asked of the shelf's own site, and have no scope. */
extern const sm_endpoint sm_endpoint_store, sm_endpoint_services, sm_endpoint_labels, sm_endpoint_history;

#endif
