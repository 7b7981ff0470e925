/* The parameters that choose profiles from a store, and the queries that help to choose. */
#include "viewer/store_browser.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "store/history.h"
#include "store/times.h"

enum { MS_PER_S = 1000, KEPT_DATASETS = 3, FULL_BYTES = SM_MAX_REPLY_BYTES / 2 };
enum { DEFAULT_ROWS = 20, MAX_ROWS = 1000, MAX_KEYS = 200, DEFAULT_BUCKETS = 200, MAX_BUCKETS = 4096 };

typedef struct choice {
    sm_request *request;
    sm_store_choice words;
    sm_store_filter filter;
    int64_t stamp;          /* requests with the same one may share what was read from the store */
    bool is_for_one_metric; /* only the profiles that have `metric` are read */
    const char *metric;
    char ranges[3][48]; /* the words that `previous` stands for */
} choice;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * MS_PER_S + now.tv_nsec / (SM_NS_PER_S / MS_PER_S);
}

static sm_status compare_with_previous(choice *c, sm_error *error)
{
    sm_store_filter *filter = &c->filter;
    int64_t since = filter->since_s,
            until = filter->until_s == SM_STORE_END_S ? c->words.now_s : filter->until_s;
    if (c->words.sides[SM_BEFORE])
        return sm_fail(error, SM_ERR_ARGUMENT, "previous cannot be given with before and after");
    if (!since || since >= until)
        return sm_fail(error, SM_ERR_ARGUMENT, "to compare a range with the one before it, choose a range");
    int64_t edges[] = {since > until - since ? since - (until - since) : 0, since, filter->until_s};
    for (sm_side side = 0; side < SM_SIDES; side++) {
        snprintf(c->ranges[side], sizeof c->ranges[side], "@%" PRId64 "..@%" PRId64, edges[side],
                 edges[side + 1]);
        c->words.sides[side] = c->ranges[side];
    }
    snprintf(c->ranges[SM_SIDES], sizeof c->ranges[SM_SIDES], "@%" PRId64, filter->since_s = edges[0]);
    c->words.since = c->ranges[SM_SIDES];
    return SM_OK;
}

/* A request that names no service starts from the command line's choice. */
static sm_status read_choice(choice *c)
{
    sm_request *request = c->request;
    const sm_store_choice *start = &request->viewer->options->store;
    sm_store_choice *words = &c->words;
    int64_t as_of_ms = 0;
    bool previous = false;
    SM_TRY(sm_request_text(request, "service", &words->service));
    bool inherits = !words->service;
    *words = inherits ? *start : (sm_store_choice){start->location, .service = words->service};
    words->labels = (sm_words){0};
    SM_TRY(sm_request_text(request, "since", &words->since));
    SM_TRY(sm_request_text(request, "until", &words->until));
    SM_TRY(sm_request_text(request, "before", &words->sides[SM_BEFORE]));
    SM_TRY(sm_request_text(request, "after", &words->sides[SM_AFTER]));
    SM_TRY(sm_request_texts(request, "label", &words->labels));
    SM_TRY(sm_request_integer(request, "as_of", 1, SM_STORE_END_S * MS_PER_S - 1, &as_of_ms));
    SM_TRY(sm_request_flag(request, "previous", &previous));
    inherits &= !words->labels.count;
    for (size_t i = 0; inherits && i < start->labels.count; i++)
        SM_TRY(SM_VEC_PUSH(&words->labels, start->labels.at[i]));
    words->now_s = (as_of_ms ? as_of_ms : now_ms()) / MS_PER_S;
    c->stamp = as_of_ms ? as_of_ms : --request->viewer->last_own_stamp;
    SM_TRY(sm_store_choice_check(words, &request->query.user.error));
    SM_TRY(sm_store_choice_filter(words, SM_SIDES, &c->filter, &request->query.user.error));
    return previous ? compare_with_previous(c, &request->query.user.error) : SM_OK;
}

static sm_status with_choice(sm_request *request, sm_status (*use)(choice *c))
{
    choice c = {.request = request};
    sm_status status = read_choice(&c);
    status = status ? status : use(&c);
    SM_VEC_FINI(&c.words.labels);
    sm_store_filter_fini(&c.filter);
    return status;
}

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

typedef struct counting {
    const char *location;
    const sm_store_filter
        *filter; /* one with a service asks for its labels, and one without for the services */
} counting;

