/* What the viewer's endpoints are written against; docs/reference/viewer-api.md describes their replies.
 *
 * Requests run on many threads at once. An endpoint reads the request's parameters and scope, and appends
 * JSON to its reply. SM_ERR_ARGUMENT and SM_ERR_NOT_FOUND become 400, with the request's error as reason. */
#ifndef SM_VIEWER_API_H
#define SM_VIEWER_API_H

#include "base/buffer.h"
#include "events/rowset.h"
#include "model/metric.h"

enum { SM_MAX_REPLY_BYTES = 2000000, SM_MAX_PARAMETER_BYTES = 16384, SM_MAX_NAME_BYTES = 4000 };

/* The parameters that all queries share, checked. It is borrowed for the length of the request. */
typedef struct sm_scope {
    const sm_profile *profile; /* the whole input; it has its events if the endpoint needs them */
    sm_metric_id metric;
    unsigned threads;
    sm_slice focus, hide, where; /* empty if they were not given */
    int64_t from_ns, to_ns;      /* from <= ts < to; INT64_MIN and INT64_MAX if they were not given */
    /* By row of the profile's functions: whether `focus` or `hide` matches. NULL if it was not given. */
    const bool *is_focused, *is_hidden;
} sm_scope;

typedef SM_VEC(struct sm_cache_entry *) sm_cache_holds;

typedef struct sm_request {
    /* The decoded value of a parameter, with a NUL after it. False if it is absent. Those of one name that
     * are not empty are numbered from 0. */
    bool (*lookup)(void *connection, const char *name, size_t nth, sm_slice *value);
    void *connection;
    struct sm_site *site;
    sm_cache_holds holds; /* what it borrows from the site's cache */
    sm_scope scope;
    sm_buffer reply;
    const char *content_type, *file_name; /* NULL for JSON; set for a download */
    sm_error error;
} sm_request;

/* Each getter leaves `*value` as it is, which is thus the default, if the parameter is absent or empty. */

/* Borrowed, with a NUL after it and none in it. */
sm_status sm_request_text(sm_request *request, const char *name, sm_slice *value);
/* The same for a parameter that can be repeated. */
sm_status sm_request_nth_text(sm_request *request, const char *name, size_t nth, sm_slice *value);
sm_status sm_request_integer(sm_request *request, const char *name, int64_t least, int64_t most,
                             int64_t *value);
/* 0 or 1. */
sm_status sm_request_flag(sm_request *request, const char *name, bool *value);
/* A position in `choices`, which ends with NULL. */
sm_status sm_request_choice(sm_request *request, const char *name, const char *const *choices, size_t *value);

/* Which parts of the scope a view obeys. */
typedef enum sm_scope_part {
    SM_SCOPE_WHERE = 1,
    SM_SCOPE_RANGE = 2,
    SM_SCOPE_FOCUS = 4,
    SM_SCOPE_ALL = 7
} sm_scope_part;

/* The rows of one of the scope's profile's tables that pass `parts`, a set of sm_scope_part, in the table's
 * order. The caller owns the view, whatever the status. */
sm_status sm_request_view(sm_request *request, const sm_events *table, unsigned parts, sm_rowset *view);

/* A stored value of the metric, as a JSON number in its unit. */
void sm_reply_amount(sm_buffer *reply, const sm_profile *profile, sm_metric_id metric, int64_t value);
/* `"metric":...,"unit":...,"total":...,"estimated":...`, without braces, for the scope's metric. */
void sm_reply_measure(sm_request *request, int64_t total, bool estimated);
/* The same for any measure. */
void sm_reply_measure_as(sm_buffer *reply, const sm_measure *measure, int64_t total);
/* `,"key":` and value / divisor, or null if the divisor is 0. */
void sm_reply_member(sm_buffer *reply, const char *key, int64_t value, int64_t divisor);
/* Comes before each element of an array. */
void sm_reply_comma(sm_buffer *reply);
/* As much of a name as a reply carries. */
sm_slice sm_reply_clip(sm_slice text);

typedef struct sm_endpoint {
    const char *name;
    bool needs_events; /* it is not called until they have loaded, nor if there are none */
    sm_status (*answer)(sm_request *request);
} sm_endpoint;

extern const sm_endpoint sm_endpoint_info, sm_endpoint_flame, sm_endpoint_functions, sm_endpoint_callers,
    sm_endpoint_source, sm_endpoint_culprits, sm_endpoint_export;
extern const sm_endpoint sm_endpoint_timeline, sm_endpoint_memory, sm_endpoint_chart, sm_endpoint_events;

#endif
