/* Finding an endpoint and what it needs, and turning a failure into a reply. */
#include "viewer/routes.h"

#include "viewer/store_browser.h"

enum { OK = 200, BAD_REQUEST = 400, NOT_FOUND = 404, SERVER_ERROR = 500, UNAVAILABLE = 503 };

static const sm_endpoint *find_endpoint(sm_slice name)
{
    const sm_endpoint *const lists[] = {sm_info_endpoints, sm_flame_endpoints, sm_function_endpoints,
                                        sm_event_endpoints, sm_store_endpoints};
    for (size_t i = 0; i < SM_COUNT(lists); i++) {
        for (const sm_endpoint *endpoint = lists[i]; endpoint->name; endpoint++) {
            if (sm_slice_is(name, endpoint->name))
                return endpoint;
        }
    }
    return NULL;
}

static sm_status ask(sm_request *request, const sm_endpoint *endpoint)
{
    sm_query *query = &request->query;
    request->dataset = request->viewer->dataset;
    if (endpoint->needs == SM_NEEDS_STORE && request->dataset)
        return sm_fail(&query->user.error, SM_ERR_NOT_FOUND, "%s needs a store: `stackmill view --store`",
                       endpoint->name);
    if (endpoint->needs >= SM_NEEDS_DATASET && !request->dataset)
        SM_TRY(sm_store_browser_choose(request));
    if (endpoint->needs >= SM_NEEDS_SUMS)
        SM_TRY(sm_request_select(request, endpoint->needs == SM_NEEDS_EVENTS));
    sm_json_open(&request->json, NULL, '{');
    SM_TRY(endpoint->answer(request));
    if (request->file_name)
        return SM_OK;
    if (endpoint->needs >= SM_NEEDS_SUMS)
        sm_json_put_caveats(&request->json, query->profile, &query->warnings, true);
    sm_json_close(&request->json, '}');
    return request->reply.count <= SM_MAX_REPLY_BYTES
               ? request->scratch.status
               : sm_fail(&query->user.error, SM_ERR_ARGUMENT, "the reply would be over 2 MB; ask for less");
}

unsigned sm_viewer_answer(sm_request *request, sm_slice name)
{
    sm_error *error = &request->query.user.error;
    const sm_endpoint *endpoint = find_endpoint(name);
    request->json = (sm_json_writer){.text = &request->reply};
    sm_status status =
        endpoint ? ask(request, endpoint) : sm_fail(error, SM_ERR_NOT_FOUND, "there is no such query");
    status = status ? status : request->reply.status;
    sm_report_fini(&request->report);
    sm_query_fini(&request->query);
    for (sm_frame_rule rule = 0; rule < SM_FRAME_RULES; rule++) {
        SM_VEC_FINI(&request->frames.patterns[rule]);
        SM_VEC_FINI(&request->frames.ids[rule]);
    }
    sm_buffer_fini(&request->scratch);
    if (!status)
        return OK;
    if (status == SM_ERR_LIMIT && !error->message[0])
        sm_error_set(error, "the values are too large to add up exactly");
    sm_buffer_fini(&request->reply);
    request->content_type = request->file_name = NULL;
    request->json = (sm_json_writer){.text = &request->reply};
    sm_json_open(&request->json, NULL, '{');
    sm_json_put_text(&request->json, "error", sm_slice_of(sm_error_text(error, status)));
    sm_json_close(&request->json, '}');
    return !endpoint                                        ? NOT_FOUND
           : request->query.must_wait                       ? UNAVAILABLE
           : status == SM_ERR_MEMORY || status == SM_ERR_IO ? SERVER_ERROR
                                                            : BAD_REQUEST;
}
