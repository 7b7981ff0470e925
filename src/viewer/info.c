/* The query `info`: what the input is, and what the page can offer for it. */
#include <inttypes.h>

#include "model/labels.h"
#include "model/runs.h"
#include "report/series.h"
#include "viewer/request.h"

enum {
    MAX_LABEL_KEYS = 200,
    MAX_LABEL_VALUES = 200,
    MAX_THREADS = 1000,
    PART_BYTES = SM_MAX_REPLY_BYTES / 5
};

static void put_string(sm_json_writer *json, const char *key, const sm_profile *profile, sm_string_id text)
{
    sm_json_put_text(json, key, sm_reply_clip(sm_profile_text(profile, text)));
}

static void put_metric(sm_json_writer *json, const sm_dataset *dataset, sm_metric_id metric)
{
    const sm_profile *profile = dataset->sums;
    const char *name = sm_metric_unique_name(profile, metric);
    sm_run_range runs = dataset->options.is_diff ? dataset->diff.sides[SM_AFTER] : (sm_run_range){0};
    if (!name)
        return;
    sm_json_open(json, NULL, '{');
    sm_json_put_text(json, "name", sm_reply_clip(sm_slice_of(name)));
    put_string(json, "unit", profile, profile->metrics.at[metric.row].unit);
    sm_json_put_dimension(json, sm_metric_measure(profile, metric).unit);
    sm_json_put_quotient(json, "total", sm_metric_total_of_runs(profile, metric, runs),
                         sm_metric_measure(profile, metric).divisor *
                             (runs.last ? sm_profile_size_of_runs(profile, runs) : 1));
    sm_json_close(json, '}');
}

static sm_status put_label_values(sm_json_writer *json, const sm_profile *profile, uint32_t key,
                                  size_t end_bytes)
{
    sm_pool seen = {0};
    sm_buffer value = {0};
    sm_status status = SM_OK;
    for (uint32_t row = 1; !status && row < profile->labels.count && seen.count < MAX_LABEL_VALUES; row++) {
        if (profile->labels.at[row].key.row != key)
            continue;
        value.count = 0;
        sm_label_print(&value, profile, &profile->labels.at[row]);
        status = value.status ? value.status : sm_pool_intern(&seen, sm_buffer_slice(&value), &(uint32_t){0});
    }
    for (uint32_t i = 0; i < seen.count && json->text->count < end_bytes; i++)
        sm_json_put_text(json, NULL, sm_reply_clip(seen.at[i]));
    sm_pool_fini(&seen);
    sm_buffer_fini(&value);
    return status;
}

static sm_status put_labels(sm_json_writer *json, const sm_profile *profile)
{
    SM_DICT(uint32_t) keys = {0};
    sm_status status = SM_OK;
    size_t end_bytes = json->text->count + PART_BYTES;
    for (uint32_t row = 1; !status && row < profile->labels.count && keys.count < MAX_LABEL_KEYS; row++)
        status = SM_DICT_INTERN(&keys, &profile->labels.at[row].key.row, &(uint32_t){0});
    sm_json_open(json, "labels", '[');
    for (uint32_t i = 0; !status && i < keys.count && json->text->count < end_bytes; i++) {
        sm_json_open(json, NULL, '{');
        put_string(json, "key", profile, (sm_string_id){keys.at[i]});
        sm_json_open(json, "values", '[');
        status = put_label_values(json, profile, keys.at[i], end_bytes);
        sm_json_close(json, ']');
        sm_json_close(json, '}');
    }
    sm_json_close(json, ']');
    SM_DICT_FINI(&keys);
    return status;
}

static void put_table(sm_json_writer *json, const sm_profile *profile, const sm_events *table)
{
    sm_json_open(json, NULL, '{');
    put_string(json, "name", profile, table->name);
    sm_json_put_integer(json, "rows", table->count);
    sm_json_open(json, "columns", '[');
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->columns.at[i].is_hidden)
            continue;
        sm_json_open(json, NULL, '{');
        put_string(json, "name", profile, table->columns.at[i].name);
        sm_json_put_text_if_any(json, "unit", sm_profile_text(profile, table->columns.at[i].unit));
        sm_json_close(json, '}');
    }
    sm_json_close(json, ']');
    sm_json_close(json, '}');
}

typedef struct thread_key {
    int64_t run, index;
} thread_key;

typedef SM_DICT(thread_key) thread_set;

static void put_thread(const sm_profile *profile, const sm_events *table, uint32_t row, thread_key key,
                       sm_json_writer *json)
{
    enum { MAX_NAME_BYTES = 60 };
    sm_labels_id labels = {(uint32_t)sm_events_get(table, SM_EVENT_LABELS, row)};
    const sm_label *label = sm_profile_find_label(profile, labels, SM_SLICE("thread"));
    label = label ? label : sm_profile_find_label(profile, labels, SM_SLICE("comm"));
    int64_t tid = sm_events_get(table, SM_EVENT_TID, row);
    sm_buffer name = {0};
    sm_label_print(&name, profile, label);
    name.count = name.count < MAX_NAME_BYTES ? name.count : MAX_NAME_BYTES;
    sm_buffer_printf(&name, "%s %" PRId64, name.count ? "" : "thread", tid == SM_NULL ? key.index : tid);
    if (profile->run_count > 1)
        sm_buffer_printf(&name, ", run %" PRId64, key.run);
    sm_json_open(json, NULL, '{');
    sm_json_put_text(json, "name", sm_buffer_slice(&name));
    name.count = 0;
    sm_buffer_printf(&name, "thread_index == %" PRId64, key.index);
    if (profile->run_count > 1)
        sm_buffer_printf(&name, " && run == %" PRId64, key.run);
    sm_json_put_text(json, "where", sm_buffer_slice(&name));
    sm_json_close(json, '}');
    sm_buffer_fini(&name);
}

