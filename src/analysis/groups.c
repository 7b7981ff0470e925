/* Sorting frames into groups, and naming those. */
#include "analysis/groups.h"

#include <inttypes.h>

#include "analysis/packages.h"
#include "base/number.h"
#include "base/text.h"
#include "model/labels.h"
#include "symbols/demangle.h"
#include "symbols/names.h"

static sm_status add_group(sm_groups *groups, sm_slice name, sm_group key, uint32_t *row)
{
    SM_TRY(sm_pool_intern(&groups->names, name, &key.name));
    return SM_DICT_INTERN(&groups->rows, &key, row);
}

typedef struct grouper {
    sm_groups *groups;
    const sm_profile *profile;
    sm_pool classes; /* that have a method with a file */
    SM_VEC(sm_string_id) file_of_class;
} grouper;

bool sm_is_source_file(const sm_profile *profile, sm_string_id file)
{
    return file.row && !sm_slice_is(sm_profile_text(profile, file), "php:internal");
}

static sm_status find_classes(grouper *g)
{
    for (uint32_t row = 1, class; row < g->profile->functions.count; row++) {
        const sm_function *function = &g->profile->functions.at[row];
        sm_slice name = sm_class_of(sm_profile_text(g->profile, function->name));
        if (!name.size || !sm_is_source_file(g->profile, function->file))
            continue;
        SM_TRY(sm_pool_intern(&g->classes, name, &class));
        if (class == g->file_of_class.count)
            SM_TRY(SM_VEC_PUSH(&g->file_of_class, function->file));
        else if (g->file_of_class.at[class].row != function->file.row)
            g->file_of_class.at[class].row = 0;
    }
    return SM_OK;
}

/* An Xdebug trace tells a function's file only if that makes a call. So one without a file is the program's
 * own if its class has a file, which is then its own too, or if it has a namespace. */
static sm_string_id place_frame(const grouper *g, uint32_t row, const sm_function *function,
                                sm_string_id file)
{
    sm_slice name = sm_profile_text(g->profile, function->name);
    if ((g->groups->has_file[row] = sm_is_source_file(g->profile, file)) || !row || function->module.row)
        return file;
    uint32_t class = file.row ? SM_POOL_MISSING : sm_pool_find(&g->classes, sm_class_of(name));
    g->groups->is_built_in[row] = file.row || (class == SM_POOL_MISSING && !memchr(name.at, '\\', name.size));
    return class == SM_POOL_MISSING ? file : g->file_of_class.at[class];
}

static sm_status group_frame(const grouper *g, uint32_t frame_row, uint32_t *row)
{
    sm_groups *groups = g->groups;
    const sm_profile *profile = g->profile;
    const sm_frame *frame = &profile->frames.at[frame_row];
    sm_function_id id = sm_profile_identity(profile, frame->function);
    const sm_function *function = &profile->functions.at[id.row];
    sm_slice name = sm_profile_text(profile, function->name);
    sm_string_id file = frame->file.row ? frame->file : function->file;
    /* A line belongs to the version that it came from. */
    if (groups->by == SM_BY_SOURCE_LINE || (groups->by == SM_BY_LINE && frame->line))
        file = sm_frame_file(profile, frame);
    if (groups->is_built_in)
        file = place_frame(g, frame_row, function, file);
    switch (groups->by) {
    case SM_BY_LINE:
    case SM_BY_SOURCE_LINE:
        id = groups->by == SM_BY_LINE ? id : frame->function;
        return add_group(groups, name, (sm_group){0, id, file, function->module, frame->line}, row);
    case SM_BY_FILE:
        return add_group(groups, sm_profile_text(profile, file), (sm_group){.file = file}, row);
    case SM_BY_MODULE:
        return add_group(groups, sm_profile_text(profile, function->module),
                         (sm_group){.module = function->module}, row);
    case SM_BY_CLASS:
        return add_group(groups, sm_class_of(name), (sm_group){0}, row);
    case SM_BY_PACKAGE:
        return add_group(groups, sm_package_of(sm_profile_text(profile, file)), (sm_group){0}, row);
    default:
        if (!groups->of_function[id.row])
            SM_TRY(add_group(groups, name,
                             (sm_group){0, id, function->file, function->module, function->line},
                             &groups->of_function[id.row]));
        *row = groups->of_function[id.row];
        return SM_OK;
    }
}

