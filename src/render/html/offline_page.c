/* Filling the offline page with a profile. web/offline/data.ts describes the JSON. */
#include "render/html/offline_page.h"

#include <inttypes.h>

#include "codec/json/writer.h"
#include "render/html/assets.h"
#include "render/html/offline_data.h"

/* Each frame of the limit costs up to about 60 bytes, with its edge and half a function, and without names.
 */
enum { FIRST_METRIC_FRAMES = 50000, OTHER_METRIC_FRAMES = 10000 };

static void note_cuts(sm_buffer *note, const sm_offline_data *data, sm_metric_id metric)
{
    const struct {
        size_t count;
        const char *noun;
    } cuts[] = {{data->frames, "frame"}, {data->functions, "function"}, {data->edges, "caller-callee pair"}};
    bool is_first = true;
    for (size_t i = 0; i < SM_COUNT(cuts); i++) {
        if (!cuts[i].count)
            continue;
        if (is_first)
            sm_buffer_printf(note, "%s%s, ", note->count ? "; of " : "The cheapest parts: of ",
                             sm_metric_measure(data->profile, metric).name.at);
        sm_buffer_printf(note, "%s%zu %s%s", is_first ? "" : ", ", cuts[i].count, cuts[i].noun,
                         cuts[i].count == 1 ? "" : "s");
        is_first = false;
    }
}

static sm_status add_metrics(sm_offline_data *data, sm_metric_id first, sm_buffer *note)
{
    const sm_profile *profile = data->profile;
    sm_buffer_text(&data->json, ",\"metrics\":[");
    SM_TRY(sm_offline_data_add(data, first, FIRST_METRIC_FRAMES));
    note_cuts(note, data, first);
    for (uint32_t row = 0; row < profile->metrics.count; row++) {
        sm_metric_id metric;
        const char *name = sm_profile_text(profile, profile->metrics.at[row].name).at;
        /* A metric that some input lacks has no meaningful sum. */
        if (row == first.row || sm_metric_choose(profile, name, &metric, &(sm_error){0}))
            continue;
        sm_buffer_char(&data->json, ',');
        SM_TRY(sm_offline_data_add(data, metric, OTHER_METRIC_FRAMES));
        note_cuts(note, data, metric);
    }
    sm_buffer_char(&data->json, ']');
    if (note->count)
        sm_buffer_text(note, ". Totals include them.");
    return SM_OK;
}

static void note_events(sm_buffer *note, const sm_profile *profile)
{
    unsigned detail = 0;
    for (size_t i = 0; i < profile->sources.count; i++)
        detail |= profile->sources.at[i].detail;
    if (detail & SM_DETAIL_TIMES)
        sm_buffer_printf(note, "%s", note->count ? " Also single events." : "Single events and their times.");
    if (note->count)
        sm_buffer_text(note, " To see everything, run stackmill view.");
}

static sm_status add_heading(sm_buffer *json, const sm_profile *profile, const char *title)
{
    sm_source first = profile->sources.count ? profile->sources.at[0] : (sm_source){0};
    const char *path = sm_profile_text(profile, first.path).at, *slash = strrchr(path, '/');
    sm_buffer text = {0};
    sm_buffer_text(&text, title ? title : slash ? slash + 1 : path);
    if (!title && profile->sources.count > 1)
        sm_buffer_printf(&text, " and %zu more", profile->sources.count - 1);
    sm_buffer_text(json, "\"title\":");
    sm_json_string(json, sm_buffer_slice(&text));
    sm_buffer_text(json, ",\"format\":");
    sm_json_string(json, sm_profile_text(profile, first.format));
    sm_status status = text.status;
    sm_buffer_fini(&text);
    return status;
}

static void add_damage(sm_buffer *json, const sm_profile *profile)
{
    const char *separator = "";
    sm_buffer_text(json, ",\"damage\":[");
    for (size_t i = 0; i < profile->damage.count; i++) {
        uint64_t count = sm_profile_damage_count(profile, i);
        if (!count)
            continue;
        sm_buffer_printf(json, "%s{\"count\":%" PRIu64 ",\"kind\":", separator, count);
        sm_json_string(json, sm_profile_text(profile, profile->damage.at[i].kind));
        sm_buffer_text(json, ",\"text\":");
        sm_json_string(json, sm_profile_text(profile, profile->damage.at[i].text));
        sm_buffer_char(json, '}');
        separator = ",";
    }
    sm_buffer_char(json, ']');
}

static void add_strings(sm_offline_data *data)
{
    sm_buffer *json = &data->json;
    sm_buffer_text(json, ",\"strings\":[");
    for (uint32_t row = 0; row < data->strings.count; row++) {
        sm_buffer_text(json, row ? "," : "");
        sm_json_string(json, data->strings.at[row]);
    }
    sm_buffer_text(json, "],\"groups\":[");
    for (size_t row = 0; row < data->group_of.count; row++)
        sm_buffer_printf(json, "%s%" PRIu32, row ? "," : "", data->group_of.at[row]);
    sm_buffer_char(json, ']');
}

static sm_status build_json(sm_offline_data *data, sm_metric_id metric, const char *title, sm_buffer *note)
{
    sm_buffer *json = &data->json;
    sm_buffer_char(json, '{');
    SM_TRY(add_heading(json, data->profile, title));
    add_damage(json, data->profile);
    SM_TRY(add_metrics(data, metric, note));
    add_strings(data);
    note_events(note, data->profile);
    sm_buffer_text(json, ",\"left_out\":");
    sm_json_optional(json, sm_buffer_slice(note));
    sm_buffer_char(json, '}');
    return note->status ? note->status : json->status;
}

static void fill_page(sm_buffer *page, sm_slice json)
{
    static const char tag[] = "<script type=\"application/json\" id=\"profile\">";
    const char *rest = strstr(sm_embedded_offline_html, tag) + strlen(tag);
    sm_buffer_add(page, (sm_slice){sm_embedded_offline_html, (size_t)(rest - sm_embedded_offline_html)});
    /* JSON has '<' only within strings, and without it no text can end the element. */
    for (size_t i = 0; i < json.size; i++) {
        if (json.at[i] == '<')
            sm_buffer_text(page, "\\u003c");
        else
            sm_buffer_char(page, json.at[i]);
    }
    sm_buffer_text(page, rest);
}

sm_status sm_offline_page_write(const sm_profile *profile, sm_metric_id metric, const char *title,
                                sm_output *output, sm_error *error)
{
    sm_offline_data data = {.profile = profile};
    sm_buffer note = {0};
    sm_status status = build_json(&data, metric, title, &note);
    if (!status)
        fill_page(&output->text, sm_buffer_slice(&data.json));
    sm_offline_data_fini(&data);
    sm_buffer_fini(&note);
    return status ? status : sm_output_spill(output, error);
}
