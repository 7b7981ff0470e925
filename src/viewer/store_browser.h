/* The viewer of a store. Each request chooses some of its profiles, and each choice is a dataset of its own,
 * which is loaded when it is first asked for. No request has a say in where the store is. */
#ifndef SM_VIEWER_STORE_BROWSER_H
#define SM_VIEWER_STORE_BROWSER_H

#include "viewer/request.h"

/* Sets the request's dataset. */
sm_status sm_store_browser_choose(sm_request *request);

/* What there is to choose from: `store`, `services`, `labels` and `history`. */
extern const sm_endpoint sm_store_endpoints[];

#endif