static sm_status group_frames(grouper *g)
{
    sm_groups *groups = g->groups;
    uint32_t count = g->profile->frames.count;
    if (groups->by == SM_BY_LINE || groups->by == SM_BY_FILE || groups->by == SM_BY_PACKAGE) {
        if (!(groups->is_built_in = SM_ARENA_ARRAY(&groups->arena, bool, count)) ||
            !(groups->has_file = SM_ARENA_ARRAY(&groups->arena, bool, count)))
            return SM_ERR_MEMORY;
        SM_TRY(find_classes(g));
    }
    if (!(groups->of_frame = SM_ARENA_ARRAY(&groups->arena, uint32_t, count)) ||
        !(groups->of_function = SM_ARENA_ARRAY(&groups->arena, uint32_t, g->profile->functions.count)))
        return SM_ERR_MEMORY;
    /* To a graph, frame 0 is the root. */
    for (uint32_t row = 1; row < count; row++)
        SM_TRY(group_frame(g, row, &groups->of_frame[row]));
    return SM_OK;
}

static sm_status group_labels(sm_groups *groups, const sm_profile *profile, sm_slice key)
{
    groups->of_labels = SM_ARENA_ARRAY(&groups->arena, uint32_t, profile->labels.count);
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

/* Sorted by name and then by path from its end, a group differs least from its neighbours. */
typedef struct entry {
    uint32_t group, name, line;
    sm_slice path, module;
} entry;

static size_t common_ending(sm_slice a, sm_slice b)
{
    size_t size = 0;
    while (size < a.size && size < b.size && a.at[a.size - size - 1] == b.at[b.size - size - 1])
        size++;
    return size;
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->name != b->name)
        return SM_ORDER(a->name, b->name);
    size_t common = common_ending(a->path, b->path);
    if (common < a->path.size && common < b->path.size)
        return SM_ORDER(a->path.at[a->path.size - common - 1], b->path.at[b->path.size - common - 1]);
    return a->path.size != b->path.size ? SM_ORDER(a->path.size, b->path.size) : SM_ORDER(a->line, b->line);
}

static bool same_place(const entry *a, const entry *b)
{
    return a->name == b->name && sm_slice_equal(a->path, b->path);
}

/* Whole components of the path, from its end, until more than `common` bytes are covered. */
static sm_slice path_ending(sm_slice path, size_t common)
{
    size_t start = common < path.size ? path.size - common - 1 : 0;
    while (start && path.at[start - 1] != '/')
        start--;
    return sm_slice_from(path, start);
}

static const sm_function *function_of(const sm_groups *groups, uint32_t group)
{
    return &groups->profile->functions.at[groups->rows.at[group].function.row];
}

/* Spells entries `first` to `end`, which have one name and path, given their neighbours in `all`. */
static sm_status spell_run(sm_groups *groups, const entry *all, size_t count, size_t first, size_t end,
                           sm_buffer *text)
{
    bool by_line = groups->by == SM_BY_LINE, has_namesake = end - first > 1;
    size_t common = 0;
    for (int side = 0; side < 2; side++) {
        size_t other = side ? end : first - 1;
        if (other < count && all[other].name == all[first].name) {
            size_t size = common_ending(all[other].path, all[first].path);
            common = size > common ? size : common;
            has_namesake = true;
        }
    }
    for (const entry *e = all + first; e < all + end && (has_namesake || by_line); e++) {
        bool with_line = e->line && (by_line || end - first > 1);
        bool twin = (e > all + first && e[-1].line == e->line) || (e + 1 < all + end && e[1].line == e->line);
        /* Overloads have one name, and without debug information one place. */
        sm_slice link_name = sm_profile_text(groups->profile, function_of(groups, e->group)->link_name);
        if (twin && !e->line && sm_demangle(link_name, SM_DEMANGLE_FULL, text) &&
            text->count > sm_groups_name(groups, e->group).size) {
            SM_TRY(sm_arena_keep(&groups->arena, text, &groups->shown[e->group]));
            continue;
        }
        if (!with_line && (by_line || !e->path.size))
            continue;
        text->count = 0;
        sm_buffer_add(text, sm_groups_name(groups, e->group));
        sm_buffer_text(text, " (");
        sm_buffer_add(text, path_ending(e->path, common));
        if (with_line)
            sm_buffer_printf(text, ":%u", e->line);
        if (twin && with_line && !by_line && function_of(groups, e->group)->column)
            sm_buffer_printf(text, ":%u", function_of(groups, e->group)->column);
        else if (twin && e->module.size)
            sm_buffer_printf(text, " in %.*s", SM_SLICE_ARGS(sm_slice_basename(e->module)));
        sm_buffer_char(text, ')');
        SM_TRY(sm_arena_keep(&groups->arena, text, &groups->shown[e->group]));
    }
    return SM_OK;
}

