/* The SQL that picks profiles. A profile is some rows of `profiles`, its pieces, and may have been uploaded
 * more than once; the first upload that has all its pieces is the one that counts. */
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

/* A condition that all pieces of an upload meet or fail together: service, time, kind, and not dropped. */
void sm_ch_sql_scope(sm_ch *ch, const sm_ch_conditions *selection);
/* The condition that a piece's labels pass. */
void sm_ch_sql_passes(sm_ch *ch, const sm_store_filter *filter);

/* A subquery with one row for each selected profile: id_high, id_low, upload, `began` (in
 * seconds), `began_nanos`, `head` (its first piece that passes), and `more`, which is "" or aggregates over
 * its pieces, each after a comma. For any service, it has `service` too. */
void sm_ch_sql_profiles(sm_ch *ch, const sm_ch_conditions *selection, const char *more);

#endif
