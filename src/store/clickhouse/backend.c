/* A store in ClickHouse: opening and closing it. */
#include "store/clickhouse/durability.h"
#include "store/clickhouse/extras.h"
#include "store/clickhouse/operations.h"
#include "store/clickhouse/schema.h"

/* Only the most pressing thing is said. */
static sm_status find_remaining(sm_store *store, sm_error *error)
{
    sm_ch *ch = store->state;
    bool is_here, is_everywhere;
    SM_TRY(sm_ch_has_table(ch, SM_CH_EXTRAS, &is_here, error));
    SM_TRY(sm_ch_extras_find_table(store, &is_everywhere, error));
    if (!is_here)
        sm_error_set(
            &store->remaining,
            "%s keeps no events or trace ids until you make the table `extras` with a Replicated engine, "
            "as the manual's store-clickhouse.md describes, and run this again",
            sm_ch_client_name(ch->client));
    else if (is_everywhere && !sm_ch_can_sync(ch))
        sm_error_set(&store->remaining,
                     "%s is ready, but ClickHouse before 20.10 cannot sync an insert: a power cut there can "
                     "lose the last profiles that it acknowledged",
                     sm_ch_client_name(ch->client));
    return SM_OK;
}

static sm_status open_store(sm_store *store, const char *location, sm_store_use use, const char *cluster,
                            sm_error *error)
{
    sm_ch *ch = store->state;
    SM_TRY(sm_ch_client_open(location, &ch->client, error));
    sm_buffer_printf(&store->name, "%s", sm_ch_client_name(ch->client));
    SM_TRY(store->name.status);
    if (use != SM_STORE_INIT)
        return sm_ch_schema_open(ch, error);
    SM_TRY(sm_ch_schema_make(ch, cluster, error));
    sm_status status = sm_ch_schema_check(ch, error);
    if (!status)
        return find_remaining(store, error);
    if (status != SM_ERR_NOT_FOUND)
        return status;
    store->remaining = *error;
    return SM_OK;
}

static void close_store(sm_store *store)
{
    sm_ch_fini(store->state);
}

const sm_backend sm_backend_clickhouse = {
    .state_size = sizeof(sm_ch),
    .open = open_store,
    .close = close_store,
    .put = sm_ch_put,
    .drop = sm_ch_drop,
    .services = sm_ch_services,
    .labels = sm_ch_labels,
    .kinds = sm_ch_kinds,
    .catalogue = sm_ch_catalogue,
    .points = sm_ch_points,
    .sum = sm_ch_sum,
    .event_files = sm_ch_event_files,
    .service_names = sm_ch_service_names,
    .batches = sm_ch_batches,
};
