/* Grouping. The rows are cut into parts that group and sum on their own; then the parts' groups are joined.
 * The number of parts does not depend on the threads, so neither does a sum of doubles. */
#include "events/grouping.h"

#include "base/parallel.h"
#include "events/grouping_parts.h"

enum { BLOCK_ROWS = SM_GROUP_BLOCK_ROWS, MAX_PARTS = 8, MIN_PART_ROWS = 64 * 1024 };

sm_status sm_group_descend(sm_group_level *l, const int64_t *ranks, size_t count, uint32_t *groups)
{
    for (size_t i = 0; i < count; i++) {
        sm_group_branch key = {ranks[i], groups[i]};
        uint32_t *slot = &l->recent[((uint64_t)key.rank + (key.group << 40)) * 0x9e3779b97f4a7c15U >> 52];
        if (SM_UNLIKELY(!*slot || l->branches.at[*slot - 1].rank != key.rank ||
                        l->branches.at[*slot - 1].group != key.group)) {
            SM_TRY(SM_DICT_INTERN(&l->branches, &key, slot));
            ++*slot;
        }
        groups[i] = *slot - 1;
    }
    return SM_OK;
}

/* Text needs neither its rank nor a hash once its id has been seen. */
static sm_status descend_by_id(const sm_grouping *g, sm_group_part *p, int64_t *cells, size_t count,
                               uint32_t *groups)
{
    const sm_event_column *column = &g->view->table->columns.at[g->keys->column];
    if (!p->group_of_id &&
        !(p->group_of_id = SM_NEW_ARRAY(uint32_t, sm_column_id_count(g->view->profile, column) + 1)))
        return SM_ERR_MEMORY;
    uint32_t *group_of_id = p->group_of_id;
    for (size_t i = 0; i < count; i++) {
        uint32_t *known = &group_of_id[cells[i] == SM_NULL ? 0 : cells[i] + 1];
        if (SM_UNLIKELY(!*known)) {
            sm_ranks_apply(g->ranks, &cells[i], 1);
            SM_TRY(sm_group_descend(p->levels, &cells[i], 1, known));
            ++*known;
        }
        groups[i] = *known - 1;
    }
    return SM_OK;
}

sm_status sm_group_find(const sm_grouping *g, sm_group_part *p, const sm_rowset *view, size_t first,
                        size_t count, uint32_t *groups)
{
    int64_t ranks[BLOCK_ROWS];
    memset(groups, 0, count * sizeof *groups);
    for (size_t k = 0; k < g->key_count; k++) {
        sm_rowset_load(view, g->keys[k].column, first, count, ranks);
        if (k == 0 && g->ranks->of_id) {
            SM_TRY(descend_by_id(g, p, ranks, count, groups));
            continue;
        }
        sm_ranks_apply(&g->ranks[k], ranks, count);
        SM_TRY(sm_group_descend(&p->levels[k], ranks, count, groups));
    }
    const size_t known = g->key_count ? p->levels[g->key_count - 1].branches.count : 1;
    for (size_t i = 0; i < count && p->first_rows.count < known; i++) {
        if (groups[i] == p->first_rows.count)
            SM_TRY(SM_VEC_PUSH(&p->first_rows, sm_rowset_row(view, (uint32_t)(first + i))));
    }
    return SM_VEC_COVER(&p->tallies, known * g->summary_count + 1);
}

static sm_type type_of(const sm_grouping *g, const sm_summary *summary)
{
    return g->view->table->columns.at[summary->column].type;
}

static inline void add_to(sm_profile_count *t, sm_summary_kind kind, sm_profile_count more)
{
    if (kind == SM_SUM)
        t->value += more.value;
    else if (more.count &&
             (!t->count || (kind == SM_MINIMUM ? more.value < t->value : more.value > t->value)))
        t->value = more.value;
    t->count += more.count;
}

