/* libmicrohttpd, loaded on demand. */
#ifndef SM_VIEWER_MICROHTTPD_H
#define SM_VIEWER_MICROHTTPD_H

#include <microhttpd.h>

#include "base/error.h"

#define SM_MICROHTTPD_FUNCTIONS(X) \
    X(add_response_header)         \
    X(create_response_from_buffer) \
    X(destroy_response)            \
    X(get_connection_values_n)     \
    X(lookup_connection_value)     \
    X(queue_response)              \
    X(start_daemon)                \
    X(stop_daemon)

/* Each member is the function of that name with "MHD_" before it. */
typedef struct sm_microhttpd {
#define SM_MICROHTTPD_MEMBER(name) __typeof__(MHD_##name) *(name);
    SM_MICROHTTPD_FUNCTIONS(SM_MICROHTTPD_MEMBER)
#undef SM_MICROHTTPD_MEMBER
} sm_microhttpd;

/* Global, as a loaded library is. */
extern sm_microhttpd sm_mhd;

/* Fills `sm_mhd`. Call it while no server runs. */
sm_status sm_microhttpd_load(sm_error *error);

#endif
