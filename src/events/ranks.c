/* Ranking the ids of a dictionary. */
#include "events/ranks.h"

#include "base/number.h"

/* What an id is sorted by. */
typedef struct entry {
    int64_t number; /* a label's, or for a node of the stack tree its parent */
    sm_slice text;
    uint32_t id;
} entry;

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->number != b->number ? SM_ORDER(a->number, b->number) : sm_slice_compare(a->text, b->text);
}

/* False if the id means nothing. */
static bool describe(const sm_profile *profile, sm_type type, const sm_field *field, entry *e)
{
    const sm_label *label;
    switch (type) {
    case SM_TYPE_LABELS:
        label = sm_profile_find_label(profile, (sm_labels_id){e->id}, field->key);
        if (label)
            *e = (entry){label->text.row ? INT64_MAX : label->number, sm_profile_text(profile, label->text),
                         e->id};
        return label != NULL;
    case SM_TYPE_SOURCE:
        e->text = sm_profile_text(profile, profile->sources.at[e->id].path);
        return true;
    case SM_TYPE_STACK:
        e->text = sm_profile_frame_name(profile, (sm_frame_id){e->id});
        return e->id != 0;
    default:
        e->text = profile->strings.at[e->id];
        return e->id != 0;
    }
}

/* For stacks, the ids are those of frames. */
static sm_status rank_texts(const sm_profile *profile, sm_type type, const sm_field *field, size_t id_count,
                            int64_t *ranks)
{
    entry *entries = SM_NEW_ARRAY(entry, id_count);
    if (!entries)
        return SM_ERR_MEMORY;
    size_t count = 0;
    for (uint32_t id = 0; id < id_count; id++) {
        entries[count] = (entry){.id = id};
        count += describe(profile, type, field, &entries[count]);
        ranks[id] = SM_NULL;
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    int64_t rank = 0;
    for (size_t i = 0; i < count; i++) {
        rank += i && compare_entries(&entries[i - 1], &entries[i]) != 0;
        ranks[entries[i].id] = rank;
    }
    free(entries);
    return SM_OK;
}

/* Stacks whose names are equal are one node. */
typedef struct node {
    uint32_t parent, name_rank;
} node;

typedef struct tree {
    SM_DICT(node) nodes;
    uint32_t *sorted, *size, *position;
} tree;

static int compare_nodes(const void *left, const void *right, void *nodes)
{
    node a = ((const node *)nodes)[*(const uint32_t *)left],
         b = ((const node *)nodes)[*(const uint32_t *)right];
    return a.parent != b.parent ? SM_ORDER(a.parent, b.parent) : SM_ORDER(a.name_rank, b.name_rank);
}

/* A node's rank is its place in a depth-first walk, which follows from the sizes of the subtrees. */
static sm_status rank_paths(tree *t, const sm_profile *profile, const int64_t *name_ranks, int64_t *ranks)
{
    uint32_t row;
    SM_TRY(SM_DICT_INTERN(&t->nodes, (&(node){UINT32_MAX, 0}), &row));
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        sm_stack s = profile->stacks.at[stack];
        node key = {(uint32_t)ranks[s.parent.row], (uint32_t)name_ranks[s.frame.row]};
        SM_TRY(SM_DICT_INTERN(&t->nodes, &key, &row));
        ranks[stack] = row;
    }
    for (row = t->nodes.count; row-- > 1;) {
        t->sorted[row] = row;
        t->size[t->nodes.at[row].parent] += ++t->size[row];
    }
    qsort_r(t->sorted + 1, t->nodes.count - 1, sizeof *t->sorted, compare_nodes, t->nodes.at);
    for (uint32_t i = 1, parent = UINT32_MAX, next = 0; i < t->nodes.count; i++) {
        row = t->sorted[i];
        if (t->nodes.at[row].parent != parent)
            next = t->position[parent = t->nodes.at[row].parent] + 1;
        t->position[row] = next;
        next += t->size[row];
    }
    for (uint32_t stack = 0; stack < profile->stacks.count; stack++)
        ranks[stack] = stack ? t->position[ranks[stack]] : SM_NULL;
    return SM_OK;
}

static sm_status rank_stacks(const sm_profile *profile, const sm_field *field, int64_t *ranks)
{
    uint32_t count = profile->stacks.count;
    int64_t *name_ranks = SM_NEW_ARRAY(int64_t, profile->frames.count);
    tree t = {.sorted = SM_NEW_ARRAY(uint32_t, count),
              .size = SM_NEW_ARRAY(uint32_t, count),
              .position = SM_NEW_ARRAY(uint32_t, count)};
    sm_status status = name_ranks && t.sorted && t.size && t.position
                           ? rank_texts(profile, SM_TYPE_STACK, field, profile->frames.count, name_ranks)
                           : SM_ERR_MEMORY;
    if (!status && field->part == SM_WHOLE_CELL)
        status = rank_paths(&t, profile, name_ranks, ranks);
    for (uint32_t row = 0; !status && field->part == SM_LEAF_OF_STACK && row < count; row++)
        ranks[row] = name_ranks[profile->stacks.at[row].frame.row];
    free(name_ranks);
    SM_DICT_FINI(&t.nodes);
    free(t.sorted);
    free(t.size);
    free(t.position);
    return status;
}

sm_status sm_ranks_init(sm_ranks *ranks, const sm_profile *profile, const sm_event_column *column,
                        const sm_field *field)
{
    *ranks = (sm_ranks){column->type, NULL};
    bool orders_by_id =
        column->type == SM_TYPE_ENUM || (column->type == SM_TYPE_LABELS && field->part == SM_WHOLE_CELL);
    if (!sm_type_is_text(column->type) || orders_by_id)
        return SM_OK;
    size_t count = sm_column_id_count(profile, column);
    ranks->of_id = SM_NEW_ARRAY(int64_t, count);
    if (!ranks->of_id)
        return SM_ERR_MEMORY;
    return column->type == SM_TYPE_STACK ? rank_stacks(profile, field, ranks->of_id)
                                         : rank_texts(profile, column->type, field, count, ranks->of_id);
}

void sm_ranks_fini(sm_ranks *ranks)
{
    free(ranks->of_id);
    ranks->of_id = NULL;
}

void sm_ranks_apply(const sm_ranks *ranks, int64_t *values, size_t count)
{
    if (ranks->of_id) {
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == SM_NULL ? SM_NULL : ranks->of_id[values[i]];
    } else if (ranks->type == SM_TYPE_DOUBLE) {
        for (size_t i = 0; i < count; i++)
            values[i] ^= values[i] < 0 && values[i] != SM_NULL ? INT64_MAX : 0;
    } else if (ranks->type == SM_TYPE_ADDRESS) {
        /* The halves change places, around the one value that is SM_NULL. */
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] == SM_NULL ? SM_NULL
                        : values[i] < 0      ? values[i] + INT64_MAX + 1
                                             : values[i] - INT64_MAX;
    }
}
