/* Label sets in sums. The server groups by a hash of each, and a second statement says what those mean. */
#ifndef SM_STORE_CLICKHOUSE_LABEL_SETS_H
#define SM_STORE_CLICKHOUSE_LABEL_SETS_H

#include "store/clickhouse/database.h"

/* Those labels of a piece that have the keys, of which there must be some; and their hash. */
void sm_ch_sql_labels(sm_ch *ch, sm_label_keys keys);
void sm_ch_sql_label_set(sm_ch *ch, sm_label_keys keys);

/* Passes over what sm_ch_sql_labels() asked for, and returns its bytes. */
sm_slice sm_ch_take_labels(sm_reply *reply);

/* Interns such bytes as a label set. Set `profile`, and zero the rest. */
typedef struct sm_ch_label_reader {
    sm_profile *profile;
    SM_VEC(sm_label) labels;
} sm_ch_label_reader;

/* No bytes are no labels. Bad ones make `reply` bad. */
sm_status sm_ch_label_reader_intern(sm_ch_label_reader *reader, sm_slice bytes, sm_reply *reply,
                                    sm_labels_id *set);
void sm_ch_label_reader_fini(sm_ch_label_reader *reader);

/* Interns label sets in the summing's profile: sets[i] becomes that of hashes->at[i]. */
sm_status sm_ch_fetch_label_sets(sm_ch *ch, const sm_summing *summing, const sm_ch_id_set *hashes,
                                 sm_labels_id *sets, sm_error *error);

#endif