static sm_status put_threads(const sm_profile *profile, const sm_events *table, thread_set *seen,
                             sm_json_writer *json)
{
    bool varies =
        table->columns.at[SM_EVENT_RUN].cells.width || table->columns.at[SM_EVENT_THREAD_INDEX].cells.width;
    for (uint32_t row = 0; row < table->count && (varies || !row) && seen->count < MAX_THREADS; row++) {
        thread_key key = {sm_events_get(table, SM_EVENT_RUN, row),
                          sm_events_get(table, SM_EVENT_THREAD_INDEX, row)};
        if (key.index == SM_NULL || SM_DICT_FIND(seen, &key) != SM_DICT_MISSING)
            continue;
        SM_TRY(SM_DICT_INTERN(seen, &key, &(uint32_t){0}));
        put_thread(profile, table, row, key, json);
    }
    return SM_OK;
}

static int64_t duration_ns(const sm_profile *profile)
{
    int64_t longest = 0;
    for (size_t i = 0; i < profile->sources.count; i++)
        longest = profile->sources.at[i].duration_ns > longest ? profile->sources.at[i].duration_ns : longest;
    for (size_t n = 0; n < profile->tables.count; n++) {
        const sm_events *table = &profile->tables.at[n];
        int64_t last = table->count ? sm_events_get(table, SM_EVENT_TS, table->count - 1) : 0;
        longest = last > longest ? last : longest;
    }
    return longest;
}

/* `profile` is NULL while there are no events. */
static sm_status put_events(sm_json_writer *json, const sm_profile *profile)
{
    thread_set seen = {0};
    sm_status status = SM_OK;
    size_t count = profile ? profile->tables.count : 0;
    sm_json_put_integer(json, "duration", profile ? duration_ns(profile) : 0);
    sm_json_put_bool(json, "has_heap", profile && sm_report_has_heap_series(profile));
    sm_json_open(json, "threads", '[');
    for (size_t i = 0; !status && i < count; i++)
        status = put_threads(profile, &profile->tables.at[i], &seen, json);
    sm_json_close(json, ']');
    sm_json_open(json, "tables", '[');
    for (size_t i = 0; i < count; i++)
        put_table(json, profile, &profile->tables.at[i]);
    sm_json_close(json, ']');
    SM_DICT_FINI(&seen);
    return status;
}

typedef struct subject {
    const sm_request *request;
    const sm_profile *events;
} subject;

/* All of the reply but the state of the events, which is all that changes while they load. */
static sm_status build_info(void *item, sm_cache_user *user, const void *argument)
{
    (void)user;
    const subject *s = argument;
    const sm_dataset *dataset = s->request->dataset;
    const sm_profile *sums = dataset->sums;
    sm_json_writer json = {.text = item};
    sm_buffer title = {0};
    sm_dataset_title(dataset, &title);
    sm_json_put_text(&json, "title", sm_reply_clip(sm_buffer_slice(&title)));
    sm_buffer_fini(&title);
    put_string(&json, "format", sums, sums->sources.at[0].format);
    sm_json_open(&json, "metrics", '[');
    put_metric(&json, dataset, dataset->metric);
    for (sm_metric_id m = {0}; m.row < sums->metrics.count && json.text->count < PART_BYTES; m.row++) {
        if (m.row != dataset->metric.row)
            put_metric(&json, dataset, m);
    }
    sm_json_close(&json, ']');
    sm_json_put_bool(&json, "is_diff", dataset->options.is_diff);
    sm_json_put_bool(&json, "has_source", s->request->viewer->source_folder);
    sm_json_put_caveats(&json, sums, &dataset->warnings, true);
    SM_TRY(put_labels(&json, s->events ? s->events : sums));
    sm_json_open(&json, "events", '{');
    SM_TRY(put_events(&json, s->events));
    return json.text->status;
}

static void info_fini(void *item)
{
    sm_buffer_fini(item);
}

static sm_status answer(sm_request *request)
{
    static const sm_cache_kind kind = {sizeof(sm_buffer), 1, build_info, info_fini};
    static const char *const states[] = {"none", "loading", "ready", "failed"};
    sm_dataset *dataset = request->dataset;
    sm_json_writer *json = &request->json;
    sm_events_state state = dataset->state;
    subject s = {request, state == SM_EVENTS_READY ? dataset->events : NULL};
    const sm_buffer *fixed;
    sm_buffer key = {0};
    sm_cache_key_add(&key, s.events ? "events" : NULL);
    SM_TRY(sm_cache_get(&dataset->cache, &request->query.user, &kind, key, &s, (void *)&fixed));
    sm_json_put_raw(json, NULL, sm_buffer_slice(fixed));
    sm_json_put_text(json, "state", sm_slice_of(states[state]));
    sm_json_put_quotient(json, "progress", s.events ? 1000 : dataset->loaded_per_mille, 1000);
    if (state == SM_EVENTS_FAILED)
        sm_json_put_text(json, "error", sm_slice_of(dataset->events_error.message));
    sm_json_close(json, '}');
    return SM_OK;
}

const sm_endpoint sm_info_endpoints[] = {{"info", SM_NEEDS_DATASET, answer}, {0}};
