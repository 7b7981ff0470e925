/* The functions of sm_backend_clickhouse; store.h describes them. The store's state is an sm_ch. */
#ifndef SM_STORE_CLICKHOUSE_OPERATIONS_H
#define SM_STORE_CLICKHOUSE_OPERATIONS_H

#include "store/store.h"

sm_status sm_ch_put(sm_store *store, sm_batch *batch, sm_error *error);
sm_status sm_ch_drop(sm_store *store, sm_slice service, int64_t before_s, uint64_t *dropped, sm_error *error);
sm_status sm_ch_services(sm_store *store, const sm_store_filter *filter, sm_profile_counts *services,
                         sm_error *error);
sm_status sm_ch_labels(sm_store *store, const sm_store_filter *filter, sm_profile_counts *labels,
                       sm_error *error);
sm_status sm_ch_kinds(sm_store *store, const sm_store_filter *filter, sm_kinds *kinds, sm_error *error);
sm_status sm_ch_catalogue(sm_store *store, sm_catalogue *catalogue, sm_error *error);
sm_status sm_ch_points(sm_store *store, const sm_store_filter *filter, const sm_kind *kind,
                       sm_metric_id metric, int64_t step_s, sm_points *points, sm_error *error);
sm_status sm_ch_sum(sm_store *store, sm_summing *summing, sm_error *error);
sm_status sm_ch_event_files(sm_store *store, const sm_store_filter *filter, sm_extras_index *wanted,
                            sm_error *error);
sm_status sm_ch_service_names(sm_store *store, sm_pool *names, sm_error *error);
sm_status sm_ch_batches(sm_store *store, const sm_batch_reading *reading, sm_error *error);

#endif
