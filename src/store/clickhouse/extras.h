/* The table `extras`. A store that an earlier release made lacks it until `store init` is run again, and till
 * then keeps only sums. */
#ifndef SM_STORE_CLICKHOUSE_EXTRAS_H
#define SM_STORE_CLICKHOUSE_EXTRAS_H

#include "store/clickhouse/database.h"

/* Appends the rows of a profile, if it has extras. */
void sm_ch_extras_add(sm_buffer *rows, sm_slice service, const sm_stored *stored, uint32_t epoch);

/* These three follow a check of the schema. If a shard lacks the table they only set sm_store_remaining(). */

sm_status sm_ch_extras_find_table(sm_store *store, bool *exists, sm_error *error);
/* Empties `rows`. */
sm_status sm_ch_extras_insert(sm_store *store, sm_buffer *rows, sm_error *error);
/* Adds those of the filter's service and times, whatever their labels. */
sm_status sm_ch_extras_list(sm_store *store, const sm_store_filter *filter, sm_extras_index *index,
                            sm_error *error);

#endif
