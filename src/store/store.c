/* What is the same for every sort of store. */
#include "store/store.h"

#include <inttypes.h>
#include <strings.h>

#include "base/number.h"
#include "model/quantity.h"

bool sm_store_is_url(const char *location)
{
    return strncasecmp(location, "http://", strlen("http://")) == 0 ||
           strncasecmp(location, "https://", strlen("https://")) == 0;
}

sm_status sm_store_open(const char *location, sm_store_use use, const char *cluster, sm_store **store,
                        sm_error *error)
{
    *store = NULL;
    if (!*location || (!sm_store_is_url(location) && strstr(location, "://")))
        return sm_fail(error, SM_ERR_ARGUMENT,
                       "a store is a folder, or ClickHouse's http:// or https:// URL");
    sm_store *opened = calloc(1, sizeof *opened);
    if (!opened)
        return SM_ERR_MEMORY;
    opened->backend = sm_store_is_url(location) ? &sm_backend_clickhouse : &sm_backend_folder;
    opened->state = SM_NEW_ARRAY(char, opened->backend->state_size);
    sm_status status =
        opened->state ? opened->backend->open(opened, location, use, cluster, error) : SM_ERR_MEMORY;
    sm_buffer_string(&opened->name);
    status = status ? status : opened->name.status;
    if (status)
        sm_store_close(opened);
    else
        *store = opened;
    return status;
}

void sm_store_close(sm_store *store)
{
    if (!store)
        return;
    if (store->state && store->backend->close)
        store->backend->close(store);
    free(store->state);
    sm_buffer_fini(&store->name);
    free(store);
}

const char *sm_store_name(const sm_store *store)
{
    return store->name.at;
}

const char *sm_store_remaining(const sm_store *store)
{
    return store->remaining.message[0] ? store->remaining.message : NULL;
}

sm_status sm_store_fail_dropped(const sm_store *store, sm_error *error)
{
    return sm_fail(error, SM_ERR_IO, "profiles were dropped from %s while it was read; try again",
                   sm_store_name(store));
}

sm_status sm_store_put(sm_store *store, sm_batch *batch, sm_error *error)
{
    for (size_t i = 0; i < batch->stored.count; i++)
        batch->stored.at[i].was_known = false;
    return batch->stored.count ? store->backend->put(store, batch, error) : SM_OK;
}

sm_status sm_store_event_files(sm_store *store, const sm_store_filter *filter, sm_extras_index *wanted,
                               sm_error *error)
{
    if (!wanted->extras.count)
        return SM_OK;
    sm_store_filter range = {filter->service, filter->since_s, .until_s = filter->until_s};
    SM_TRY(store->backend->event_files(store, &range, wanted, error));
    for (size_t i = 0; i < wanted->extras.count; i++) {
        if (!wanted->extras.at[i].event_file.at)
            return sm_store_fail_dropped(store, error);
    }
    return SM_OK;
}

sm_status sm_store_drop(sm_store *store, sm_slice service, int64_t before_s, uint64_t *dropped,
                        sm_error *error)
{
    *dropped = 0;
    return store->backend->drop(store, service, before_s, dropped, error);
}

sm_status sm_profile_counts_find(sm_profile_counts *counts, sm_slice key, sm_slice value, int64_t time_s,
                                 uint32_t *row)
{
    sm_buffer *text = &counts->scratch;
    text->count = 0;
    sm_hashed_number(text, key.size);
    sm_buffer_add(text, key);
    if (value.size)
        sm_buffer_add(text, value);
    SM_TRY(text->status);
    SM_TRY(sm_pool_intern(&counts->index, sm_buffer_slice(text), row));
    sm_slice both = sm_slice_from(counts->index.at[*row], sizeof(uint64_t));
    if (*row == counts->list.count)
        return SM_VEC_PUSH(&counts->list,
                           (sm_profile_count){sm_slice_head(both, key.size), sm_slice_from(both, key.size), 0,
                                              time_s, time_s});
    sm_profile_count *kept = &counts->list.at[*row];
    kept->first_s = time_s < kept->first_s ? time_s : kept->first_s;
    kept->last_s = time_s > kept->last_s ? time_s : kept->last_s;
    return SM_OK;
}

