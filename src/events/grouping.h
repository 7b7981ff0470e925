/* Grouping a rowset's rows. */
#ifndef SM_EVENTS_GROUPING_H
#define SM_EVENTS_GROUPING_H

#include "events/rowset.h"

typedef enum sm_summary_kind { SM_COUNT_ROWS, SM_SUM, SM_MINIMUM, SM_MAXIMUM, SM_PERCENTILE } sm_summary_kind;

/* All but the count take a column of integers or doubles, and pass over its unknown values. */
typedef struct sm_summary {
    sm_summary_kind kind;
    uint32_t column;
    uint32_t millionths; /* a percentile is the lowest value with this share at or below it */
} sm_summary;

/* Makes a table with a row for each group, in order of their first rows. Its columns are copies of the keys'
 * columns and then the summaries, so without summaries it has the distinct values. Without keys, all rows are
 * one group. A sum that overflows is SM_ERR_LIMIT. Call sm_events_fini() whether or not this succeeds. */
sm_status sm_rowset_group(const sm_rowset *rowset, const sm_field *keys, size_t key_count,
                          const sm_summary *summaries, size_t summary_count, sm_events *groups);

#endif
