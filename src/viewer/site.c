/* From the name of a query to its endpoint, and from a failure to its reply. */
#include "viewer/site.h"

#include "codec/json/writer.h"
#include "read/sink_events.h"
#include "viewer/event_axis.h"
#include "viewer/scope.h"
#include "viewer/store_browser.h"

enum { OK = 200, BAD_REQUEST = 400, NOT_FOUND = 404, SERVER_ERROR = 500, UNAVAILABLE = 503 };

static const sm_endpoint *const endpoints[] = {
    &sm_endpoint_info,   &sm_endpoint_flame,    &sm_endpoint_functions, &sm_endpoint_callers,
    &sm_endpoint_source, &sm_endpoint_culprits, &sm_endpoint_export,    &sm_endpoint_timeline,
    &sm_endpoint_memory, &sm_endpoint_chart,    &sm_endpoint_events,
};

static const sm_endpoint *const shelf_endpoints[] = {&sm_endpoint_store, &sm_endpoint_services,
                                                     &sm_endpoint_labels, &sm_endpoint_history};

sm_status sm_site_init(sm_site *site, sm_error *error)
{
    sm_cache_init(&site->cache);
    if (site->shelf)
        return SM_OK;
    sm_profile *profile = site->sums;
    sm_sink sink = {profile, .name = "the input", .error = error};
    uint32_t table, cell;
    SM_TRY(sm_sink_other_table(&sink, SM_SLICE("sums"), &table));
    for (sm_metric_id m = {0}; !sm_profile_has_edges(profile) && m.row < profile->metrics.count; m.row++)
        SM_TRY(sm_sink_metric_column(&sink, table, m, &cell));
    site->sums_table = profile->tables.at[--profile->tables.count];
    return SM_OK;
}

void sm_site_fini(sm_site *site)
{
    sm_cache_fini(&site->cache);
    sm_events_fini(&site->sums_table);
}

void sm_site_set_events(sm_site *site, const sm_profile *profile)
{
    bool is_complete = profile->tables.count;
    for (size_t i = 0; i < profile->sources.count; i++)
        is_complete &= profile->sources.at[i].has_events || !profile->sources.at[i].runs;
    site->events = profile;
    site->events_end_ns = sm_axis_end(profile);
    site->state = is_complete ? SM_EVENTS_READY : SM_EVENTS_ABSENT;
}

static unsigned refuse(sm_request *request, unsigned code, const char *reason)
{
    sm_buffer_fini(&request->reply);
    request->content_type = request->file_name = NULL;
    sm_buffer_text(&request->reply, "{\"error\":");
    sm_json_string(&request->reply, sm_slice_of(reason));
    sm_buffer_char(&request->reply, '}');
    return code;
}

static sm_status ask_site(sm_request *request, const sm_endpoint *endpoint, bool *must_wait)
{
    if (endpoint != &sm_endpoint_info)
        SM_TRY(sm_scope_resolve(request, endpoint->needs_events, must_wait));
    return endpoint->answer(request);
}

static sm_status ask_chosen_site(sm_request *request, const sm_endpoint *endpoint, bool *must_wait)
{
    sm_request inner = {request->lookup, .connection = request->connection};
    SM_TRY(sm_store_browser_site(request, &inner.site));
    sm_status status = ask_site(&inner, endpoint, must_wait);
    sm_cache_release(&inner.site->cache, &inner.holds);
    inner.site = request->site;
    inner.holds = request->holds;
    *request = inner;
    return status;
}

static sm_status ask_shelf(sm_request *request, const sm_endpoint *endpoint)
{
    if (!request->site->shelf && endpoint != &sm_endpoint_store)
        return sm_fail(&request->error, SM_ERR_NOT_FOUND, "%s needs a store: `stackmill view --store`",
                       endpoint->name);
    return endpoint->answer(request);
}

static unsigned conclude(sm_request *request, sm_status status, bool must_wait)
{
    if (!status && !request->file_name && request->reply.count > SM_MAX_REPLY_BYTES)
        status = sm_fail(&request->error, SM_ERR_ARGUMENT, "the reply would be over 2 MB; ask for less");
    status = status ? status : request->reply.status;
    if (!status)
        return OK;
    if (status == SM_ERR_LIMIT && !request->error.message[0])
        sm_error_set(&request->error, "the values are too large to add up exactly");
    unsigned code = status == SM_ERR_MEMORY || status == SM_ERR_IO ? SERVER_ERROR : BAD_REQUEST;
    return refuse(request, must_wait ? UNAVAILABLE : code, sm_error_text(&request->error, status));
}

unsigned sm_site_answer(sm_request *request, sm_slice name)
{
    for (size_t i = 0; i < SM_COUNT(shelf_endpoints); i++) {
        if (sm_slice_is(name, shelf_endpoints[i]->name))
            return conclude(request, ask_shelf(request, shelf_endpoints[i]), false);
    }
    for (size_t i = 0; i < SM_COUNT(endpoints); i++) {
        if (!sm_slice_is(name, endpoints[i]->name))
            continue;
        bool must_wait = false;
        sm_status status =
            (request->site->shelf ? ask_chosen_site : ask_site)(request, endpoints[i], &must_wait);
        return conclude(request, status, must_wait);
    }
    return refuse(request, NOT_FOUND, "there is no such query");
}
