/* Percentiles by group. Sizes and short durations repeat, and then counting each value is enough (see
 * bench/events). Where they do not, a second pass gathers each group's values to select among them. */
#include "base/number.h"
#include "base/parallel.h"
#include "events/grouping_parts.h"
#include "events/quickselect.h"

/* A value must stand for this many rows on average, or sorting the census would cost more than it saves. */
enum { ROWS_PER_VALUE = 64 };

typedef struct entry {
    int64_t rank;
    uint32_t group, count;
} entry;

static sm_profile_count *tally_of(const sm_grouping *g, const sm_group_part *p, size_t group, size_t summary)
{
    return &p->tallies.at[group * g->summary_count + summary];
}

sm_status sm_percentile_count(const sm_grouping *g, sm_group_part *p, size_t summary, const int64_t *ranks,
                              const uint32_t *groups, size_t count)
{
    SM_TRY(SM_VEC_COVER(&p->censuses, g->summary_count));
    sm_census *census = &p->censuses.at[summary];
    if (census->is_given_up) {
        for (size_t i = 0; i < count; i++)
            tally_of(g, p, groups[i], summary)->count += ranks[i] != SM_NULL;
        return SM_OK;
    }
    if (!census->values && !(census->values = calloc(1, sizeof *census->values)))
        return SM_ERR_MEMORY;
    uint32_t branches[SM_GROUP_BLOCK_ROWS];
    memcpy(branches, groups, count * sizeof *groups);
    SM_TRY(sm_group_descend(census->values, ranks, count, branches));
    SM_TRY(SM_VEC_COVER(&census->counts, census->values->branches.count));
    for (size_t i = 0; i < count; i++)
        census->counts.at[branches[i]]++;
    census->is_given_up = census->counts.count > (p->end - p->start) / ROWS_PER_VALUE;
    return SM_OK;
}

void sm_percentile_close(const sm_grouping *g, sm_group_part *p, size_t summary)
{
    const sm_census *census = &p->censuses.at[summary];
    for (size_t i = 0; i < census->counts.count; i++) {
        sm_group_branch branch = census->values->branches.at[i];
        tally_of(g, p, branch.group, summary)->count += branch.rank == SM_NULL ? 0 : census->counts.at[i];
    }
}

/* From 0, among the group's known values. */
static size_t place_in(const sm_grouping *g, const sm_profile_count *whole)
{
    uint64_t place = ((uint64_t)whole->count * g->summaries[g->summary].millionths + 999999) / 1000000;
    return place ? place - 1 : 0;
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->group != b->group ? SM_ORDER(a->group, b->group) : SM_ORDER(a->rank, b->rank);
}

static sm_status find_in_censuses(const sm_grouping *g, size_t most)
{
    entry *entries = SM_NEW_ARRAY(entry, most);
    if (!entries)
        return SM_ERR_MEMORY;
    size_t count = 0;
    for (const sm_group_part *p = g->parts; p < g->all; p++) {
        const sm_census *census = &p->censuses.at[g->summary];
        for (size_t i = 0; i < census->counts.count; i++) {
            sm_group_branch branch = census->values->branches.at[i];
            if (branch.rank != SM_NULL)
                entries[count++] = (entry){branch.rank, p->joined.at[branch.group], census->counts.at[i]};
        }
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0, below = 0; i < count; below += entries[i++].count) {
        sm_profile_count *whole = tally_of(g, g->all, entries[i].group, g->summary);
        below = i && entries[i - 1].group == entries[i].group ? below : 0;
        if (below <= place_in(g, whole))
            whole->value = entries[i].rank;
    }
    free(entries);
    return SM_OK;
}

/* Each whole tally's `value` is where its group starts, and each part's `count` where it goes on. */
static sm_status gather_values(void *context, size_t index)
{
    const sm_grouping *g = context;
    sm_group_part *p = &g->parts[index];
    const uint32_t column = g->summaries[g->summary].column;
    for (size_t group = 0; group < p->joined.count; group++)
        tally_of(g, p, group, g->summary)->count +=
            (uint32_t)tally_of(g, g->all, p->joined.at[group], g->summary)->value;
    int64_t cells[SM_GROUP_BLOCK_ROWS];
    uint32_t groups[SM_GROUP_BLOCK_ROWS];
    for (size_t first = p->start; first < p->end; first += SM_GROUP_BLOCK_ROWS) {
        size_t count = p->end - first < SM_GROUP_BLOCK_ROWS ? p->end - first : SM_GROUP_BLOCK_ROWS;
        SM_TRY(sm_group_find(g, p, g->view, first, count, groups));
        sm_rowset_load(g->view, column, first, count, cells);
        sm_ranks_apply(&(sm_ranks){.type = g->view->table->columns.at[column].type}, cells, count);
        sm_profile_count *tallies = tally_of(g, p, 0, g->summary);
        for (size_t i = 0, stride = g->summary_count; i < count; i++) {
            if (cells[i] != SM_NULL)
                g->values[tallies[groups[i] * stride].count++] = cells[i];
        }
    }
    return SM_OK;
}

static sm_status select_values(void *context, size_t index)
{
    const sm_grouping *g = context;
    for (size_t group = index; group < g->all->first_rows.count; group += g->part_count) {
        sm_profile_count *whole = tally_of(g, g->all, group, g->summary);
        if (whole->count)
            whole->value = sm_quickselect(g->values + (size_t)whole->value, whole->count, place_in(g, whole));
    }
    return SM_OK;
}

static sm_status find_among_values(sm_grouping *g)
{
    if (!g->values && !(g->values = malloc(g->view->count * sizeof *g->values)))
        return SM_ERR_MEMORY;
    for (size_t group = 0, start = 0; group < g->all->first_rows.count; group++) {
        sm_profile_count *whole = tally_of(g, g->all, group, g->summary);
        whole->value = start;
        start += whole->count;
    }
    SM_TRY(sm_parallel_for(g->view->threads, g->part_count, gather_values, g));
    return sm_parallel_for(g->view->threads, g->part_count, select_values, g);
}

sm_status sm_percentile_find(sm_grouping *g)
{
    size_t count = 0;
    for (const sm_group_part *p = g->parts; p < g->all; p++) {
        if (p->censuses.at[g->summary].is_given_up)
            return find_among_values(g);
        count += p->censuses.at[g->summary].counts.count;
    }
    return find_in_censuses(g, count);
}

void sm_percentile_fini(sm_group_part *p)
{
    for (size_t i = 0; i < p->censuses.count; i++) {
        sm_census *census = &p->censuses.at[i];
        if (census->values)
            SM_DICT_FINI(&census->values->branches);
        free(census->values);
        SM_VEC_FINI(&census->counts);
    }
    SM_VEC_FINI(&p->censuses);
}
