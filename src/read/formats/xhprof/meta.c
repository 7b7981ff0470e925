/* From `meta` to labels and a time. A URL can hold any secret, so only its route is ever interned. For a
 * command, XHGui's collectors put the script and its arguments there. */
#include "read/formats/xhprof/meta.h"

#include "base/dates.h"
#include "base/secrets.h"
#include "model/identity.h"
#include "model/labels.h"

enum { MOST_LABELS = SM_XHGUI_TEXTS + 2 };

static const char *const keys[SM_XHGUI_TEXTS] = {"url", "simple_url", "date"};

void sm_xhgui_begin(sm_xhgui_meta *meta)
{
    for (size_t i = 0; i < SM_XHGUI_TEXTS; i++)
        meta->texts[i].count = 0;
    meta->sec_ns = meta->usec_ns = meta->former_sec_ns = meta->former_usec_ns = 0;
    memset(meta->times_ns, 0, sizeof meta->times_ns);
}

sm_status sm_xhgui_set_text(sm_xhgui_meta *meta, sm_sink *sink, sm_xhgui_text which, sm_slice text)
{
    sm_sink_source(sink)->detail |= SM_DETAIL_LABELS;
    if (!sink->options->labels || !text.size)
        return SM_OK;
    meta->texts[which].count = 0;
    sm_buffer_add(&meta->texts[which], text);
    return meta->texts[which].status;
}

/* 0 unless the number, times 10^shift, is a time in ns. */
static int64_t parse_scaled(sm_slice text, int shift)
{
    sm_decimal value;
    return !sm_parse_decimal(text, shift, 0, &value) && sm_is_time(value.digits) ? value.digits : 0;
}

void sm_xhgui_set_time(sm_xhgui_meta *meta, sm_xhgui_clock clock, sm_xhgui_spelling spelling, sm_slice text)
{
    enum { SECOND = 9, MILLISECOND = 6, MICROSECOND = 3 };
    int64_t value, whole;
    if (spelling == SM_XHGUI_SECONDS || spelling == SM_XHGUI_MICROSECONDS) {
        bool is_sec = spelling == SM_XHGUI_SECONDS;
        value = parse_scaled(text, is_sec ? SECOND : MICROSECOND);
        if (!value || (!is_sec && value >= SM_NS_PER_S))
            return;
        *(is_sec ? &meta->sec_ns : &meta->usec_ns) = value;
        if (sm_parse_i64(text, &whole))
            *(is_sec ? &meta->former_sec_ns : &meta->former_usec_ns) = value;
        return;
    }
    value = sm_parse_date_ns(text);
    for (int shift = spelling == SM_XHGUI_MILLISECONDS ? MILLISECOND : SECOND; !value && shift >= MICROSECOND;
         shift -= 3)
        value = parse_scaled(text, shift);
    meta->times_ns[clock] = sm_is_time(value) ? value : meta->times_ns[clock];
}

typedef struct label_list {
    sm_profile *profile;
    sm_label at[MOST_LABELS];
    size_t count;
} label_list;

static sm_status add_text(label_list *list, const char *key, const sm_buffer *text)
{
    if (!text->count)
        return text->status;
    return sm_label_set_text(&list->at[list->count++], list->profile, sm_slice_of(key),
                             sm_buffer_slice(text));
}

static sm_status add_time_and_intern(label_list *list, int64_t start_ns, sm_labels_id *id)
{
    if (start_ns) {
        sm_label *label = &list->at[list->count++];
        label->number = start_ns / SM_NS_PER_S;
        SM_TRY(sm_profile_string(list->profile, SM_SLICE("time"), &label->key));
        SM_TRY(sm_profile_string(list->profile, SM_SLICE("s"), &label->unit));
    }
    return sm_profile_labels(list->profile, list->at, list->count, id);
}

