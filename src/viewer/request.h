/* What the viewer's endpoints are written against; docs/reference/viewer-api.md describes their replies.
 *
 * Requests run on many threads at once. An endpoint reads the request's parameters, asks for a report, and
 * writes it as the members of a JSON object. SM_ERR_ARGUMENT and SM_ERR_NOT_FOUND become 400, with the error
 * as reason. */
#ifndef SM_VIEWER_REQUEST_H
#define SM_VIEWER_REQUEST_H

#include "render/json.h"
#include "report/query.h"
#include "report/report.h"

enum {
    SM_MAX_REPLY_BYTES = 2000000,
    SM_MAX_PARAMETER_BYTES = 16384,
    SM_MAX_NAME_BYTES = 4000,
    SM_MAX_REPEATS = 200
};

/* Whoever starts the server sets the first group of fields, which are borrowed, and calls sm_cache_init(). */
typedef struct sm_viewer {
    sm_dataset *dataset;            /* NULL for a store, from which each request chooses one */
    const sm_load_options *options; /* for those, with the choice to start from */
    const char *source_folder;      /* NULL: no file is read */

    sm_cache cache;                 /* of what was read from the store */
    _Atomic int64_t last_own_stamp; /* counts down, for choices that came without `as_of` */
} sm_viewer;

/* Set the first three fields, and zero the rest. */
typedef struct sm_request {
    /* The decoded value of a parameter, with a NUL after it. False if it is absent. Those of one name that
     * are not empty are numbered from 0. */
    bool (*lookup)(void *connection, const char *name, size_t nth, sm_slice *value);
    void *connection;
    sm_viewer *viewer;

    sm_dataset *dataset;
    sm_query query;   /* begun for the endpoints that select; its error is the request's */
    sm_report report; /* zeroed, for an endpoint that asks for one */
    sm_frame_options frames;
    sm_buffer reply, scratch;
    sm_json_writer json;                  /* writes the reply */
    const char *content_type, *file_name; /* NULL for JSON; set for a download */
} sm_request;

/* Each getter leaves `*value` as it is, which is thus the default, if the parameter is absent or empty. */

/* Borrowed. */
sm_status sm_request_text(sm_request *request, const char *name, const char **value);
/* Appends each value of a parameter that can be repeated. */
sm_status sm_request_texts(sm_request *request, const char *name, sm_words *values);
sm_status sm_request_integer(sm_request *request, const char *name, int64_t least, int64_t most,
                             int64_t *value);
/* 0 or 1. */
sm_status sm_request_flag(sm_request *request, const char *name, bool *value);
/* A position in `choices`, which ends with NULL. */
sm_status sm_request_choice(sm_request *request, const char *name, const char *const *choices, size_t *value);

/* Begins the query that the parameters of a selection describe. */
sm_status sm_request_select(sm_request *request, bool needs_events);

/* sm_json_put_measure(), with the unit's dimension. */
void sm_reply_measure(sm_json_writer *json, const sm_measure *measure, const int64_t *total);

/* As much of a text as a reply carries. */
sm_slice sm_reply_clip(sm_slice text);
/* The same for a function's name, which keeps its method. Valid until the next call. */
sm_slice sm_reply_name(sm_request *request, sm_slice name, size_t max_bytes);

/* Writes the members `names`, `groups` and `function_ids` for some rows of `functions`, after a first that
 * stands for none. It stops early once the reply is too large. */
void sm_reply_functions(sm_request *request, const sm_groups *functions, const uint32_t *rows, size_t count,
                        const char *first_name, size_t max_name_bytes);

typedef enum sm_endpoint_need {
    SM_NEEDS_NOTHING,
    SM_NEEDS_STORE,
    SM_NEEDS_DATASET,
    SM_NEEDS_SUMS,
    SM_NEEDS_EVENTS
} sm_endpoint_need;

typedef struct sm_endpoint {
    const char *name;
    sm_endpoint_need needs;
    sm_status (*answer)(sm_request *request);
} sm_endpoint;

/* Each list ends with a row without a name. */
extern const sm_endpoint sm_info_endpoints[], sm_flame_endpoints[], sm_function_endpoints[],
    sm_event_endpoints[];

#endif