sm_status sm_profile_counts_add(sm_profile_counts *counts, sm_profile_count count)
{
    uint32_t row;
    SM_TRY(sm_profile_counts_find(counts, count.key, count.value, count.first_s, &row));
    sm_profile_count *kept = &counts->list.at[row];
    kept->profiles += count.profiles;
    kept->last_s = count.last_s > kept->last_s ? count.last_s : kept->last_s;
    return SM_OK;
}

void sm_profile_counts_fini(sm_profile_counts *counts)
{
    SM_VEC_FINI(&counts->list);
    sm_pool_fini(&counts->index);
    sm_buffer_fini(&counts->scratch);
}

static int compare_counts(const void *left, const void *right)
{
    const sm_profile_count *a = left, *b = right;
    int order = sm_slice_compare(a->key, b->key);
    return order ? order : sm_slice_compare(a->value, b->value);
}

static sm_status sort(sm_profile_counts *counts)
{
    if (counts->list.count)
        qsort(counts->list.at, counts->list.count, sizeof *counts->list.at, compare_counts);
    return SM_OK;
}

sm_status sm_store_services(sm_store *store, const sm_store_filter *filter, sm_profile_counts *services,
                            sm_error *error)
{
    SM_TRY(store->backend->services(store, filter, services, error));
    return sort(services);
}

sm_status sm_store_labels(sm_store *store, const sm_store_filter *filter, sm_profile_counts *labels,
                          sm_error *error)
{
    SM_TRY(store->backend->labels(store, filter, labels, error));
    return sort(labels);
}

/* Makes a kind's description say what its profiles are. */
static sm_status describe_profiles(const sm_kind *kind, sm_slice service)
{
    sm_profile *profile = kind->description;
    sm_source *source = profile->sources.at;
    sm_error name;
    sm_error_set(&name, "%.*s (%" PRIu64 " %s profile%s)", SM_SLICE_ARGS(service), kind->profiles,
                 sm_profile_text(profile, source->format).at, kind->profiles == 1 ? "" : "s");
    SM_TRY(sm_profile_string(profile, sm_slice_of(name.message), &source->path));
    SM_TRY(sm_profile_find_quantities(profile));
    sm_error_set(&name, "%" PRIu64, kind->profiles);
    SM_TRY(sm_profile_add_property(profile, SM_PROPERTY_PROFILES, sm_slice_of(name.message)));
    for (size_t i = 0; i < kind->namesakes.count; i++) {
        if (kind->namesakes.at[i] != SM_DAMAGED_MARK)
            continue;
        sm_damage damage = {.place = source->path, .count = 1};
        SM_TRY(sm_profile_string(profile, SM_SLICE("damaged_input"), &damage.kind));
        SM_TRY(sm_profile_string(profile, SM_SLICE("at least one was pushed from a damaged input"),
                                 &damage.text));
        return sm_profile_damage(profile, damage);
    }
    return SM_OK;
}

sm_status sm_store_kinds(sm_store *store, const sm_store_filter *filter, sm_kinds *kinds, sm_error *error)
{
    SM_TRY(store->backend->kinds(store, filter, kinds, error));
    for (size_t i = 0; i < kinds->count; i++)
        SM_TRY(describe_profiles(&kinds->at[i], filter->service));
    return SM_OK;
}

sm_status sm_store_catalogue(sm_store *store, sm_catalogue *catalogue, sm_error *error)
{
    SM_TRY(store->backend->catalogue(store, catalogue, error));
    for (size_t i = 0; i < catalogue->kinds.count; i++) {
        sm_kind_entries_finish(&catalogue->kinds.at[i]);
        SM_TRY(describe_profiles(&catalogue->kinds.at[i].kind, catalogue->filter->service));
    }
    return SM_OK;
}
