/* Printing and checking labels. */
#include "model/labels.h"

#include "base/number.h"
#include "base/secrets.h"
#include "base/text.h"
#include "model/units.h"

void sm_label_print(sm_buffer *buffer, const sm_profile *profile, const sm_label *label)
{
    if (label && label->text.row)
        sm_buffer_add(buffer, sm_profile_text(profile, label->text));
    else if (label)
        sm_buffer_i64(buffer, label->number);
}

bool sm_labels_print_page(sm_buffer *buffer, const sm_profile *profile, sm_labels_id set)
{
    const sm_label *path = sm_profile_find_label(profile, set, SM_SLICE(SM_LABEL_PATH));
    if (!path || !path->text.row)
        return false;
    sm_add_route(buffer, sm_profile_text(profile, path->text));
    return true;
}

sm_status sm_label_set_text(sm_label *label, sm_profile *profile, sm_slice key, sm_slice text)
{
    SM_TRY(sm_profile_string(profile, key, &label->key));
    return sm_profile_string(profile, text, &label->text);
}

/* Moves `*set` on to its first label whose key is not before `wanted`'s, and looks among those of that key.
 */
static bool seek_label(const sm_profile *profile, sm_labels_id *set, const sm_label *wanted)
{
    const sm_label *all = profile->labels.at;
    while (set->row && sm_profile_compare_texts(profile, all[set->row].key, wanted->key) < 0)
        *set = all[set->row].rest;
    for (const sm_label *at = &all[set->row]; at != all && at->key.row == wanted->key.row;
         at = &all[at->rest.row]) {
        if (at->text.row == wanted->text.row && at->number == wanted->number &&
            at->unit.row == wanted->unit.row)
            return true;
    }
    return false;
}

static bool is_subset(const sm_profile *profile, sm_labels_id set, sm_labels_id other)
{
    for (; set.row && set.row != other.row; set = profile->labels.at[set.row].rest) {
        if (!seek_label(profile, &other, &profile->labels.at[set.row]))
            return false;
    }
    return true;
}

sm_status sm_labels_intersect(sm_profile *profile, sm_labels_id *set, sm_labels_id other)
{
    if (is_subset(profile, *set, other))
        return SM_OK;
    SM_VEC(sm_label) shared = {0};
    sm_status status = SM_OK;
    for (sm_labels_id at = *set; at.row && !status; at = profile->labels.at[at.row].rest) {
        if (seek_label(profile, &other, &profile->labels.at[at.row]))
            status = SM_VEC_PUSH(&shared, profile->labels.at[at.row]);
    }
    status = status ? status : sm_profile_labels(profile, shared.at, shared.count, set);
    SM_VEC_FINI(&shared);
    return status;
}

sm_status sm_labels_override(sm_profile *profile, sm_labels_id *set, sm_labels_id other)
{
    SM_VEC(sm_label) all = {0};
    sm_status status = SM_OK;
    for (sm_labels_id at = *set; at.row && !status; at = profile->labels.at[at.row].rest) {
        if (!sm_profile_find_label(profile, other, sm_profile_text(profile, profile->labels.at[at.row].key)))
            status = SM_VEC_PUSH(&all, profile->labels.at[at.row]);
    }
    for (; other.row && !status; other = profile->labels.at[other.row].rest)
        status = SM_VEC_PUSH(&all, profile->labels.at[other.row]);
    status = status ? status : sm_profile_labels(profile, all.at, all.count, set);
    SM_VEC_FINI(&all);
    return status;
}

sm_status sm_labels_keep_keys(sm_profile *profile, sm_labels_id *set, sm_label_keys keys)
{
    if (!keys.at || !set->row)
        return SM_OK;
    SM_VEC(sm_label) kept = {0};
    sm_status status = SM_OK;
    for (sm_labels_id at = *set; at.row && !status; at = profile->labels.at[at.row].rest) {
        if (sm_label_keys_have(keys, sm_profile_text(profile, profile->labels.at[at.row].key)))
            status = SM_VEC_PUSH(&kept, profile->labels.at[at.row]);
    }
    status = status ? status : sm_profile_labels(profile, kept.at, kept.count, set);
    SM_VEC_FINI(&kept);
    return status;
}

typedef struct key_unit {
    const sm_unit *common; /* NULL until the key is met */
    sm_string_id first;
    bool varies;
} key_unit;

static sm_status convert_label(sm_profile *profile, sm_label *label, const sm_unit *common)
{
    sm_slice unit = sm_profile_text(profile, label->unit);
    int64_t number;
    if (common->size &&
        !__builtin_mul_overflow(label->number, sm_unit_find(unit)->size / common->size, &number)) {
        label->number = number;
        return sm_profile_string(profile, sm_slice_of(common->name), &label->unit);
    }
    sm_buffer text = {0};
    sm_buffer_i64(&text, label->number);
    sm_buffer_printf(&text, "%s%s", unit.size ? " " : "", unit.at);
    sm_status status =
        text.status ? text.status : sm_profile_string(profile, sm_buffer_slice(&text), &label->text);
    sm_buffer_fini(&text);
    return status;
}

sm_status sm_labels_unify_units(sm_profile *profile)
{
    key_unit *of_key = SM_NEW_ARRAY(key_unit, profile->strings.count);
    for (uint32_t row = 1; of_key && row < profile->labels.count; row++) {
        const sm_label *label = &profile->labels.at[row];
        key_unit *key = &of_key[label->key.row];
        if (label->text.row || (key->common && label->unit.row == key->first.row))
            continue;
        const sm_unit *unit = sm_unit_find(sm_profile_text(profile, label->unit));
        if (!key->common)
            *key = (key_unit){unit, label->unit, false};
        else if (unit->size && unit->dimension == key->common->dimension)
            *key = (key_unit){sm_unit_common(key->common, unit), key->first, true};
        else
            *key = (key_unit){sm_unit_find(SM_SLICE("")), key->first, true};
    }
    sm_status status = of_key ? SM_OK : SM_ERR_MEMORY;
    for (uint32_t row = 1; !status && row < profile->labels.count; row++) {
        sm_label *label = &profile->labels.at[row];
        if (!label->text.row && of_key[label->key.row].varies)
            status = convert_label(profile, label, of_key[label->key.row].common);
    }
    free(of_key);
    return status;
}

sm_status sm_labels_require(const sm_profile *profile, sm_slice key, sm_error *error)
{
    sm_suggestion suggestion = {.typed = key};
    for (uint32_t row = 1; row < profile->labels.count; row++) {
        sm_slice other = sm_profile_text(profile, profile->labels.at[row].key);
        if (sm_slice_equal(other, key))
            return SM_OK;
        sm_suggestion_offer(&suggestion, other);
    }
    sm_error_set(error, "no sample has a label '%.*s' (`stackmill info` lists the labels)",
                 SM_SLICE_ARGS(key));
    sm_suggestion_explain(&suggestion, error);
    return SM_ERR_NOT_FOUND;
}