/* Unlike `GET /a` and `/a page`. */
static bool is_command(sm_slice url)
{
    sm_slice rest = url, first = url;
    if (!sm_slice_next(&rest, ' ', &first) || !rest.at || !first.size || sm_slice_find(first, "://"))
        return false;
    if (first.at[0] == '/')
        return sm_slice_ends(first, ".php") || sm_slice_find(url, " -");
    bool is_method =
        first.at[first.size - 1] <= 'Z' && (sm_slice_starts(rest, "/") || sm_slice_starts(rest, "http"));
    return !is_method;
}

static sm_status add_url(sm_xhgui_meta *meta, label_list *list, const char *key, sm_xhgui_text which,
                         void (*add)(sm_buffer *out, sm_slice url))
{
    sm_slice url = sm_buffer_slice(&meta->texts[which]);
    meta->scratch.count = 0;
    (is_command(url) ? sm_add_program : add)(&meta->scratch, url);
    return add_text(list, key, &meta->scratch);
}

static sm_status intern_labels(sm_xhgui_meta *meta, sm_profile *profile, int64_t start_ns, sm_labels_id *id)
{
    label_list list = {.profile = profile};
    SM_TRY(add_url(meta, &list, keys[SM_XHGUI_URL], SM_XHGUI_URL, sm_add_url_as_route));
    SM_TRY(add_url(meta, &list, keys[SM_XHGUI_SIMPLE_URL], SM_XHGUI_SIMPLE_URL, sm_add_url_as_route));
    SM_TRY(add_url(meta, &list, SM_LABEL_PATH,
                   meta->texts[SM_XHGUI_URL].count ? SM_XHGUI_URL : SM_XHGUI_SIMPLE_URL, sm_add_route));
    SM_TRY(add_text(&list, keys[SM_XHGUI_DATE], &meta->texts[SM_XHGUI_DATE]));
    return add_time_and_intern(&list, start_ns, id);
}

static void keep_earliest(int64_t *earliest_ns, int64_t time_ns)
{
    if (time_ns && (!*earliest_ns || time_ns < *earliest_ns))
        *earliest_ns = time_ns;
}

/* The place is that of the next valid run, so an invalid one's labels are overwritten. */
static sm_status note_former(const sm_xhgui_meta *meta, sm_sink *sink)
{
    int64_t start_ns = meta->former_sec_ns ? meta->former_sec_ns + meta->former_usec_ns : 0;
    sm_former_runs *former = sink->options->former;
    label_list list = {.profile = sink->profile};
    keep_earliest(&former->start_ns, start_ns);
    for (size_t i = 0; i < SM_XHGUI_TEXTS; i++)
        SM_TRY(add_text(&list, keys[i], &meta->texts[i]));
    SM_TRY(SM_VEC_COVER(&former->labels, (size_t)sink->profile->run_count + 1));
    return add_time_and_intern(&list, start_ns, &former->labels.at[sink->profile->run_count]);
}

sm_status sm_xhgui_end(sm_xhgui_meta *meta, sm_sink *sink, sm_labels_id *labels, int64_t *start_ns)
{
    *start_ns = meta->sec_ns ? meta->sec_ns + meta->usec_ns : 0;
    if (sink->options->former)
        SM_TRY(note_former(meta, sink));
    for (size_t i = 0; i < SM_XHGUI_CLOCKS && !*start_ns; i++)
        *start_ns = meta->times_ns[i];
    keep_earliest(&sm_sink_source(sink)->start_ns, *start_ns);
    sm_sink_source(sink)->detail |= *start_ns ? SM_DETAIL_LABELS : 0;
    *labels = SM_NO_LABELS;
    return sink->options->labels ? intern_labels(meta, sink->profile, *start_ns, labels) : SM_OK;
}

void sm_xhgui_fini(sm_xhgui_meta *meta)
{
    for (size_t i = 0; i < SM_XHGUI_TEXTS; i++)
        sm_buffer_fini(&meta->texts[i]);
    sm_buffer_fini(&meta->scratch);
}
