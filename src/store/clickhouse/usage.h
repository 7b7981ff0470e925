/* Which stacks and frames of a week the profiles of a service use. */
#ifndef SM_STORE_CLICKHOUSE_USAGE_H
#define SM_STORE_CLICKHOUSE_USAGE_H

#include "store/clickhouse/database.h"

#define SM_CH_STACK_COLUMNS "level, id, parent, frames"

/* A drop under way. It keeps the profiles from `before_s` on, and any whose push begins after it ends. */
typedef struct sm_ch_cutoff {
    sm_slice service; /* empty for all */
    int64_t before_s;
    uint32_t epoch; /* of the row of `drops` that began it */
} sm_ch_cutoff;

static inline uint32_t sm_ch_cutoff_week(const sm_ch_cutoff *cutoff)
{
    return (uint32_t)(cutoff->before_s / SM_CH_WEEK_S);
}

/* Appends "service = ... AND ", unless it is for all. */
void sm_ch_sql_cutoff_service(sm_ch *ch, const sm_ch_cutoff *cutoff);

/* Each is a table of one column, the ids. A zeroed one is empty. */
typedef struct sm_ch_usage {
    sm_buffer stacks, frames;
} sm_ch_usage;

/* Replaces `*usage` by what the kept profiles of the cutoff's service and week use. `removed` has rows that
 * `stacks` may no longer have: service, week and SM_CH_STACK_COLUMNS. */
sm_status sm_ch_usage_find(sm_ch_usage *usage, sm_ch *ch, const sm_ch_cutoff *cutoff, sm_slice removed,
                           sm_error *error);
void sm_ch_usage_fini(sm_ch_usage *usage);

#endif
