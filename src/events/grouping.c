/* Grouping. The rows are cut into parts that group and sum on their own; then the parts' groups are joined.
 * The number of parts does not depend on the threads, so neither does a sum of doubles. */
#include "events/grouping.h"

#include "base/number.h"
#include "base/parallel.h"
#include "events/quickselect.h"

enum { MAX_PARTS = 8, MIN_PART_ROWS = 64 * 1024, RECENT_SLOTS = 4096 };

/* A group by the keys so far, and the next key's rank. */
typedef struct group_branch {
    int64_t rank;
    uint64_t group;
} group_branch;

typedef struct level {
    SM_DICT(group_branch) branches;
    /* The dictionary's hash is too slow for each row of the grouping benchmark. A slot of 0 is free. */
    uint32_t recent[RECENT_SLOTS];
} level;

typedef struct aggregate {
    __int128_t value;
    double real;
    uint32_t count; /* of known values; for a percentile, later where the next goes */
} aggregate;

/* How often each group has each value of a percentile's column, for as long as they are few. */
typedef struct value_census {
    level *values;
    sm_u32_vec counts; /* by branch */
    bool is_given_up;
} value_census;

typedef struct part {
    size_t start, end;
    level levels[SM_MAX_SORT_KEYS];
    uint32_t *group_of_id; /* if the first key is text: by its cell plus one, the group plus one */
    sm_u32_vec first_rows;
    SM_VEC(aggregate) aggregates;  /* by group, then by summary */
    SM_VEC(value_census) censuses; /* by summary */
    sm_u32_vec joined;             /* by group: its number among those of all parts */
} part;

typedef struct grouping {
    const sm_rowset *rowset;
    const sm_field *keys;
    const sm_summary *summaries;
    size_t key_count, summary_count, part_count;
    sm_ranks ranks[SM_MAX_SORT_KEYS];
    part *parts, *all;

    size_t summary;  /* the percentile being worked out */
    int64_t *values; /* its column, group after group */
} grouping;