static sm_status build_counts(void *item, sm_cache_user *user, const void *argument)
{
    const counting *c = argument;
    sm_profile_counts *counts = item;
    bool are_labels = c->filter->service.size;
    sm_store *store;
    SM_TRY(sm_store_open(c->location, SM_STORE_READ, NULL, &store, &user->error));
    sm_status status =
        (are_labels ? sm_store_labels : sm_store_services)(store, c->filter, counts, &user->error);
    sm_store_close(store);
    if (!status && counts->list.count)
        qsort_r(counts->list.at, counts->list.count, sizeof(sm_profile_count), compare_counts, &are_labels);
    return status;
}

static void counts_fini(void *item)
{
    sm_profile_counts_fini(item);
}

static sm_status get_counts(const choice *c, const sm_store_filter *filter, const sm_profile_counts **counts)
{
    static const sm_cache_kind kind = {sizeof(sm_profile_counts), 4, build_counts, counts_fini};
    sm_buffer key = {0};
    sm_buffer_printf(&key, "%" PRId64 " %" PRId64 " %" PRId64 " ", c->stamp, filter->since_s,
                     filter->until_s);
    sm_buffer_add(&key, filter->service.size ? filter->service : SM_SLICE(""));
    return sm_cache_get(&c->request->viewer->cache, &c->request->query.user, &kind, key,
                        &(counting){c->words.location, filter}, (void *)counts);
}

/* Names the service with the most profiles, unless the choice has one. */
static sm_status need_service(choice *c)
{
    const sm_profile_counts *services;
    if (c->words.service)
        return SM_OK;
    SM_TRY(get_counts(c, &SM_STORE_EVERYTHING, &services));
    if (!services->list.count)
        return sm_fail(&c->request->query.user.error, SM_ERR_NOT_FOUND, "the store has no profiles yet");
    c->filter.service = services->list.at[0].key;
    c->words.service = c->filter.service.at;
    return SM_OK;
}

/* A dataset outlives the request that chose it, so it has its own copy of the words. */
typedef struct chosen {
    sm_dataset dataset;
    sm_arena texts;
    sm_words labels;
} chosen;

static sm_status keep_text(chosen *kept, const char **text)
{
    return !*text || (*text = sm_arena_copy(&kept->texts, sm_slice_of(*text))) ? SM_OK : SM_ERR_MEMORY;
}

static sm_status build_chosen(void *item, sm_cache_user *user, const void *argument)
{
    const choice *c = argument;
    chosen *kept = item;
    sm_load_options options = *c->request->viewer->options;
    sm_store_choice *words = &options.store;
    *words = c->words;
    const char **texts[] = {&words->service, &words->since, &words->until, &words->sides[SM_BEFORE],
                            &words->sides[SM_AFTER]};
    for (size_t i = 0; i < SM_COUNT(texts); i++)
        SM_TRY(keep_text(kept, texts[i]));
    for (size_t i = 0; i < words->labels.count; i++) {
        SM_TRY(SM_VEC_PUSH(&kept->labels, words->labels.at[i]));
        SM_TRY(keep_text(kept, &kept->labels.at[i]));
    }
    words->labels = kept->labels;
    options.is_diff = words->sides[SM_BEFORE] != NULL;
    if (c->is_for_one_metric) {
        options.any_metric = false;
        options.metric = c->metric;
        SM_TRY(keep_text(kept, &options.metric));
    }
    return sm_dataset_load(&kept->dataset, &options, &user->error);
}

static void chosen_fini(void *item)
{
    chosen *kept = item;
    sm_dataset_fini(&kept->dataset);
    sm_arena_fini(&kept->texts);
    SM_VEC_FINI(&kept->labels);
}

static sm_status get_dataset(choice *c)
{
    static const sm_cache_kind kind = {sizeof(chosen), KEPT_DATASETS, build_chosen, chosen_fini};
    sm_buffer key = {0};
    sm_buffer_printf(&key, "%" PRId64 " %" PRId64 " %" PRId64 " %d ", c->stamp, c->filter.since_s,
                     c->filter.until_s, c->is_for_one_metric);
    sm_cache_key_add(&key, c->metric);
    sm_cache_key_add(&key, c->words.service);
    for (sm_side side = 0; side < SM_SIDES; side++)
        sm_cache_key_add(&key, c->words.sides[side]);
    for (size_t i = 0; i < c->words.labels.count; i++)
        sm_cache_key_add(&key, c->words.labels.at[i]);
    chosen *found;
    SM_TRY(sm_cache_get(&c->request->viewer->cache, &c->request->query.user, &kind, key, c, (void *)&found));
    c->request->dataset = &found->dataset;
    return SM_OK;
}

/* All kinds of profile are added up, since the page shows each metric's total. If they cannot be, because the
 * sums of one overflow or a side lacks the default metric, the request's own metric may still have an answer.
 */