static sm_status tally_block(const sm_grouping *g, sm_group_part *p, size_t s, size_t first, size_t count,
                             const uint32_t *groups)
{
    const sm_summary *summary = &g->summaries[s];
    sm_profile_count *tallies = p->tallies.at + s;
    const size_t stride = g->summary_count;
    if (summary->kind == SM_COUNT_ROWS) {
        for (size_t i = 0; i < count; i++)
            tallies[groups[i] * stride].count++;
        return SM_OK;
    }
    union {
        int64_t cells[BLOCK_ROWS];
        double reals[BLOCK_ROWS];
    } block;
    sm_rowset_load(g->view, summary->column, first, count, block.cells);
    const sm_summary_kind kind = summary->kind;
    if (type_of(g, summary) == SM_TYPE_DOUBLE) {
        for (size_t i = 0; i < count; i++)
            tallies[groups[i] * stride].real += block.reals[i]; /* SM_NULL is -0.0 */
        sm_ranks_apply(&(sm_ranks){.type = SM_TYPE_DOUBLE}, block.cells, count);
    }
    /* A loop for each kind keeps the choice out of it. */
    for (size_t i = 0; kind == SM_SUM && i < count; i++) {
        if (block.cells[i] != SM_NULL)
            add_to(&tallies[groups[i] * stride], SM_SUM, (sm_profile_count){block.cells[i], .count = 1});
    }
    for (size_t i = 0; (kind == SM_MINIMUM || kind == SM_MAXIMUM) && i < count; i++) {
        if (block.cells[i] != SM_NULL)
            add_to(&tallies[groups[i] * stride], kind, (sm_profile_count){block.cells[i], .count = 1});
    }
    return kind == SM_PERCENTILE ? sm_percentile_count(g, p, s, block.cells, groups, count) : SM_OK;
}

static sm_status tally_part(void *context, size_t index)
{
    const sm_grouping *g = context;
    sm_group_part *p = &g->parts[index];
    uint32_t groups[BLOCK_ROWS];
    for (size_t first = p->start; first < p->end; first += BLOCK_ROWS) {
        size_t count = p->end - first < BLOCK_ROWS ? p->end - first : BLOCK_ROWS;
        SM_TRY(sm_group_find(g, p, g->view, first, count, groups));
        for (size_t s = 0; s < g->summary_count; s++)
            SM_TRY(tally_block(g, p, s, first, count, groups));
    }
    for (size_t s = 0; s < p->censuses.count; s++)
        sm_percentile_close(g, p, s);
    return SM_OK;
}

static sm_status join_part(sm_grouping *g, sm_group_part *p)
{
    size_t count = p->first_rows.count;
    sm_rowset firsts = {g->view->profile, g->view->table, .rows = p->first_rows.at};
    SM_TRY(SM_VEC_COVER(&p->joined, count));
    for (size_t first = 0; first < count; first += BLOCK_ROWS)
        SM_TRY(sm_group_find(g, g->all, &firsts, first,
                             count - first < BLOCK_ROWS ? count - first : BLOCK_ROWS, p->joined.at + first));
    for (size_t i = 0; i < count * g->summary_count; i++) {
        size_t s = i % g->summary_count;
        sm_profile_count *own = &p->tallies.at[i],
                         *whole =
                             &g->all->tallies.at[p->joined.at[i / g->summary_count] * g->summary_count + s];
        uint32_t before = whole->count;
        add_to(whole, g->summaries[s].kind, *own);
        whole->real += own->real;
        own->count = before;
    }
    return SM_OK;
}

static sm_status cell_of(const sm_grouping *g, const sm_summary *summary, const sm_profile_count *t,
                         int64_t *cell)
{
    *cell = summary->kind == SM_COUNT_ROWS ? t->count : t->count ? (int64_t)t->value : SM_NULL;
    if (!t->count || summary->kind == SM_COUNT_ROWS)
        return SM_OK;
    if (summary->kind != SM_SUM)
        sm_ranks_apply(&(sm_ranks){.type = type_of(g, summary)}, cell, 1);
    else if (type_of(g, summary) == SM_TYPE_DOUBLE)
        memcpy(cell, &t->real, sizeof *cell);
    else if (t->value > INT64_MAX || t->value <= SM_NULL)
        return SM_ERR_LIMIT;
    return SM_OK;
}

