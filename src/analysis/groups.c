/* Sorting frames into groups. */
#include "analysis/groups.h"

#include "model/labels.h"

sm_slice sm_class_of(sm_slice name)
{
    size_t depth = 0, scope = 0, dot = 0;
    for (size_t at = 0; at < name.size; at++) {
        sm_slice rest = sm_slice_from(name, at);
        char c = rest.at[0];
        if (sm_slice_starts(rest, "::") || sm_slice_starts(rest, "->")) {
            /* Xdebug's "require::/path" and XHProf's "load::path" name a file, not a method. */
            if (!depth && memchr(rest.at, '/', rest.size) && !sm_slice_find(rest, "{"))
                return sm_slice_head(name, scope);
            scope = depth ? scope : at;
            at++;
            if (!depth && sm_slice_starts(sm_slice_from(rest, 2), "operator"))
                break;
        } else if (c == '<' || c == '(' || c == '[' || c == '{') {
            depth++;
        } else if (c == '>' || c == ')' || c == ']' || c == '}') {
            depth -= depth > 0;
        } else if (!depth && (c == '.' || c == '/')) {
            dot = c == '.' ? at : 0;
        }
    }
    if (scope)
        return sm_slice_head(name, scope - (name.at[scope - 1] == ';'));
    /* Neither a script's file name nor a compiler's "f.part.0" or "f.cold" is a method. */
    sm_slice member = sm_slice_from(name, dot);
    bool is_suffix = member.size < 2 || sm_is_digit(member.at[1]) || sm_slice_is(member, ".cold");
    return sm_slice_head(name, is_suffix || name.at[0] == '/' || sm_slice_is(member, ".php") ? 0 : dot);
}

static sm_status add_group(sm_groups *groups, sm_slice name, sm_group key, uint32_t *row)
{
    SM_TRY(sm_pool_intern(&groups->names, name, &key.name));
    return SM_DICT_INTERN(&groups->rows, &key, row);
}

static sm_status group_frame(sm_groups *groups, const sm_profile *profile, const sm_frame *frame,
                             uint32_t *row)
{
    sm_function_id id = sm_profile_identity(profile, frame->function);
    const sm_function *function = &profile->functions.at[id.row];
    sm_slice name = sm_profile_text(profile, function->name);
    sm_string_id file = frame->file.row ? frame->file : function->file;
    switch (groups->by) {
    case SM_BY_LINE:
        return add_group(groups, name, (sm_group){0, id, file, function->module, frame->line}, row);
    case SM_BY_FILE:
        return add_group(groups, sm_profile_text(profile, file), (sm_group){.file = file}, row);
    case SM_BY_MODULE:
        return add_group(groups, sm_profile_text(profile, function->module),
                         (sm_group){.module = function->module}, row);
    case SM_BY_CLASS:
        return add_group(groups, sm_class_of(name), (sm_group){0}, row);
    default:
        return add_group(groups, name, (sm_group){0, id, function->file, function->module, function->line},
                         row);
    }
}

static sm_status group_labels(sm_groups *groups, const sm_profile *profile, sm_slice key)
{
    groups->of_labels = SM_NEW_ARRAY(uint32_t, profile->labels.count);
    sm_status status = groups->of_labels ? SM_OK : SM_ERR_MEMORY;
    sm_buffer value = {0};
    for (uint32_t row = 0; !status && row < profile->labels.count; row++) {
        value.count = 0;
        sm_label_print(&value, profile, sm_profile_find_label(profile, (sm_labels_id){row}, key));
        status = value.status
                     ? value.status
                     : add_group(groups, sm_buffer_slice(&value), (sm_group){0}, &groups->of_labels[row]);
    }
    sm_buffer_fini(&value);
    return status;
}

sm_status sm_groups_build(sm_groups *groups, const sm_profile *profile, sm_group_by by, sm_slice label)
{
    *groups = (sm_groups){.by = by};
    uint32_t root;
    SM_TRY(add_group(groups, SM_SLICE(""), (sm_group){.function = {UINT32_MAX}}, &root));
    if (by == SM_BY_LABEL)
        return group_labels(groups, profile, label);
    groups->of_frame = SM_NEW_ARRAY(uint32_t, profile->frames.count);
    if (!groups->of_frame)
        return SM_ERR_MEMORY;
    for (uint32_t row = 0; row < profile->frames.count; row++)
        SM_TRY(group_frame(groups, profile, &profile->frames.at[row], &groups->of_frame[row]));
    return SM_OK;
}

void sm_groups_fini(sm_groups *groups)
{
    sm_pool_fini(&groups->names);
    SM_DICT_FINI(&groups->rows);
    free(groups->of_frame);
    free(groups->of_labels);
    *groups = (sm_groups){0};
}
