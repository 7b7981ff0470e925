/* Reading a request's scope, and finding the events and stacks that it selects. */
#ifndef SM_VIEWER_SCOPE_H
#define SM_VIEWER_SCOPE_H

#include "viewer/site.h"

/* Sets the request's scope. A failure with `*must_wait` is only for want of events that are loading. */
sm_status sm_scope_resolve(sm_request *request, bool needs_events, bool *must_wait);

static inline bool sm_scope_has_range(const sm_scope *scope)
{
    return scope->from_ns != INT64_MIN || scope->to_ns != INT64_MAX;
}

/* For an item that depends on the whole scope; `variant` tells apart those of one kind. */
sm_cache_key sm_scope_key(const sm_scope *scope, int64_t variant);

/* By function of `profile`: whether either spelling of its name matches. NULL for an empty pattern. */
sm_status sm_functions_matching(const sm_profile *profile, sm_slice pattern, bool **matches, sm_error *error);

/* By stack: whether any of its functions is marked. The caller frees it; NULL when memory is out. */
bool *sm_stacks_through(const sm_profile *profile, const bool *functions);

/* The rows of a table that pass the scope's `where` and range, as stretches of a borrowed view. */
typedef struct sm_stretches {
    sm_rowset view;
    SM_VEC(sm_row_range) positions; /* the caller frees these, whatever the status */
} sm_stretches;

sm_status sm_scope_stretches(sm_request *request, const sm_events *table, unsigned parts,
                             sm_stretches *found);

#endif