/* `uses` is zeroed, and by name. */
static sm_status qualify(sm_groups *groups, entry *entries, uint32_t *uses)
{
    size_t count = 0;
    for (uint32_t row = 1; row < groups->rows.count; row++)
        uses[groups->rows.at[row].name]++;
    for (uint32_t row = 0; row < groups->rows.count; row++) {
        const sm_group *group = &groups->rows.at[row];
        groups->shown[row] = group->name || !row ? sm_groups_name(groups, row) : SM_SLICE(SM_NO_NAME);
        if (row && group->function.row && (uses[group->name] > 1 || groups->by == SM_BY_LINE))
            entries[count++] =
                (entry){row, group->name, group->line,
                        sm_profile_text(groups->profile, group->file.row ? group->file : group->module),
                        sm_profile_text(groups->profile, group->module)};
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    sm_buffer text = {0};
    sm_status status = SM_OK;
    for (size_t first = 0, end = 0; !status && first < count; first = end) {
        while (end < count && same_place(&entries[first], &entries[end]))
            end++;
        status = spell_run(groups, entries, count, first, end, &text);
    }
    sm_buffer_fini(&text);
    return status;
}

sm_status sm_groups_build(sm_groups *groups, const sm_profile *profile, sm_group_by by, sm_slice label)
{
    *groups = (sm_groups){profile, .by = by};
    SM_TRY(add_group(groups, SM_SLICE(""), (sm_group){.function = {UINT32_MAX}}, &(uint32_t){0}));
    grouper g = {groups, .profile = profile};
    sm_status status = by == SM_BY_LABEL ? group_labels(groups, profile, label) : group_frames(&g);
    sm_pool_fini(&g.classes);
    SM_VEC_FINI(&g.file_of_class);
    SM_TRY(status);
    groups->shown = SM_ARENA_ARRAY(&groups->arena, sm_slice, groups->rows.count);
    entry *entries = SM_NEW_ARRAY(entry, groups->rows.count);
    uint32_t *uses = SM_NEW_ARRAY(uint32_t, groups->names.count);
    status = groups->shown && entries && uses ? qualify(groups, entries, uses) : SM_ERR_MEMORY;
    free(entries);
    free(uses);
    return status;
}

void sm_groups_fini(sm_groups *groups)
{
    sm_pool_fini(&groups->names);
    SM_DICT_FINI(&groups->rows);
    sm_arena_fini(&groups->arena);
    *groups = (sm_groups){0};
}

sm_slice sm_groups_family(const sm_groups *groups, uint32_t row)
{
    sm_string_id module = groups->rows.at[row].module;
    return module.row ? sm_profile_text(groups->profile, module) : sm_class_of(sm_groups_name(groups, row));
}

/* "init (util.c)" or "init (a/util.c:3)", even if the function needs no such place to tell it from others. */
static bool is_at_place(const sm_groups *groups, uint32_t row, sm_slice typed)
{
    const sm_group *group = &groups->rows.at[row];
    sm_slice name = sm_groups_name(groups, row), digits;
    sm_slice path = sm_profile_text(groups->profile, group->file.row ? group->file : group->module);
    if (typed.size < name.size + 4 || memcmp(typed.at, name.at, name.size) != 0 || !sm_slice_ends(typed, ")"))
        return false;
    sm_slice place = {typed.at + name.size, typed.size - name.size - 1}, file = place;
    uint64_t line;
    if (sm_slice_cut_last(&file, ':', &digits) && sm_parse_u64(digits, &line) && line == group->line)
        place = file;
    return sm_slice_skip(&place, " (") && place.size &&
           sm_slice_equal(path_ending(path, place.size - 1), place);
}

sm_status sm_groups_find(const sm_groups *groups, sm_function_name name, sm_u32_vec *found, sm_error *error)
{
    size_t before = found->count;
    sm_buffer spelling = {0};
    sm_status status = SM_OK;
    for (int is_loose = 0; is_loose <= !name.id && found->count == before; is_loose++) {
        for (uint32_t row = 1; !status && row < groups->rows.count; row++) {
            sm_function_id function = groups->rows.at[row].function;
            bool is_named = name.id ? sm_profile_public_id(groups->profile, function) == name.id
                            : is_loose
                                ? is_at_place(groups, row, name.text)
                                : sm_slice_equal(groups->shown[row], name.text) ||
                                      sm_function_answers_to(groups->profile, function, name.text, &spelling);
            status = is_named ? SM_VEC_PUSH(found, row) : spelling.status;
        }
    }
    sm_buffer_fini(&spelling);
    if (status || found->count > before)
        return status;
    if (name.id)
        return sm_fail(error, SM_ERR_NOT_FOUND, "no function has the id %" PRId64, name.id);
    sm_suggestion suggestion = {.typed = name.text};
    for (uint32_t row = 1; row < groups->rows.count; row++)
        sm_suggestion_offer(&suggestion, sm_groups_name(groups, row));
    sm_error_set(error, "there is no function '%.*s'", SM_SLICE_ARGS(name.text));
    sm_suggestion_explain(&suggestion, error);
    sm_error_append(error, "\n`stackmill top --match TEXT` finds names.");
    return SM_ERR_NOT_FOUND;
}