/* Replaces each group with the number of its branch for that rank. */
static sm_status descend(level *l, const int64_t *ranks, size_t count, uint32_t *groups)
{
    for (size_t i = 0; i < count; i++) {
        group_branch key = {ranks[i], groups[i]};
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
static sm_status descend_by_id(const grouping *g, part *p, int64_t *cells, size_t count, uint32_t *groups)
{
    const sm_event_column *column = &g->rowset->table->columns.at[g->keys->column];
    if (!p->group_of_id &&
        !(p->group_of_id = SM_NEW_ARRAY(uint32_t, sm_column_id_count(g->rowset->profile, column) + 1)))
        return SM_ERR_MEMORY;
    uint32_t *group_of_id = p->group_of_id;
    for (size_t i = 0; i < count; i++) {
        uint32_t *known = &group_of_id[cells[i] == SM_NULL ? 0 : cells[i] + 1];
        if (SM_UNLIKELY(!*known)) {
            sm_ranks_apply(g->ranks, &cells[i], 1);
            SM_TRY(descend(p->levels, &cells[i], 1, known));
            ++*known;
        }
        groups[i] = *known - 1;
    }
    return SM_OK;
}

/* Numbers the groups of a block of the rowset's rows. */
static sm_status find_groups(const grouping *g, part *p, const sm_rowset *rowset, size_t first, size_t count,
                             uint32_t *groups)
{
    int64_t ranks[SM_BLOCK_ROWS];
    memset(groups, 0, count * sizeof *groups);
    for (size_t k = 0; k < g->key_count; k++) {
        sm_rowset_load(rowset, g->keys[k].column, first, count, ranks);
        if (k == 0 && g->ranks->of_id) {
            SM_TRY(descend_by_id(g, p, ranks, count, groups));
            continue;
        }
        sm_ranks_apply(&g->ranks[k], ranks, count);
        SM_TRY(descend(&p->levels[k], ranks, count, groups));
    }
    const size_t known = g->key_count ? p->levels[g->key_count - 1].branches.count : 1;
    for (size_t i = 0; i < count && p->first_rows.count < known; i++) {
        if (groups[i] == p->first_rows.count)
            SM_TRY(SM_VEC_PUSH(&p->first_rows, sm_rowset_row(rowset, (uint32_t)(first + i))));
    }
    return SM_VEC_COVER(&p->aggregates, known * g->summary_count + 1);
}

/* Percentiles by group. Sizes and short durations repeat, and then counting each value is enough (see
 * bench/events). Where they do not, a second pass gathers each group's values to select among them. */

/* A value must stand for this many rows on average, or sorting the census would cost more than it saves. */
enum { ROWS_PER_VALUE = 64 };

typedef struct entry {
    int64_t rank;
    uint32_t group, count;
} entry;

static aggregate *aggregate_of(const grouping *g, const part *p, size_t group, size_t summary)
{
    return &p->aggregates.at[group * g->summary_count + summary];
}

/* Takes in a block of ranks. The part's aggregates have their counts after close_census(). */
static sm_status add_to_census(const grouping *g, part *p, size_t summary, const int64_t *ranks,
                               const uint32_t *groups, size_t count)
{
    SM_TRY(SM_VEC_COVER(&p->censuses, g->summary_count));
    value_census *census = &p->censuses.at[summary];
    if (census->is_given_up) {
        for (size_t i = 0; i < count; i++)
            aggregate_of(g, p, groups[i], summary)->count += ranks[i] != SM_NULL;
        return SM_OK;
    }
    if (!census->values && !(census->values = calloc(1, sizeof *census->values)))
        return SM_ERR_MEMORY;
    uint32_t branches[SM_BLOCK_ROWS];
    memcpy(branches, groups, count * sizeof *groups);
    SM_TRY(descend(census->values, ranks, count, branches));
    SM_TRY(SM_VEC_COVER(&census->counts, census->values->branches.count));
    for (size_t i = 0; i < count; i++)
        census->counts.at[branches[i]]++;
    census->is_given_up = census->counts.count > (p->end - p->start) / ROWS_PER_VALUE;
    return SM_OK;
}

static void close_census(const grouping *g, part *p, size_t summary)
{
    const value_census *census = &p->censuses.at[summary];
    for (size_t i = 0; i < census->counts.count; i++) {
        group_branch branch = census->values->branches.at[i];
        aggregate_of(g, p, branch.group, summary)->count += branch.rank == SM_NULL ? 0 : census->counts.at[i];
    }
}

/* From 0, among the group's known values. */
static size_t place_in(const grouping *g, const aggregate *whole)
{
    return sm_percentile_place(whole->count, g->summaries[g->summary].millionths);
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->group != b->group ? SM_ORDER(a->group, b->group) : SM_ORDER(a->rank, b->rank);
}

static sm_status find_in_censuses(const grouping *g, size_t most)
{
    entry *entries = SM_NEW_ARRAY(entry, most);
    if (!entries)
        return SM_ERR_MEMORY;
    size_t count = 0;
    for (const part *p = g->parts; p < g->all; p++) {
        const value_census *census = &p->censuses.at[g->summary];
        for (size_t i = 0; i < census->counts.count; i++) {
            group_branch branch = census->values->branches.at[i];
            if (branch.rank != SM_NULL)
                entries[count++] = (entry){branch.rank, p->joined.at[branch.group], census->counts.at[i]};
        }
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0, below = 0; i < count; below += entries[i++].count) {
        aggregate *whole = aggregate_of(g, g->all, entries[i].group, g->summary);
        below = i && entries[i - 1].group == entries[i].group ? below : 0;
        if (below <= place_in(g, whole))
            whole->value = entries[i].rank;
    }
    free(entries);
    return SM_OK;
}

/* Each whole aggregate's `value` is where its group starts, and each part's `count` where it goes on. */
static sm_status gather_values(void *context, size_t index)
{
    const grouping *g = context;
    part *p = &g->parts[index];
    const uint32_t column = g->summaries[g->summary].column;
    for (size_t group = 0; group < p->joined.count; group++)
        aggregate_of(g, p, group, g->summary)->count +=
            (uint32_t)aggregate_of(g, g->all, p->joined.at[group], g->summary)->value;
    int64_t cells[SM_BLOCK_ROWS];
    uint32_t groups[SM_BLOCK_ROWS];
    for (size_t first = p->start; first < p->end; first += SM_BLOCK_ROWS) {
        size_t count = sm_block_size(first, p->end);
        SM_TRY(find_groups(g, p, g->rowset, first, count, groups));
        sm_rowset_load(g->rowset, column, first, count, cells);
        sm_ranks_apply(&(sm_ranks){.type = g->rowset->table->columns.at[column].type}, cells, count);
        aggregate *aggregates = aggregate_of(g, p, 0, g->summary);
        for (size_t i = 0, stride = g->summary_count; i < count; i++) {
            if (cells[i] != SM_NULL)
                g->values[aggregates[groups[i] * stride].count++] = cells[i];
        }
    }
    return SM_OK;
}

static sm_status select_values(void *context, size_t index)
{
    const grouping *g = context;
    for (size_t group = index; group < g->all->first_rows.count; group += g->part_count) {
        aggregate *whole = aggregate_of(g, g->all, group, g->summary);
        if (whole->count)
            whole->value = sm_quickselect(g->values + (size_t)whole->value, whole->count, place_in(g, whole));
    }
    return SM_OK;
}

static sm_status find_among_values(grouping *g)
{
    if (!g->values && !(g->values = malloc(g->rowset->count * sizeof *g->values)))
        return SM_ERR_MEMORY;
    for (size_t group = 0, start = 0; group < g->all->first_rows.count; group++) {
        aggregate *whole = aggregate_of(g, g->all, group, g->summary);
        whole->value = start;
        start += whole->count;
    }
    SM_TRY(sm_parallel_for(g->rowset->threads, g->part_count, gather_values, g));
    return sm_parallel_for(g->rowset->threads, g->part_count, select_values, g);
}

/* Once the parts are joined, leaves the rank of the current summary in each whole aggregate's `value`. */
static sm_status find_percentile(grouping *g)
{
    size_t count = 0;
    for (const part *p = g->parts; p < g->all; p++) {
        if (p->censuses.at[g->summary].is_given_up)
            return find_among_values(g);
        count += p->censuses.at[g->summary].counts.count;
    }
    return find_in_censuses(g, count);
}

static void free_censuses(part *p)
{
    for (size_t i = 0; i < p->censuses.count; i++) {
        value_census *census = &p->censuses.at[i];
        if (census->values)
            SM_DICT_FINI(&census->values->branches);
        free(census->values);
        SM_VEC_FINI(&census->counts);
    }
    SM_VEC_FINI(&p->censuses);
}

static sm_type type_of(const grouping *g, const sm_summary *summary)
{
    return g->rowset->table->columns.at[summary->column].type;
}

static inline void add_to(aggregate *a, sm_summary_kind kind, aggregate more)
{
    if (kind == SM_SUM)
        a->value += more.value;
    else if (more.count &&
             (!a->count || (kind == SM_MINIMUM ? more.value < a->value : more.value > a->value)))
        a->value = more.value;
    a->count += more.count;
}

static sm_status aggregate_block(const grouping *g, part *p, size_t s, size_t first, size_t count,
                                 const uint32_t *groups)
{
    const sm_summary *summary = &g->summaries[s];
    aggregate *aggregates = p->aggregates.at + s;
    const size_t stride = g->summary_count;
    if (summary->kind == SM_COUNT_ROWS) {
        for (size_t i = 0; i < count; i++)
            aggregates[groups[i] * stride].count++;
        return SM_OK;
    }
    union {
        int64_t cells[SM_BLOCK_ROWS];
        double reals[SM_BLOCK_ROWS];
    } block;
    sm_rowset_load(g->rowset, summary->column, first, count, block.cells);
    const sm_summary_kind kind = summary->kind;
    if (type_of(g, summary) == SM_TYPE_DOUBLE) {
        for (size_t i = 0; i < count; i++)
            aggregates[groups[i] * stride].real += block.reals[i]; /* SM_NULL is -0.0 */
        sm_ranks_apply(&(sm_ranks){.type = SM_TYPE_DOUBLE}, block.cells, count);
    }
    /* A loop for each kind keeps the choice out of it. */
    for (size_t i = 0; kind == SM_SUM && i < count; i++) {
        if (block.cells[i] != SM_NULL)
            add_to(&aggregates[groups[i] * stride], SM_SUM, (aggregate){block.cells[i], .count = 1});
    }
    for (size_t i = 0; (kind == SM_MINIMUM || kind == SM_MAXIMUM) && i < count; i++) {
        if (block.cells[i] != SM_NULL)
            add_to(&aggregates[groups[i] * stride], kind, (aggregate){block.cells[i], .count = 1});
    }
    return kind == SM_PERCENTILE ? add_to_census(g, p, s, block.cells, groups, count) : SM_OK;
}

static sm_status aggregate_part(void *context, size_t index)
{
    const grouping *g = context;
    part *p = &g->parts[index];
    uint32_t groups[SM_BLOCK_ROWS];
    for (size_t first = p->start; first < p->end; first += SM_BLOCK_ROWS) {
        size_t count = sm_block_size(first, p->end);
        SM_TRY(find_groups(g, p, g->rowset, first, count, groups));
        for (size_t s = 0; s < g->summary_count; s++)
            SM_TRY(aggregate_block(g, p, s, first, count, groups));
    }
    for (size_t s = 0; s < p->censuses.count; s++)
        close_census(g, p, s);
    return SM_OK;
}

static sm_status join_part(grouping *g, part *p)
{
    size_t count = p->first_rows.count;
    sm_rowset firsts = {g->rowset->profile, g->rowset->table, .rows = p->first_rows.at};
    SM_TRY(SM_VEC_COVER(&p->joined, count));
    for (size_t first = 0; first < count; first += SM_BLOCK_ROWS)
        SM_TRY(find_groups(g, g->all, &firsts, first, sm_block_size(first, count), p->joined.at + first));
    for (size_t i = 0; i < count * g->summary_count; i++) {
        size_t s = i % g->summary_count;
        aggregate *own = &p->aggregates.at[i],
                  *whole = &g->all->aggregates.at[p->joined.at[i / g->summary_count] * g->summary_count + s];
        uint32_t before = whole->count;
        add_to(whole, g->summaries[s].kind, *own);
        whole->real += own->real;
        own->count = before;
    }
    return SM_OK;
}

static sm_status cell_of(const grouping *g, const sm_summary *summary, const aggregate *a, int64_t *cell)
{
    *cell = summary->kind == SM_COUNT_ROWS ? a->count : a->count ? (int64_t)a->value : SM_NULL;
    if (!a->count || summary->kind == SM_COUNT_ROWS)
        return SM_OK;
    if (summary->kind != SM_SUM)
        sm_ranks_apply(&(sm_ranks){.type = type_of(g, summary)}, cell, 1);
    else if (type_of(g, summary) == SM_TYPE_DOUBLE)
        memcpy(cell, &a->real, sizeof *cell);
    else if (a->value > INT64_MAX || a->value <= SM_NULL)
        return SM_ERR_LIMIT;
    return SM_OK;
}

static sm_status make_table(const grouping *g, sm_events *groups)
{
    const sm_events *table = g->rowset->table;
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
                SM_TRY(cell_of(g, summary,
                               &g->all->aggregates.at[group * g->summary_count + i - g->key_count], &cell));
            else
                cell = sm_events_get(table, g->keys[i].column, g->all->first_rows.at[group]);
            SM_TRY(sm_cells_set(&groups->columns.at[i].cells, group, group, cell));
        }
    }
    groups->count = (uint32_t)count;
    return SM_OK;
}

