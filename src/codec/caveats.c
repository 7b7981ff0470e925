/* Spelling and parsing caveats. */
#include "codec/caveats.h"

#include <inttypes.h>

#define ESTIMATED "stackmill estimated:"

/* By is_note, plus twice is_itemised. */
static const char *const openings[] = {
    "stackmill damage:", "stackmill note:", "stackmill itemised damage:", "stackmill itemised note:"};

static bool is_reserved(char c)
{
    return (unsigned char)c < ' ' || c == '|';
}

static void add_field(sm_buffer *text, const char *separator, sm_slice field)
{
    sm_buffer_text(text, separator);
    for (size_t i = 0; i < field.size; i++)
        sm_buffer_char(text, (char)(is_reserved(field.at[i]) ? '?' : field.at[i]));
}

void sm_caveats_spell(sm_buffer *text, const char *prefix, const sm_profile *profile, sm_metric_id only)
{
    for (uint32_t row = 0; row < profile->metrics.count; row++) {
        const sm_metric *metric = &profile->metrics.at[row];
        if (!metric->estimated || (only.row != SM_NO_METRIC.row && only.row != row))
            continue;
        sm_buffer_printf(text, "%s" ESTIMATED, prefix);
        add_field(text, " ", only.row == row ? SM_SLICE("*") : sm_profile_text(profile, metric->name));
        sm_buffer_char(text, '\n');
    }
    for (size_t i = 0; i < profile->damage.count; i++) {
        const sm_damage *damage = &profile->damage.at[i];
        sm_buffer_printf(text, "%s%s", prefix, openings[damage->is_note + 2 * damage->is_itemised]);
        add_field(text, " ", sm_profile_text(profile, damage->kind));
        sm_buffer_printf(text, " | %" PRIu64, damage->count);
        add_field(text, " | ", sm_profile_text(profile, damage->place));
        add_field(text, " | ", sm_profile_text(profile, damage->text));
        sm_buffer_char(text, '\n');
    }
}

void sm_caveats_put_json(sm_json_writer *json, const sm_profile *profile, sm_metric_id only)
{
    sm_buffer lines = {0};
    sm_caveats_spell(&lines, "", profile, only);
    if (lines.status)
        json->text->status = lines.status;
    if (lines.count) {
        json->starts_line = true;
        sm_json_put_text(json, SM_CAVEATS_KEY, sm_buffer_slice(&lines));
    }
    sm_buffer_fini(&lines);
}

/* Callgrind's format has an underscore for any white space in a name. */
static bool names_metric(sm_slice spelled, sm_slice name)
{
    size_t i = 0;
    while (i < name.size && i < spelled.size &&
           (spelled.at[i] == name.at[i] || (spelled.at[i] == ' ' && name.at[i] == '_') ||
            (spelled.at[i] == '?' && (is_reserved(name.at[i]) || name.at[i] == '_'))))
        i++;
    return (i == name.size && i == spelled.size) || sm_slice_is(spelled, "*");
}

static sm_status parse_damage(sm_profile *profile, sm_slice rest, sm_damage damage)
{
    enum { KIND, COUNT, PLACE, TEXT, FIELDS, MAX_ROWS = 4096 /* they are searched one by one */ };
    sm_slice fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++) {
        if (!sm_slice_next(&rest, '|', &fields[i]))
            return SM_ERR_FORMAT;
        fields[i] = sm_slice_trim(fields[i]);
    }
    if (!fields[KIND].size || !sm_parse_u64(fields[COUNT], &damage.count) || !damage.count ||
        damage.count >> 48 || profile->damage.count >= MAX_ROWS)
        return SM_ERR_FORMAT;
    SM_TRY(sm_profile_string(profile, fields[KIND], &damage.kind));
    SM_TRY(sm_profile_string(profile, fields[PLACE], &damage.place));
    SM_TRY(sm_profile_string(profile, fields[TEXT], &damage.text));
    return sm_profile_damage(profile, damage);
}

sm_status sm_caveats_parse(sm_profile *profile, sm_slice line)
{
    for (size_t i = 0; i < SM_COUNT(openings); i++) {
        if (sm_slice_skip(&line, openings[i]))
            return parse_damage(profile, line, (sm_damage){.is_note = i & 1, .is_itemised = i & 2});
    }
    if (!sm_slice_skip(&line, ESTIMATED))
        return SM_ERR_FORMAT;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        sm_metric *metric = &profile->metrics.at[i];
        metric->estimated |= names_metric(sm_slice_trim(line), sm_profile_text(profile, metric->name));
    }
    return SM_OK;
}
