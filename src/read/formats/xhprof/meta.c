/* From `meta` to labels and a time. A URL can hold any secret, so only its route is ever interned. For a
 * command, XHGui's collectors put the script and its arguments there. */
#include "read/formats/xhprof/meta.h"

#include "base/dates.h"
#include "base/secrets.h"
#include "model/identity.h"

enum { NS_PER_US = 1000, US_PER_S = 1000000, MOST_LABELS = SM_XHGUI_TEXTS + 2 };

static const char *const keys[SM_XHGUI_TEXTS] = {"url", "simple_url", "date"};

void sm_xhgui_begin(sm_xhgui_meta *meta)
{
    for (size_t i = 0; i < SM_XHGUI_TEXTS; i++)
        meta->texts[i].count = 0;
    meta->seconds = meta->microseconds = 0;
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
    int64_t value;
    if (spelling == SM_XHGUI_SECONDS || spelling == SM_XHGUI_MICROSECONDS) {
        const int64_t limit = spelling == SM_XHGUI_SECONDS ? INT64_MAX / SM_NS_PER_S - 1 : US_PER_S - 1;
        if (sm_parse_i64(text, &value) && value > 0 && value <= limit) {
            *(spelling == SM_XHGUI_SECONDS ? &meta->seconds : &meta->microseconds) = value;
            return;
        }
        if (spelling == SM_XHGUI_MICROSECONDS)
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
    sm_label *label = &list->at[list->count++];
    SM_TRY(sm_profile_string(list->profile, sm_slice_of(key), &label->key));
    return sm_profile_string(list->profile, sm_buffer_slice(text), &label->text);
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

static sm_status add_url(sm_xhgui_meta *meta, label_list *list, const char *key, sm_xhgui_text which,
                         void (*add)(sm_buffer *out, sm_slice url))
{
    sm_slice url = sm_buffer_slice(&meta->texts[which]), rest = url, first = url;
    sm_slice_next(&rest, ' ', &first);
    bool is_command =
        rest.at &&
        (!sm_slice_starts(first, "/") || sm_slice_ends(first, ".php") || sm_slice_find(url, " -")) &&
        !sm_slice_find(first, "://");
    /* Some collectors put the method first. */
    is_command &= !(first.size && first.at[first.size - 1] <= 'Z' && rest.at && sm_slice_starts(rest, "/"));
    meta->scratch.count = 0;
    (is_command ? sm_add_program : add)(&meta->scratch, url);
    return add_text(list, key, &meta->scratch);
}

static sm_status intern_labels(sm_xhgui_meta *meta, sm_profile *profile, int64_t start_ns, sm_labels_id *id)
{
    label_list list = {.profile = profile};
    SM_TRY(add_url(meta, &list, keys[SM_XHGUI_URL], SM_XHGUI_URL, sm_add_url_as_route));
    SM_TRY(add_url(meta, &list, keys[SM_XHGUI_SIMPLE_URL], SM_XHGUI_SIMPLE_URL, sm_add_url_as_route));
    SM_TRY(add_url(meta, &list, "path", meta->texts[SM_XHGUI_URL].count ? SM_XHGUI_URL : SM_XHGUI_SIMPLE_URL,
                   sm_add_route));
    SM_TRY(add_text(&list, keys[SM_XHGUI_DATE], &meta->texts[SM_XHGUI_DATE]));
    return add_time_and_intern(&list, start_ns, id);
}

static void keep_earliest(int64_t *earliest_ns, int64_t time_ns)
{
    if (time_ns && (!*earliest_ns || time_ns < *earliest_ns))
        *earliest_ns = time_ns;
}

/* The place is that of the next valid run, so an invalid one's labels are overwritten. */
static sm_status note_former(const sm_xhgui_meta *meta, sm_sink *sink, int64_t start_ns)
{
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
    *start_ns = meta->seconds ? meta->seconds * SM_NS_PER_S + meta->microseconds * NS_PER_US : 0;
    if (sink->options->former)
        SM_TRY(note_former(meta, sink, *start_ns));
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
