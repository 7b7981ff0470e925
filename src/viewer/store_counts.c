/* The queries `services` and `labels`: what there is to choose from in a store, the most common first. */
#include <inttypes.h>

#include "codec/json/writer.h"
#include "viewer/store_browser.h"

enum { DEFAULT_ROWS = 20, MAX_ROWS = 1000, MAX_KEYS = 200, FULL_BYTES = SM_MAX_REPLY_BYTES / 2 };

/* By key, if they are labels, and then by how common they are. */
static int compare_counts(const void *left, const void *right, void *are_labels)
{
    const sm_profile_count *a = left, *b = right;
    int keys = sm_slice_compare(a->key, b->key);
    if (*(const bool *)are_labels && keys)
        return keys;
    if (a->profiles != b->profiles)
        return SM_ORDER(b->profiles, a->profiles);
    return keys ? keys : sm_slice_compare(a->value, b->value);
}

/* A filter with a service asks for its labels, and one without for the services. */
static sm_status build_counts(void *item, sm_request *request, const void *argument)
{
    const sm_store_filter *filter = argument;
    sm_profile_counts *counts = item;
    bool are_labels = filter->service.size;
    sm_store *store;
    SM_TRY(sm_store_open(request->site->shelf->location, SM_STORE_READ, NULL, &store, &request->error));
    sm_status status =
        (are_labels ? sm_store_labels : sm_store_services)(store, filter, counts, &request->error);
    sm_store_close(store);
    if (!status && counts->list.count)
        qsort_r(counts->list.at, counts->list.count, sizeof(sm_profile_count), compare_counts, &are_labels);
    return status;
}

static void counts_fini(void *item)
{
    sm_profile_counts_fini(item);
}

static sm_status get_counts(sm_request *request, const sm_store_filter *filter, int64_t stamp,
                            const sm_profile_counts **counts)
{
    static const sm_cache_kind kind = {sizeof(sm_profile_counts), 4, build_counts, counts_fini};
    sm_cache_key key = {.numbers = {stamp, filter->since_s, filter->until_s}, .texts = {filter->service}};
    return sm_cache_get(request, &kind, &key, filter, (void *)counts);
}

sm_status sm_choice_need_service(sm_choice *choice, sm_request *request)
{
    if (choice->filter.service.size)
        return SM_OK;
    const sm_profile_counts *services;
    SM_TRY(get_counts(request, &SM_STORE_EVERYTHING, choice->stamp, &services));
    if (!services->list.count)
        return sm_fail(&request->error, SM_ERR_NOT_FOUND, "the store has no profiles yet");
    choice->filter.service = services->list.at[0].key;
    return SM_OK;
}

typedef struct listing {
    sm_buffer *reply;
    bool are_labels;
    sm_slice search;
    int64_t limit;
    sm_buffer spelling;
    SM_VEC(sm_profile_count) matches;
} listing;

static sm_status find_matches(listing *l, const sm_profile_counts *counts)
{
    for (size_t i = 0; i < counts->list.count; i++) {
        sm_profile_count counted = counts->list.at[i];
        l->spelling.count = 0;
        sm_buffer_add(&l->spelling, counted.key);
        if (l->are_labels) {
            sm_buffer_char(&l->spelling, '=');
            sm_buffer_add(&l->spelling, counted.value);
        }
        if (strcasestr(sm_buffer_string(&l->spelling), l->search.at))
            SM_TRY(SM_VEC_PUSH(&l->matches, counted));
    }
    return l->spelling.status;
}

/* `"count":...,"rows":[...]}` for the matches from `first` to before `end`. */
static void write_rows(const listing *l, size_t first, size_t end)
{
    sm_buffer_printf(l->reply, "\"count\":%zu,\"rows\":[", end - first);
    for (size_t i = first; i < end && i - first < (size_t)l->limit && l->reply->count < FULL_BYTES; i++) {
        const sm_profile_count *counted = &l->matches.at[i];
        sm_reply_comma(l->reply);
        sm_buffer_text(l->reply, "{\"name\":");
        sm_json_string(l->reply, sm_reply_clip(l->are_labels ? counted->value : counted->key));
        sm_buffer_printf(l->reply, ",\"profiles\":%" PRIu64 ",\"first\":%" PRId64 ",\"last\":%" PRId64 "}",
                         counted->profiles, counted->first_s, counted->last_s);
    }
    sm_buffer_text(l->reply, "]}");
}

/* The limit is for each key, so that one with thousands of values does not crowd out the others. */
static void write_keys(const listing *l)
{
    const sm_profile_count *matches = l->matches.at;
    size_t keys = 0;
    sm_buffer_text(l->reply, "\"keys\":[");
    for (size_t first = 0, end = 0; first < l->matches.count; first = end) {
        while (end < l->matches.count && sm_slice_equal(matches[end].key, matches[first].key))
            end++;
        if (++keys > MAX_KEYS || l->reply->count >= FULL_BYTES)
            continue;
        sm_reply_comma(l->reply);
        sm_buffer_text(l->reply, "{\"key\":");
        sm_json_string(l->reply, sm_reply_clip(matches[first].key));
        sm_buffer_char(l->reply, ',');
        write_rows(l, first, end);
    }
    sm_buffer_printf(l->reply, "],\"count\":%zu}", keys);
}

static sm_status list(listing *l, sm_request *request, sm_choice *choice)
{
    SM_TRY(sm_choice_read(choice, request));
    SM_TRY(sm_request_text(request, "search", &l->search));
    SM_TRY(sm_request_integer(request, "limit", 0, MAX_ROWS, &l->limit));
    sm_store_filter filter = SM_STORE_EVERYTHING;
    if (l->are_labels) {
        /* The chosen labels are left out, or one could never add a second value of a key. */
        SM_TRY(sm_choice_need_service(choice, request));
        filter = (sm_store_filter){choice->filter.service, choice->filter.since_s,
                                   .until_s = choice->filter.until_s};
    }
    const sm_profile_counts *counts;
    SM_TRY(get_counts(request, &filter, choice->stamp, &counts));
    SM_TRY(find_matches(l, counts));
    sm_buffer_char(l->reply, '{');
    if (l->are_labels)
        write_keys(l);
    else
        write_rows(l, 0, l->matches.count);
    return SM_OK;
}

static sm_status answer(sm_request *request, bool are_labels)
{
    listing l = {&request->reply, are_labels, SM_SLICE(""), .limit = DEFAULT_ROWS};
    sm_choice choice;
    sm_status status = list(&l, request, &choice);
    sm_choice_fini(&choice);
    sm_buffer_fini(&l.spelling);
    SM_VEC_FINI(&l.matches);
    return status;
}

static sm_status answer_services(sm_request *request)
{
    return answer(request, false);
}

static sm_status answer_labels(sm_request *request)
{
    return answer(request, true);
}

const sm_endpoint sm_endpoint_services = {"services", false, answer_services};
const sm_endpoint sm_endpoint_labels = {"labels", false, answer_labels};
