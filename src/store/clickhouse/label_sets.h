/* Label sets in sums. The server groups by a hash of each, and a second statement says what those mean. */
#ifndef SM_STORE_CLICKHOUSE_LABEL_SETS_H
#define SM_STORE_CLICKHOUSE_LABEL_SETS_H

#include "store/clickhouse/database.h"

/* The hash of those labels of a piece that the summing keeps. */
void sm_ch_sql_label_set(sm_ch *ch, const sm_summing *summing);

/* Interns label sets in the summing's profile: sets[i] becomes that of hashes->at[i]. */
sm_status sm_ch_fetch_label_sets(sm_ch *ch, const sm_summing *summing, const sm_ch_id_set *hashes,
                                 sm_labels_id *sets, sm_error *error);

#endif
