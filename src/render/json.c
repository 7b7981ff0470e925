/* Reports as JSON. */
#include "render/json.h"

void sm_json_put_measure(sm_json_writer *json, const sm_measure *measure, const int64_t *total)
{
    sm_json_put_text(json, "metric", measure->name);
    sm_json_put_text(json, "unit", measure->unit);
    if (total)
        sm_json_put_quotient(json, "total", *total, measure->divisor);
    if (measure->base)
        sm_json_put_quotient(json, "base", measure->base, measure->divisor);
    sm_json_put_bool(json, "estimated", measure->estimated);
}

void sm_json_put_dimension(sm_json_writer *json, sm_slice unit)
{
    static const char *const names[] = {[SM_NO_DIMENSION] = "", [SM_TIME] = "time", [SM_SIZE] = "size"};
    const sm_unit *found = sm_unit_find(unit);
    sm_json_put_text_if_any(json, "dimension", sm_slice_of(names[found->dimension]));
    sm_json_put_integer(json, "unit_size", found->dimension ? found->size : 1);
}

static void put_damage(sm_json_writer *json, const sm_profile *profile, bool notes, bool with_texts)
{
    sm_json_open(json, notes ? "notes" : "damage", '[');
    for (size_t i = 0; profile && i < profile->damage.count; i++) {
        const sm_damage *damage = &profile->damage.at[i];
        uint64_t count = notes ? damage->is_note * damage->count : sm_profile_damage_count(profile, i);
        if (!count)
            continue;
        sm_json_open(json, NULL, '{');
        sm_json_put_text(json, "kind", sm_profile_text(profile, damage->kind));
        sm_json_put_integer(json, "count", count < INT64_MAX ? (int64_t)count : INT64_MAX);
        if (notes || with_texts) {
            sm_json_put_text(json, "text", sm_profile_text(profile, damage->text));
            sm_json_put_text(json, "place", sm_profile_text(profile, damage->place));
        }
        sm_json_close(json, '}');
    }
    sm_json_close(json, ']');
}

void sm_json_put_caveats(sm_json_writer *json, const sm_profile *profile, const sm_warnings *warnings,
                         bool with_texts)
{
    put_damage(json, profile, false, with_texts);
    put_damage(json, profile, true, with_texts);
    sm_json_open(json, "warnings", '[');
    for (uint32_t i = 0; warnings && i < warnings->count; i++)
        sm_json_put_text(json, NULL, warnings->at[i]);
    sm_json_close(json, ']');
}

void sm_json_put_cell(sm_json_writer *json, const char *key, const sm_report *report, const sm_column *column,
                      sm_cell cell)
{
    const sm_measure *measure = sm_report_measure(report, column);
    if (cell.kind == SM_CELL_TEXT)
        sm_json_put_text(json, key, cell.text);
    else if (cell.kind == SM_CELL_NUMERAL)
        sm_json_put_raw(json, key, cell.text);
    else
        sm_json_put_quotient(json, key, cell.number,
                             cell.kind == SM_CELL_NULL ? 0
                             : measure                 ? measure->divisor
                                                       : 1);
}
