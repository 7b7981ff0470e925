/* The query `info`: what the input is, and what the page can offer for it. */
#include <inttypes.h>

#include "analysis/heap/replay.h"
#include "codec/json/writer.h"
#include "model/labels.h"
#include "viewer/site.h"

enum {
    MAX_LABEL_KEYS = 200,
    MAX_LABEL_VALUES = 200,
    MAX_THREADS = 1000,
    PART_BYTES = SM_MAX_REPLY_BYTES / 5
};

static void write_text(sm_buffer *reply, const char *before, const sm_profile *profile, sm_string_id text)
{
    sm_buffer_text(reply, before);
    sm_json_string(reply, sm_reply_clip(sm_profile_text(profile, text)));
}

static void write_title(const sm_site *site, sm_buffer *reply)
{
    const sm_profile *profile = site->sums;
    size_t count = profile->sources.count;
    sm_source first = count ? profile->sources.at[0] : (sm_source){0};
    sm_buffer title = {0};
    sm_buffer_add(&title, sm_slice_basename(sm_profile_text(profile, first.path)));
    if (count == 2) {
        sm_buffer_text(&title, site->describe_diff ? " against " : " and ");
        sm_buffer_add(&title, sm_slice_basename(sm_profile_text(profile, profile->sources.at[1].path)));
    } else if (count > 2) {
        sm_buffer_printf(&title, " and %zu more", count - 1);
    }
    sm_buffer_text(reply, "{\"title\":");
    sm_json_string(reply, sm_reply_clip(site->title.size ? site->title : sm_buffer_slice(&title)));
    write_text(reply, ",\"format\":", profile, first.format);
    sm_buffer_fini(&title);
}

static void write_metric(const sm_site *site, sm_metric_id metric, sm_buffer *reply)
{
    const sm_profile *profile = site->sums;
    sm_measure measure = sm_metric_measure(profile, metric);
    if (sm_metric_choose(profile, measure.name.at, &(sm_metric_id){0}, &(sm_error){0}))
        return;
    sm_run_range runs = site->diff.sides[SM_AFTER];
    int64_t total = 0;
    for (sm_part part = SM_PART_SAMPLES; part <= SM_PART_COSTS; part++) {
        sm_row_range rows = sm_sums_of_runs(&profile->parts[part], runs.first, runs.last);
        for (uint32_t row = rows.begin; row < rows.end; row++)
            total += sm_sums_value(&profile->parts[part], metric, row);
    }
    sm_reply_comma(reply);
    write_text(reply, "{\"name\":", profile, profile->metrics.at[metric.row].name);
    write_text(reply, ",\"unit\":", profile, profile->metrics.at[metric.row].unit);
    sm_reply_member(reply, "total", total, measure.divisor * sm_diff_side_size(&site->diff, SM_AFTER));
    sm_buffer_char(reply, '}');
}

static void write_damage(const sm_profile *profile, sm_buffer *reply)
{
    sm_buffer_text(reply, ",\"damage\":[");
    for (size_t i = 0; i < profile->damage.count; i++) {
        uint64_t count = sm_profile_damage_count(profile, i);
        if (!count)
            continue;
        sm_reply_comma(reply);
        write_text(reply, "{\"kind\":", profile, profile->damage.at[i].kind);
        write_text(reply, ",\"text\":", profile, profile->damage.at[i].text);
        write_text(reply, ",\"place\":", profile, profile->damage.at[i].place);
        sm_buffer_printf(reply, ",\"count\":%" PRIu64 "}", count);
    }
    sm_buffer_char(reply, ']');
}

static sm_status write_label_values(const sm_profile *profile, uint32_t key, size_t end_bytes,
                                    sm_buffer *reply)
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
    for (uint32_t i = 0; i < seen.count && reply->count < end_bytes; i++) {
        sm_reply_comma(reply);
        sm_json_string(reply, sm_reply_clip(seen.at[i]));
    }
    sm_pool_fini(&seen);
    sm_buffer_fini(&value);
    return status;
}

static sm_status write_labels(const sm_profile *profile, sm_buffer *reply)
{
    SM_DICT(uint32_t) keys = {0};
    sm_status status = SM_OK;
    size_t end_bytes = reply->count + PART_BYTES;
    for (uint32_t row = 1; !status && row < profile->labels.count && keys.count < MAX_LABEL_KEYS; row++)
        status = SM_DICT_INTERN(&keys, &profile->labels.at[row].key.row, &(uint32_t){0});
    sm_buffer_text(reply, ",\"labels\":[");
    for (uint32_t i = 0; !status && i < keys.count && reply->count < end_bytes; i++) {
        sm_reply_comma(reply);
        write_text(reply, "{\"key\":", profile, (sm_string_id){keys.at[i]});
        sm_buffer_text(reply, ",\"values\":[");
        status = write_label_values(profile, keys.at[i], end_bytes, reply);
        sm_buffer_text(reply, "]}");
    }
    sm_buffer_char(reply, ']');
    SM_DICT_FINI(&keys);
    return status;
}

