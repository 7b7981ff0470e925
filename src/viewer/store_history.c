/* The query `history`: the cost of a service over time, and where on that axis the chosen profiles lie. */
#include <inttypes.h>

#include "store/history.h"
#include "store/terms.h"
#include "store/times.h"
#include "viewer/store_browser.h"

enum { DEFAULT_BUCKETS = 200, MAX_BUCKETS = 4096 };

static void write_range(sm_buffer *reply, const char *key, const sm_store_filter *filter)
{
    sm_buffer_printf(reply, "\"%s\":{\"since\":", key);
    if (filter->since_s)
        sm_buffer_printf(reply, "%" PRId64, filter->since_s);
    else
        sm_buffer_text(reply, "null");
    sm_reply_member(reply, "until", filter->until_s, filter->until_s < SM_STORE_END_S);
    sm_buffer_text(reply, "},");
}

static sm_status write_side(sm_request *request, const sm_choice *choice, sm_side side)
{
    sm_store_filter filter = {.since_s = choice->filter.since_s, .until_s = choice->filter.until_s};
    sm_status status = sm_store_filter_narrow(&filter, sm_buffer_slice(&choice->terms[side]), choice->now_s,
                                              &request->error);
    write_range(&request->reply, side == SM_BEFORE ? "before" : "after", &filter);
    sm_store_filter_fini(&filter);
    return status;
}

static sm_status read_edge(sm_request *request, const char *name, int64_t now_s, int64_t *time_s)
{
    sm_slice text = {0};
    SM_TRY(sm_request_text(request, name, &text));
    return text.size ? sm_time_parse(text, now_s, time_s, &request->error) : SM_OK;
}

static void write_column(sm_buffer *reply, const char *key, const sm_i64_vec *values, int64_t divisor)
{
    sm_buffer_printf(reply, ",\"%s\":[", key);
    for (size_t i = 0; i < values->count; i++) {
        sm_reply_comma(reply);
        sm_buffer_quotient(reply, values->at[i], divisor);
    }
    sm_buffer_char(reply, ']');
}

static sm_status write_history(sm_buffer *reply, const sm_history *history)
{
    sm_measure measure = {.name = SM_SLICE(""), .unit = SM_SLICE(""), .divisor = 1};
    if (history->description)
        measure = sm_metric_measure(history->description, history->metric);
    int64_t total = 0;
    for (size_t i = 0; i < history->totals.count; i++) {
        if (__builtin_add_overflow(total, history->totals.at[i], &total))
            return SM_ERR_LIMIT;
    }
    sm_reply_measure_as(reply, &measure, total);
    sm_buffer_printf(reply, ",\"start\":%" PRId64 ",\"step\":%" PRId64, history->start_s, history->step_s);
    write_column(reply, "values", &history->totals, measure.divisor);
    write_column(reply, "profiles", &history->profiles, 1);
    sm_buffer_char(reply, '}');
    return SM_OK;
}

static sm_status ask_store(sm_request *request, const sm_store_filter *filter, sm_history *history)
{
    const sm_store_browser *shelf = request->site->shelf;
    sm_slice metric = {shelf->metric_name, 0};
    int64_t buckets = DEFAULT_BUCKETS;
    SM_TRY(sm_request_text(request, "metric", &metric));
    SM_TRY(sm_request_integer(request, "buckets", 2, MAX_BUCKETS, &buckets));
    sm_store *store;
    SM_TRY(sm_store_open(shelf->location, SM_STORE_READ, NULL, &store, &request->error));
    sm_status status = sm_history_load(history, store, filter, metric.at, (uint32_t)buckets, &request->error);
    sm_store_close(store);
    return status;
}

static sm_status describe(sm_request *request, sm_choice *choice, sm_history *history)
{
    SM_TRY(sm_choice_read(choice, request));
    SM_TRY(sm_choice_need_service(choice, request));
    sm_store_filter window = choice->filter; /* borrows its tests */
    window.since_s = 0;
    window.until_s = SM_STORE_END_S;
    SM_TRY(read_edge(request, "left", choice->now_s, &window.since_s));
    SM_TRY(read_edge(request, "right", choice->now_s, &window.until_s));
    SM_TRY(ask_store(request, &window, history));
    sm_buffer_char(&request->reply, '{');
    write_range(&request->reply, "window", &window);
    write_range(&request->reply, "chosen", &choice->filter);
    for (sm_side side = 0; choice->is_diff && side < SM_SIDES; side++)
        SM_TRY(write_side(request, choice, side));
    return write_history(&request->reply, history);
}

static sm_status answer(sm_request *request)
{
    sm_choice choice;
    sm_history history = {0};
    sm_status status = describe(request, &choice, &history);
    sm_history_fini(&history);
    sm_choice_fini(&choice);
    return status;
}

const sm_endpoint sm_endpoint_history = {"history", false, answer};
