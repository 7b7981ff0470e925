/* The SQL that says which service, times and kind a statement is about, and hides what was dropped. */
#ifndef SM_STORE_CLICKHOUSE_CONDITIONS_H
#define SM_STORE_CLICKHOUSE_CONDITIONS_H

#include "store/clickhouse/database.h"

typedef struct sm_ch_conditions {
    const sm_store_filter *filter;
    bool is_any_service;
    const sm_kind *kind; /* NULL for any */
} sm_ch_conditions;

/* Checks the schema and learns what has been dropped. Every operation begins with this. */
sm_status sm_ch_refresh(sm_ch *ch, sm_error *error);

/* Whether a drop that ended after this epoch may have removed the stacks of a profile that it kept. */
bool sm_ch_was_swept(const sm_ch *ch, sm_slice service, int64_t time_s, uint32_t epoch);

/* A condition that all pieces of an upload meet or fail together: service, time, kind, and not dropped. */
void sm_ch_sql_scope(sm_ch *ch, const sm_ch_conditions *selection);

#endif