static sm_status group_rows(grouping *g, sm_events *groups)
{
    const sm_rowset *rowset = g->rowset;
    for (size_t k = 0; k < g->key_count; k++)
        SM_TRY(sm_ranks_init(&g->ranks[k], rowset->profile, &rowset->table->columns.at[g->keys[k].column],
                             &g->keys[k]));
    for (size_t i = 0; i < g->part_count; i++) {
        g->parts[i].start = rowset->count * i / g->part_count;
        g->parts[i].end = rowset->count * (i + 1) / g->part_count;
    }
    SM_TRY(SM_VEC_COVER(&g->all->aggregates, g->summary_count + 1));
    SM_TRY(sm_parallel_for(rowset->threads, g->part_count, aggregate_part, g));
    for (size_t i = 0; i < g->part_count; i++)
        SM_TRY(join_part(g, &g->parts[i]));
    for (g->summary = 0; g->summary < g->summary_count && rowset->count; g->summary++) {
        if (g->summaries[g->summary].kind == SM_PERCENTILE)
            SM_TRY(find_percentile(g));
    }
    return make_table(g, groups);
}

sm_status sm_rowset_group(const sm_rowset *rowset, const sm_field *keys, size_t key_count,
                          const sm_summary *summaries, size_t summary_count, sm_events *groups)
{
    size_t parts = rowset->count / MIN_PART_ROWS < MAX_PARTS ? rowset->count / MIN_PART_ROWS + 1 : MAX_PARTS;
    grouping g = {
        rowset, keys, summaries, key_count, summary_count, parts, .parts = SM_NEW_ARRAY(part, parts + 1)};
    *groups = (sm_events){.name = rowset->table->name};
    if (!g.parts)
        return SM_ERR_MEMORY;
    g.all = &g.parts[parts];
    sm_status status = group_rows(&g, groups);
    for (part *p = g.parts; p <= g.all; p++) {
        for (size_t k = 0; k < key_count; k++)
            SM_DICT_FINI(&p->levels[k].branches);
        free(p->group_of_id);
        SM_VEC_FINI(&p->first_rows);
        SM_VEC_FINI(&p->aggregates);
        SM_VEC_FINI(&p->joined);
        free_censuses(p);
    }
    for (size_t k = 0; k < key_count; k++)
        sm_ranks_fini(&g.ranks[k]);
    free(g.parts);
    free(g.values);
    return status;
}
