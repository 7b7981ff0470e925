/* Qualified names. Sorted by name and then by path from its end, a group differs least from its neighbours.
 */
#include "analysis/qualify.h"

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

/* Spells entries `first` to `end`, which have one name and path, given their neighbours in `all`. */
static sm_status spell_run(sm_qualified_names *names, const sm_graph *graph, const entry *all, size_t count,
                           size_t first, size_t end, sm_buffer *text)
{
    bool by_line = graph->groups.by == SM_BY_LINE, has_namesake = end - first > 1;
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
        if (!with_line && (by_line || !e->path.size))
            continue;
        text->count = 0;
        sm_buffer_add(text, sm_groups_name(&graph->groups, e->group));
        sm_buffer_text(text, " (");
        sm_buffer_add(text, path_ending(e->path, common));
        if (with_line)
            sm_buffer_printf(text, ":%u", e->line);
        if (twin && e->module.size)
            sm_buffer_printf(text, " in %.*s", SM_SLICE_ARGS(sm_slice_basename(e->module)));
        sm_buffer_char(text, ')');
        const char *copy = text->status ? NULL : sm_arena_copy(&names->bytes, sm_buffer_slice(text));
        if (!copy)
            return SM_ERR_MEMORY;
        names->of_group[e->group] = (sm_slice){copy, text->count};
    }
    return SM_OK;
}

sm_status sm_qualified_names_build(sm_qualified_names *names, const sm_graph *graph,
                                   const sm_profile *profile)
{
    const sm_groups *groups = &graph->groups;
    names->of_group = SM_NEW_ARRAY(sm_slice, groups->rows.count);
    entry *entries = SM_NEW_ARRAY(entry, groups->rows.count);
    sm_status status = names->of_group && entries ? SM_OK : SM_ERR_MEMORY;
    size_t count = 0;
    for (uint32_t row = 0; !status && row < groups->rows.count; row++) {
        const sm_group *group = &groups->rows.at[row];
        names->of_group[row] = sm_groups_name(groups, row);
        if (row && group->function.row && !sm_cost_is_zero(graph->costs[row]))
            entries[count++] =
                (entry){row, group->name, group->line,
                        sm_profile_text(profile, group->file.row ? group->file : group->module),
                        sm_profile_text(profile, group->module)};
    }
    if (count)
        qsort(entries, count, sizeof *entries, compare_entries);
    sm_buffer text = {0};
    for (size_t first = 0, end = 0; !status && first < count; first = end) {
        while (end < count && same_place(&entries[first], &entries[end]))
            end++;
        status = spell_run(names, graph, entries, count, first, end, &text);
    }
    sm_buffer_fini(&text);
    free(entries);
    return status;
}

void sm_qualified_names_fini(sm_qualified_names *names)
{
    free(names->of_group);
    sm_arena_fini(&names->bytes);
    names->of_group = NULL;
}
