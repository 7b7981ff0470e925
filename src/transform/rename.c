/* Renaming. Each pattern runs once for each distinct function. */
#include "transform/rename.h"

#include "filter/pattern.h"
#include "model/copy.h"
#include "model/rewrite.h"
#include "symbols/names.h"

typedef struct rule {
    sm_pattern *pattern;
    sm_slice text, replacement;
    bool is_used;
} rule;

typedef struct renaming {
    const sm_profile *profile;
    sm_error *error;
    SM_VEC(rule) rules;
    sm_pool names;              /* the new ones */
    SM_VEC(sm_function) merged; /* by new name: what the functions that have it have in common */
    uint32_t *merged_as;        /* by function: its new name plus one, or 0 if it stays as it is */
    sm_buffer name, next_name, spelling;
} renaming;

static sm_status add_rule(renaming *r, const char *text)
{
    rule added = {.text = sm_slice_of(text)};
    if (!sm_slice_cut_last(&added.text, '=', &added.replacement))
        return sm_fail(r->error, SM_ERR_ARGUMENT, "--rename has the form RE=TEXT, but '%s' has no '='", text);
    SM_TRY(SM_VEC_PUSH(&r->rules, added));
    return sm_pattern_new(added.text, &r->rules.at[r->rules.count - 1].pattern);
}

/* Leaves the new name in r->name. */
static sm_status rename_spelling(renaming *r, sm_slice name, bool *is_renamed)
{
    r->name.count = 0;
    sm_buffer_add(&r->name, name);
    for (size_t i = 0; i < r->rules.count && !r->name.status; i++) {
        rule *applied = &r->rules.at[i];
        bool found;
        SM_TRY(sm_pattern_replace(applied->pattern, sm_buffer_slice(&r->name), applied->replacement,
                                  &r->next_name, &found, r->error));
        if (!found)
            continue;
        sm_buffer former = r->name;
        r->name = r->next_name;
        r->next_name = former;
        *is_renamed = applied->is_used = true;
    }
    return r->name.status;
}

static void keep_common(sm_function *common, const sm_function *other)
{
    if (common->file.row != other->file.row || common->line != other->line || common->column != other->column)
        common->line = common->column = 0;
    if (common->file.row != other->file.row)
        common->file.row = 0;
    if (common->module.row != other->module.row)
        common->module.row = 0;
}

static const sm_function *identity_of(const renaming *r, sm_function_id id)
{
    return &r->profile->functions.at[sm_profile_identity(r->profile, id).row];
}

static sm_status rename_function(renaming *r, sm_function_id id)
{
    bool is_renamed = false;
    for (unsigned nth = 2; nth-- && !is_renamed;) {
        sm_slice spelling = sm_function_spelling(r->profile, id, nth, &r->spelling);
        if (spelling.size || !nth)
            SM_TRY(rename_spelling(r, spelling, &is_renamed));
    }
    uint32_t name;
    if (!is_renamed)
        return r->spelling.status;
    SM_TRY(sm_pool_intern(&r->names, sm_buffer_slice(&r->name), &name));
    r->merged_as[id.row] = name + 1;
    return name < r->merged.count ? SM_OK : SM_VEC_PUSH(&r->merged, *identity_of(r, id));
}

/* A function that already has a new name joins those that get it. */
static sm_status rename_functions(renaming *r)
{
    for (sm_function_id id = {1}; id.row < r->profile->functions.count; id.row++)
        SM_TRY(rename_function(r, id));
    for (sm_function_id id = {1}; id.row < r->profile->functions.count; id.row++) {
        uint32_t *name = &r->merged_as[id.row];
        *name = *name ? *name
                      : sm_pool_find(&r->names, sm_profile_text(r->profile, identity_of(r, id)->name)) + 1;
        if (*name)
            keep_common(&r->merged.at[*name - 1], identity_of(r, id));
    }
    return SM_OK;
}

static sm_status rewrite_frame(sm_importer *importer, sm_frame_id id, sm_u32_vec *frames)
{
    const renaming *r = importer->context;
    sm_function_id old = r->profile->frames.at[id.row].function;
    uint32_t name = r->merged_as[old.row];
    sm_function function = name ? r->merged.at[name - 1] : *identity_of(r, old);
    function.link_name.row *= !name;
    return sm_import_frame_as(importer, id, function, name ? &r->names.at[name - 1] : NULL, frames);
}

static sm_status rename_all(renaming *r, const sm_words *rules, sm_profile **result, sm_warnings *warnings)
{
    for (size_t i = 0; i < rules->count; i++)
        SM_TRY(add_rule(r, rules->at[i]));
    SM_TRY(rename_functions(r));
    for (size_t i = 0; i < r->rules.count; i++) {
        if (!r->rules.at[i].is_used)
            SM_TRY(sm_pattern_warn_unused(r->rules.at[i].pattern, "--rename", warnings, r->error));
    }
    SM_TRY(sm_profile_copy_with((sm_importer){r->profile, .rewrite = rewrite_frame, .context = r}, true, NULL,
                                result));
    /* Functions that have been joined can call each other without a level to show it. */
    for (size_t i = 0; i < (*result)->sources.count && r->names.count; i++)
        (*result)->sources.at[i].marks_recursion = false;
    return SM_OK;
}

sm_status sm_profile_rename(const sm_profile *profile, const sm_words *rules, sm_profile **result,
                            sm_warnings *warnings, sm_error *error)
{
    *result = NULL;
    renaming r = {profile, error, .merged_as = SM_NEW_ARRAY(uint32_t, profile->functions.count)};
    sm_status status = r.merged_as ? rename_all(&r, rules, result, warnings) : SM_ERR_MEMORY;
    for (size_t i = 0; i < r.rules.count; i++)
        sm_pattern_free(r.rules.at[i].pattern);
    SM_VEC_FINI(&r.rules);
    sm_pool_fini(&r.names);
    SM_VEC_FINI(&r.merged);
    free(r.merged_as);
    sm_buffer_fini(&r.name);
    sm_buffer_fini(&r.next_name);
    sm_buffer_fini(&r.spelling);
    return status;
}

static sm_status split_frame(void *buffer, sm_profile *profile, sm_frame_id id, sm_u32_vec *frames)
{
    sm_buffer *name = buffer;
    sm_frame frame = profile->frames.at[id.row];
    if (!frame.level.row)
        return SM_VEC_PUSH(frames, id.row);
    /* Callgrind's last level stands for all deeper ones too, so it can still recur. */
    for (size_t i = 0; i < profile->sources.count && sm_profile_text(profile, frame.level).at[0] != '@'; i++)
        profile->sources.at[i].marks_recursion = false;
    sm_function function = profile->functions.at[sm_profile_identity(profile, frame.function).row];
    name->count = 0;
    sm_buffer_add(name, sm_profile_text(profile, function.name));
    sm_buffer_add(name, sm_profile_text(profile, frame.level));
    SM_TRY(name->status);
    frame.level.row = 0;
    SM_TRY(sm_profile_string(profile, sm_buffer_slice(name), &function.name));
    SM_TRY(sm_profile_function(profile, &function, &frame.function));
    SM_TRY(sm_profile_frame(profile, &frame, &id));
    return SM_VEC_PUSH(frames, id.row);
}

sm_status sm_profile_split_recursion(sm_profile *profile)
{
    sm_buffer name = {0};
    sm_status status = sm_profile_replace_frames(profile, split_frame, &name);
    sm_buffer_fini(&name);
    return status;
}