static sm_status make_table(const sm_grouping *g, sm_events *groups)
{
    const sm_events *table = g->view->table;
    size_t count = g->key_count ? g->all->first_rows.count : 1;
    for (size_t i = 0; i < g->key_count + g->summary_count; i++) {
        const sm_summary *summary = i < g->key_count ? NULL : &g->summaries[i - g->key_count];
        bool is_count = summary && summary->kind == SM_COUNT_ROWS;
        SM_TRY(sm_events_add_column(
            groups, is_count ? (sm_event_column){0}
                             : table->columns.at[summary ? summary->column : g->keys[i].column]));
        for (size_t group = 0; group < count; group++) {
            int64_t cell;
            if (summary)
                SM_TRY(cell_of(g, summary, &g->all->tallies.at[group * g->summary_count + i - g->key_count],
                               &cell));
            else
                cell = sm_events_get(table, g->keys[i].column, g->all->first_rows.at[group]);
            SM_TRY(sm_cells_set(&groups->columns.at[i].cells, group, group, cell));
        }
    }
    groups->count = (uint32_t)count;
    return SM_OK;
}

static sm_status group_rows(sm_grouping *g, sm_events *groups)
{
    const sm_rowset *view = g->view;
    for (size_t k = 0; k < g->key_count; k++)
        SM_TRY(sm_ranks_init(&g->ranks[k], view->profile, &view->table->columns.at[g->keys[k].column],
                             &g->keys[k]));
    for (size_t i = 0; i < g->part_count; i++) {
        g->parts[i].start = view->count * i / g->part_count;
        g->parts[i].end = view->count * (i + 1) / g->part_count;
    }
    SM_TRY(SM_VEC_COVER(&g->all->tallies, g->summary_count + 1));
    SM_TRY(sm_parallel_for(view->threads, g->part_count, tally_part, g));
    for (size_t i = 0; i < g->part_count; i++)
        SM_TRY(join_part(g, &g->parts[i]));
    for (g->summary = 0; g->summary < g->summary_count && view->count; g->summary++) {
        if (g->summaries[g->summary].kind == SM_PERCENTILE)
            SM_TRY(sm_percentile_find(g));
    }
    return make_table(g, groups);
}

sm_status sm_rowset_group(const sm_rowset *view, const sm_field *keys, size_t key_count,
                          const sm_summary *summaries, size_t summary_count, sm_events *groups)
{
    size_t parts = view->count / MIN_PART_ROWS < MAX_PARTS ? view->count / MIN_PART_ROWS + 1 : MAX_PARTS;
    sm_grouping g = {view,
                     keys,
                     summaries,
                     key_count,
                     summary_count,
                     parts,
                     .parts = SM_NEW_ARRAY(sm_group_part, parts + 1)};
    *groups = (sm_events){.name = view->table->name};
    if (!g.parts)
        return SM_ERR_MEMORY;
    g.all = &g.parts[parts];
    sm_status status = group_rows(&g, groups);
    for (sm_group_part *p = g.parts; p <= g.all; p++) {
        for (size_t k = 0; k < key_count; k++)
            SM_DICT_FINI(&p->levels[k].branches);
        free(p->group_of_id);
        SM_VEC_FINI(&p->first_rows);
        SM_VEC_FINI(&p->tallies);
        SM_VEC_FINI(&p->joined);
        sm_percentile_fini(p);
    }
    for (size_t k = 0; k < key_count; k++)
        sm_ranks_fini(&g.ranks[k]);
    free(g.parts);
    free(g.values);
    return status;
}
