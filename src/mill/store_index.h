/* A folder store's segment is a .mill file with one more section, its index. That is itself a small .mill
 * file, whose event tables hold each run's time, id, labels and totals. */
#ifndef SM_MILL_STORE_INDEX_H
#define SM_MILL_STORE_INDEX_H

#include "mill/mill.h"

#define SM_INDEX_TAG "STOR"

/* Its tables. */
enum { SM_INDEX_SETS, SM_INDEX_NAMESAKES };
/* A hash is in two cells, since one 64-bit value means null. An id is two hashes. */
enum { SM_INDEX_HASH_WORDS = 2, SM_INDEX_FIRST_TOTAL = SM_EVENT_COMMON + 2 * SM_INDEX_HASH_WORDS };

static inline void sm_index_put_hash(int64_t *cells, uint64_t value)
{
    cells[0] = (int64_t)(value >> 32);
    cells[1] = (int64_t)(value & UINT32_MAX);
}

static inline uint64_t sm_index_hash(const sm_events *table, uint32_t column, uint32_t row)
{
    return (uint64_t)sm_events_get(table, column, row) << 32 |
           (uint32_t)sm_events_get(table, column + 1, row);
}

static inline sm_run_id sm_index_run_id(const sm_events *sets, uint32_t row)
{
    return (sm_run_id){sm_index_hash(sets, SM_EVENT_COMMON, row),
                       sm_index_hash(sets, SM_EVENT_COMMON + SM_INDEX_HASH_WORDS, row)};
}

/* Gives the runs of a segment, which was decoded into `profile`, their times, ids and labels.
 * SM_ERR_FORMAT has no message. */
sm_status sm_index_describe_runs(const sm_profile *index, sm_profile *profile);

#endif
