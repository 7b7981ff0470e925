/* The sites of a store's viewer, and the query `store`, with which its page begins. */
#include "viewer/store_browser.h"

#include <inttypes.h>

#include "codec/json/writer.h"

enum { KEPT_SITES = 3 };

typedef struct loaded {
    const sm_store_browser *shelf;
    sm_site *site;
} loaded;

static sm_status load(void *item, sm_request *request, const void *choice)
{
    loaded *l = item;
    const sm_store_browser *shelf = l->shelf = request->site->shelf;
    return shelf->load(shelf->context, choice, &l->site, &request->error);
}

static void unload(void *item)
{
    loaded *l = item;
    if (l->site)
        l->shelf->unload(l->site);
}

static sm_status find_site(sm_request *request, sm_choice *choice, sm_buffer *names, sm_site **site)
{
    static const sm_cache_kind kind = {sizeof(loaded), KEPT_SITES, load, unload};
    SM_TRY(sm_choice_read(choice, request));
    SM_TRY(sm_choice_need_service(choice, request));
    const sm_store_filter *filter = &choice->filter;
    sm_buffer_add(names, filter->service);
    for (size_t i = 0; i < filter->tests.count; i++) {
        sm_label_test test = filter->tests.at[i];
        sm_buffer_printf(names, "%c%d,%zu,", '\0', test.is_negated, test.key.size);
        sm_buffer_add(names, test.key);
        sm_buffer_add(names, test.value);
    }
    SM_TRY(names->status);
    sm_cache_key key = {.numbers = {choice->stamp, filter->since_s, filter->until_s},
                        .texts = {sm_buffer_slice(&choice->terms[SM_BEFORE]),
                                  sm_buffer_slice(&choice->terms[SM_AFTER]), sm_buffer_slice(names)}};
    const loaded *found;
    SM_TRY(sm_cache_get(request, &kind, &key, choice, (void *)&found));
    *site = found->site;
    return SM_OK;
}

sm_status sm_store_browser_site(sm_request *request, sm_site **site)
{
    sm_choice choice;
    sm_buffer names = {0};
    sm_status status = find_site(request, &choice, &names, site);
    sm_buffer_fini(&names);
    sm_choice_fini(&choice);
    return status;
}

static void write_text(sm_buffer *reply, const char *key, sm_slice text)
{
    sm_buffer_printf(reply, "\"%s\":", key);
    sm_json_string(reply, text.size ? text : SM_SLICE(""));
    sm_buffer_char(reply, ',');
}

/* It does not touch the store, so that a page can be shown while that is down. */
static sm_status answer(sm_request *request)
{
    sm_buffer *reply = &request->reply;
    sm_buffer_printf(reply, "{\"now\":%" PRId64 ",\"start\":", sm_clock_ms());
    if (!request->site->shelf) {
        sm_buffer_text(reply, "null}");
        return SM_OK;
    }
    const sm_choice_texts *start = &request->site->shelf->start;
    sm_buffer_char(reply, '{');
    write_text(reply, "service", start->service);
    write_text(reply, "since", start->since);
    write_text(reply, "until", start->until);
    write_text(reply, "before", start->before);
    write_text(reply, "after", start->after);
    sm_buffer_text(reply, "\"label\":[");
    for (size_t i = 0; i < start->labels.count; i++) {
        sm_reply_comma(reply);
        sm_json_string(reply, start->labels.at[i]);
    }
    sm_buffer_text(reply, "]}}");
    return SM_OK;
}

const sm_endpoint sm_endpoint_store = {"store", false, answer};
