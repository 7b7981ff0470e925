/* From the name of a query to its reply. */
#ifndef SM_VIEWER_ROUTES_H
#define SM_VIEWER_ROUTES_H

#include "viewer/request.h"

/* Answers into the request's reply, which the caller then owns, and returns the HTTP status. */
unsigned sm_viewer_answer(sm_request *request, sm_slice name);

#endif
