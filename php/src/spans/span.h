/* What the wrappers of built-ins share: making spans in the run that is being sampled, if there is one. */
#ifndef SM_PHP_SPANS_SPAN_H
#define SM_PHP_SPANS_SPAN_H

#include "../auto/request.h"
#include "../fatal_error.h"
#include "../wrapping.h"
#include "sampling/span_log.h"

/* A call that is counted, and for which PHP waits. */
#define SM_SPAN_CALL (SM_SPAN_COUNTED | SM_SPAN_TIMED)

static inline bool sm_spans_are_on(void)
{
    return sm_request_run() != NULL;
}

/* Begins the next span's name. Its text is to be appended. */
sm_buffer *sm_span_name(sm_span_kind kind);

/* Begins a span of that name below the present call. The rest do nothing if its run has ended. */
sm_span_id sm_span_begin(unsigned roles);
void sm_span_end(sm_span_id id);

/* After a fatal error, shutdown functions are no part of the span. */
#define SM_IN_SPAN(id, statement) SM_ON_FATAL_ERROR(statement, sm_span_end(id))

/* A whole span, around a built-in. */
void sm_span_around(unsigned roles, zif_handler handler, INTERNAL_FUNCTION_PARAMETERS);

/* Whether the present call has a running span already. */
bool sm_span_is_running_here(void);

/* For whatever else the log can do. NULL if no run is being sampled; otherwise unlock it, and use nothing of
 * PHP's until then. */
sm_span_log *sm_span_log_lock(void);
void sm_span_log_unlock(void);

/* For RSHUTDOWN. */
void sm_span_end_request(void);

#endif