static void write_tables(const sm_profile *profile, sm_buffer *reply)
{
    sm_buffer_text(reply, ",\"tables\":[");
    for (size_t n = 0; n < profile->tables.count; n++) {
        const sm_events *table = &profile->tables.at[n];
        sm_reply_comma(reply);
        write_text(reply, "{\"name\":", profile, table->name);
        sm_buffer_printf(reply, ",\"rows\":%u,\"columns\":[", table->count);
        for (size_t i = 0; i < table->columns.count; i++) {
            if (table->columns.at[i].is_hidden)
                continue;
            sm_reply_comma(reply);
            write_text(reply, "{\"name\":", profile, table->columns.at[i].name);
            sm_buffer_text(reply, ",\"unit\":");
            sm_json_optional(reply, sm_profile_text(profile, table->columns.at[i].unit));
            sm_buffer_char(reply, '}');
        }
        sm_buffer_text(reply, "]}");
    }
    sm_buffer_char(reply, ']');
}

typedef struct thread_key {
    int64_t run, index;
} thread_key;

typedef SM_DICT(thread_key) thread_set;

static void write_thread(const sm_profile *profile, const sm_events *table, uint32_t row, thread_key key,
                         sm_buffer *reply)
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
    sm_reply_comma(reply);
    sm_buffer_text(reply, "{\"name\":");
    sm_json_string(reply, sm_buffer_slice(&name));
    sm_buffer_printf(reply, ",\"where\":\"thread_index == %" PRId64, key.index);
    if (profile->run_count > 1)
        sm_buffer_printf(reply, " && run == %" PRId64, key.run);
    sm_buffer_text(reply, "\"}");
    sm_buffer_fini(&name);
}

static sm_status write_threads(const sm_profile *profile, const sm_events *table, thread_set *seen,
                               sm_buffer *reply)
{
    bool varies =
        table->columns.at[SM_EVENT_RUN].cells.width || table->columns.at[SM_EVENT_THREAD_INDEX].cells.width;
    for (uint32_t row = 0; row < table->count && (varies || !row) && seen->count < MAX_THREADS; row++) {
        thread_key key = {sm_events_get(table, SM_EVENT_RUN, row),
                          sm_events_get(table, SM_EVENT_THREAD_INDEX, row)};
        if (key.index == SM_NULL || SM_DICT_FIND(seen, &key) != SM_DICT_MISSING)
            continue;
        SM_TRY(SM_DICT_INTERN(seen, &key, &(uint32_t){0}));
        write_thread(profile, table, row, key, reply);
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

static sm_status write_events(const sm_profile *profile, sm_buffer *reply)
{
    thread_set seen = {0};
    sm_status status = SM_OK;
    sm_buffer_printf(reply, "\"duration\":%" PRId64, duration_ns(profile));
    sm_buffer_printf(reply, ",\"has_heap\":%s,\"threads\":[", sm_heap_table(profile) ? "true" : "false");
    for (size_t i = 0; !status && i < profile->tables.count; i++)
        status = write_threads(profile, &profile->tables.at[i], &seen, reply);
    sm_buffer_char(reply, ']');
    write_tables(profile, reply);
    SM_DICT_FINI(&seen);
    return status;
}

/* All of the reply but the state of the events, which is all that changes while they load. */
static sm_status build_info(void *item, sm_request *request, const void *events)
{
    const sm_site *site = request->site;
    sm_buffer *reply = item;
    write_title(site, reply);
    sm_buffer_text(reply, ",\"metrics\":[");
    write_metric(site, site->metric, reply);
    for (sm_metric_id m = {0}; m.row < site->sums->metrics.count && reply->count < PART_BYTES; m.row++) {
        if (m.row != site->metric.row)
            write_metric(site, m, reply);
    }
    sm_buffer_printf(reply, "],\"is_diff\":%s,\"has_source\":%s", site->describe_diff ? "true" : "false",
                     site->source_folder ? "true" : "false");
    write_damage(site->sums, reply);
    SM_TRY(write_labels(events ? events : site->sums, reply));
    sm_buffer_text(reply, ",\"events\":{");
    if (events)
        SM_TRY(write_events(events, reply));
    else
        sm_buffer_text(reply, "\"duration\":0,\"has_heap\":false,\"threads\":[],\"tables\":[]");
    return reply->status;
}

static void info_fini(void *item)
{
    sm_buffer_fini(item);
}

static sm_status answer(sm_request *request)
{
    static const sm_cache_kind kind = {sizeof(sm_buffer), 1, build_info, info_fini};
    static const char *const states[] = {"none", "loading", "ready", "failed"};
    sm_site *site = request->site;
    sm_buffer *reply = &request->reply;
    sm_events_state state = site->state;
    const sm_profile *events = state == SM_EVENTS_READY ? site->events : NULL;
    const sm_buffer *fixed;
    SM_TRY(sm_cache_get(request, &kind, &(sm_cache_key){.origin = events}, events, (void *)&fixed));
    sm_buffer_add(reply, sm_buffer_slice(fixed));
    sm_buffer_printf(reply, ",\"state\":\"%s\"", states[state]);
    sm_reply_member(reply, "progress", events ? 1000 : site->loaded_per_mille, 1000);
    if (state == SM_EVENTS_FAILED) {
        sm_buffer_text(reply, ",\"error\":");
        sm_json_string(reply, sm_slice_of(site->events_error.message));
    }
    sm_buffer_text(reply, "}}");
    return SM_OK;
}

const sm_endpoint sm_endpoint_info = {"info", false, answer};
