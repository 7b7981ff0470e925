/* From lists of columns, groups and sort keys to a view of events and the fields to show of it. */
#ifndef SM_RENDER_TABLE_EVENT_QUERY_H
#define SM_RENDER_TABLE_EVENT_QUERY_H

#include "base/arena.h"
#include "events/grouping.h"
#include "render/table/event_table.h"

/* Set `view` and zero the rest. */
typedef struct sm_event_query {
    sm_rowset view; /* of `groups`, once it is grouped */
    SM_VEC(sm_shown_field) shown;
    sm_sort_key order[SM_MAX_ROWSET_KEYS];
    size_t order_count;

    bool is_grouped;
    sm_events groups;
    SM_VEC(sm_shown_field) keys;
    SM_VEC(sm_summary) summaries;
    sm_arena names;
} sm_event_query;

/* Each text is a list with commas, or NULL. */
sm_status sm_event_query_read(sm_event_query *query, const char *columns, const char *group_by,
                              const char *sort, sm_error *error);
/* The same, and then it groups and sorts the view. */
sm_status sm_event_query_run(sm_event_query *query, const char *columns, const char *group_by,
                             const char *sort, sm_error *error);
void sm_event_query_fini(sm_event_query *query);

#endif