static sm_status choose_dataset(choice *c)
{
    SM_TRY(need_service(c));
    sm_status status = get_dataset(c);
    if (status != SM_ERR_LIMIT && (status != SM_ERR_NOT_FOUND || !c->words.sides[SM_BEFORE]))
        return status;
    c->is_for_one_metric = true;
    c->metric = c->request->viewer->options->metric;
    SM_TRY(sm_request_text(c->request, "metric", &c->metric));
    return get_dataset(c);
}

sm_status sm_store_browser_choose(sm_request *request)
{
    return with_choice(request, choose_dataset);
}

/* It does not touch the store, so that a page can be shown while that is down. */
static sm_status answer_store(sm_request *request)
{
    sm_json_writer *json = &request->json;
    sm_json_put_integer(json, "now", now_ms());
    if (request->viewer->dataset) {
        sm_json_put_null(json, "start");
        return SM_OK;
    }
    const sm_store_choice *start = &request->viewer->options->store;
    const char *const texts[][2] = {{"service", start->service},
                                    {"since", start->since},
                                    {"until", start->until},
                                    {"before", start->sides[SM_BEFORE]},
                                    {"after", start->sides[SM_AFTER]}};
    sm_json_open(json, "start", '{');
    for (size_t i = 0; i < SM_COUNT(texts); i++)
        sm_json_put_text(json, texts[i][0], sm_slice_of(texts[i][1] ? texts[i][1] : ""));
    sm_json_open(json, "label", '[');
    for (size_t i = 0; i < start->labels.count; i++)
        sm_json_put_text(json, NULL, sm_slice_of(start->labels.at[i]));
    sm_json_close(json, ']');
    sm_json_close(json, '}');
    return SM_OK;
}

typedef struct listing {
    sm_request *request;
    bool are_labels;
    const char *search;
    int64_t limit;
} listing;

static bool is_found(const listing *l, const sm_profile_count *counted)
{
    sm_buffer *spelling = &l->request->scratch;
    spelling->count = 0;
    sm_buffer_add(spelling, counted->key);
    if (l->are_labels) {
        sm_buffer_char(spelling, '=');
        sm_buffer_add(spelling, counted->value);
    }
    return strcasestr(sm_buffer_string(spelling), l->search);
}

/* The members `rows` and `count`, for the matches from `counted` to before `end`. */
static void put_counts(const listing *l, const sm_profile_count *counted, const sm_profile_count *end)
{
    sm_json_writer *json = &l->request->json;
    int64_t count = 0;
    sm_json_open(json, "rows", '[');
    for (; counted != end; counted++) {
        if (!is_found(l, counted) || count++ >= l->limit || json->text->count >= FULL_BYTES)
            continue;
        sm_json_open(json, NULL, '{');
        sm_json_put_text(json, "name", sm_reply_clip(l->are_labels ? counted->value : counted->key));
        sm_json_put_integer(json, "profiles", (int64_t)counted->profiles);
        sm_json_put_integer(json, "first", counted->first_s);
        sm_json_put_integer(json, "last", counted->last_s);
        sm_json_close(json, '}');
    }
    sm_json_close(json, ']');
    sm_json_put_integer(json, "count", count);
}

static sm_status open_listing(listing *l, const choice *c, const sm_store_filter *filter,
                              const sm_profile_counts **counts)
{
    *l = (listing){c->request, filter->service.size, "", DEFAULT_ROWS};
    SM_TRY(sm_request_text(c->request, "search", &l->search));
    SM_TRY(sm_request_integer(c->request, "limit", 0, MAX_ROWS, &l->limit));
    return get_counts(c, filter, counts);
}

static sm_status list_services(choice *c)
{
    listing l;
    const sm_profile_counts *counts;
    SM_TRY(open_listing(&l, c, &SM_STORE_EVERYTHING, &counts));
    put_counts(&l, counts->list.at,
               counts->list.count ? counts->list.at + counts->list.count : counts->list.at);
    return SM_OK;
}

/* The chosen labels are left out, or one could never add a second value of a key. The limit is for each key,
 * so that one with thousands of values does not crowd out the others. */
static sm_status list_labels(choice *c)
{
    sm_json_writer *json = &c->request->json;
    listing l;
    const sm_profile_counts *counts;
    int64_t keys = 0;
    SM_TRY(need_service(c));
    SM_TRY(open_listing(
        &l, c, &(sm_store_filter){c->filter.service, c->filter.since_s, .until_s = c->filter.until_s},
        &counts));
    const sm_profile_count *all = counts->list.at;
    sm_json_open(json, "keys", '[');
    for (size_t first = 0, end = 0; first < counts->list.count; first = end) {
        bool has_match = false;
        for (; end < counts->list.count && sm_slice_equal(all[end].key, all[first].key); end++)
            has_match = has_match || is_found(&l, &all[end]);
        if (!has_match || ++keys > MAX_KEYS || json->text->count >= FULL_BYTES)
            continue;
        sm_json_open(json, NULL, '{');
        sm_json_put_text(json, "key", sm_reply_clip(all[first].key));
        put_counts(&l, all + first, all + end);
        sm_json_close(json, '}');
    }
    sm_json_close(json, ']');
    sm_json_put_integer(json, "count", keys);
    return SM_OK;
}

