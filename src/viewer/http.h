/* Serving the viewer on the loopback address, to whoever knows its URL. Each connection has a thread. */
#ifndef SM_VIEWER_HTTP_H
#define SM_VIEWER_HTTP_H

#include "viewer/request.h"

enum { SM_TOKEN_DIGITS = 32 };

/* Must not move while it serves. */
typedef struct sm_http {
    sm_viewer *viewer;
    struct MHD_Daemon *daemon;
    char token[SM_TOKEN_DIGITS + 1];
    char url[sizeof "http://127.0.0.1:65535//" + SM_TOKEN_DIGITS];
} sm_http;

/* Port 0 is any free one. */
sm_status sm_http_start(sm_http *http, sm_viewer *viewer, uint16_t port, sm_error *error);
/* Waits for the queries that are running. */
void sm_http_stop(sm_http *http);

#endif