static void put_range(sm_json_writer *json, const char *key, const sm_store_filter *filter)
{
    sm_json_open(json, key, '{');
    sm_json_put_quotient(json, "since", filter->since_s, filter->since_s != 0);
    sm_json_put_quotient(json, "until", filter->until_s, filter->until_s < SM_STORE_END_S);
    sm_json_close(json, '}');
}

static void put_column(sm_json_writer *json, const char *key, const sm_i64_vec *values, int64_t divisor)
{
    sm_json_open(json, key, '[');
    for (size_t i = 0; i < values->count; i++)
        sm_json_put_quotient(json, NULL, values->at[i], divisor);
    sm_json_close(json, ']');
}

static sm_status put_history(sm_json_writer *json, const sm_history *history)
{
    sm_measure measure = {.name = SM_SLICE(""), .unit = SM_SLICE(""), .divisor = 1};
    if (history->description)
        measure = sm_metric_measure(history->description, history->metric);
    int64_t total = 0;
    for (size_t i = 0; i < history->totals.count; i++) {
        if (__builtin_add_overflow(total, history->totals.at[i], &total))
            return SM_ERR_LIMIT;
    }
    sm_reply_measure(json, &measure, &total);
    sm_json_put_integer(json, "start", history->start_s);
    sm_json_put_integer(json, "step", history->step_s);
    put_column(json, "values", &history->totals, measure.divisor);
    put_column(json, "profiles", &history->profiles, 1);
    return SM_OK;
}

/* The cost of a service over time, and where on that axis the chosen profiles lie. */
static sm_status list_history(choice *c)
{
    sm_request *request = c->request;
    sm_error *error = &request->query.user.error;
    const char *metric = request->viewer->options->metric, *left = NULL, *right = NULL;
    int64_t buckets = DEFAULT_BUCKETS;
    SM_TRY(need_service(c));
    sm_store_filter window = {c->filter.service, 0, SM_STORE_END_S, .tests.count = 0};
    window.tests = c->filter.tests;
    SM_TRY(sm_request_text(request, "metric", &metric));
    SM_TRY(sm_request_integer(request, "buckets", 2, MAX_BUCKETS, &buckets));
    SM_TRY(sm_request_text(request, "left", &left));
    SM_TRY(sm_request_text(request, "right", &right));
    SM_TRY(sm_store_choice_time(&c->words, "left", left, &window.since_s, error));
    SM_TRY(sm_store_choice_time(&c->words, "right", right, &window.until_s, error));
    put_range(&request->json, "window", &window);
    put_range(&request->json, "chosen", &c->filter);
    for (sm_side side = 0; side < SM_SIDES && c->words.sides[side]; side++) {
        sm_store_filter filter;
        sm_status status = sm_store_choice_filter(&c->words, side, &filter, error);
        put_range(&request->json, side == SM_BEFORE ? "before" : "after", &filter);
        sm_store_filter_fini(&filter);
        SM_TRY(status);
    }
    sm_store_filter shown;
    sm_store *store = NULL;
    sm_history history = {0};
    sm_status status =
        sm_store_choice_filter(&c->words, c->words.sides[SM_BEFORE] ? SM_BEFORE : SM_SIDES, &shown, error);
    status = status ? status : sm_store_open(c->words.location, SM_STORE_READ, NULL, &store, error);
    status =
        status ? status : sm_history_load(&history, store, &window, &shown, metric, (uint32_t)buckets, error);
    sm_store_close(store);
    sm_store_filter_fini(&shown);
    status = status ? status : put_history(&request->json, &history);
    sm_history_fini(&history);
    return status;
}

static sm_status answer_services(sm_request *request)
{
    return with_choice(request, list_services);
}

static sm_status answer_labels(sm_request *request)
{
    return with_choice(request, list_labels);
}

static sm_status answer_history(sm_request *request)
{
    return with_choice(request, list_history);
}

const sm_endpoint sm_store_endpoints[] = {{"store", SM_NEEDS_NOTHING, answer_store},
                                          {"services", SM_NEEDS_STORE, answer_services},
                                          {"labels", SM_NEEDS_STORE, answer_labels},
                                          {"history", SM_NEEDS_STORE, answer_history},
                                          {0}};
