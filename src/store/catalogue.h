/* A catalogue lists stored profiles one by one, with their ids, times, labels and totals, and without their
 * stacks. A backend adds entries in any order; sm_store_catalogue() returns them sorted and counted. */
#ifndef SM_STORE_CATALOGUE_H
#define SM_STORE_CATALOGUE_H

#include "model/import.h"
#include "store/extras.h"
#include "store/filter.h"
#include "store/kind.h"

/* A label set of a stored profile, or a part of one. */
typedef struct sm_entry {
    int64_t time_ns;
    sm_run_id id;
    uint64_t upload; /* in ClickHouse, which copy of the profile counts */
    uint32_t piece;  /* orders the entries of a profile */
    uint32_t row;    /* its totals begin at this times the number of metrics */
    sm_labels_id labels;
    sm_row_range namesakes; /* in ClickHouse: its own, among the kind's */
    bool passes;            /* at least one entry of each profile does */
} sm_entry;

typedef struct sm_kind_entries {
    sm_kind kind;             /* the entries' labels are in its description */
    SM_VEC(sm_entry) entries; /* in the end, by time, id and piece */
    sm_i64_vec totals;
} sm_kind_entries;

typedef SM_DICT(sm_run_id) sm_run_ids;

/* Fill in the question, and zero the rest. */
typedef struct sm_catalogue {
    const sm_store_filter *filter;
    sm_label_keys keys;
    const sm_run_ids *ids; /* if not NULL, only these profiles, and without their totals */
    unsigned threads;
    sm_extras_index *extras; /* if not NULL, it gains those of the profiles, and perhaps of others */

    SM_VEC(sm_kind_entries) kinds;
} sm_catalogue;

/* Adds the kind if it is new, and then the backend must give it a description. */
sm_status sm_catalogue_find_kind(sm_catalogue *catalogue, uint64_t id, sm_kind_entries **kind);

static inline bool sm_catalogue_wants(const sm_catalogue *catalogue, sm_run_id id)
{
    return !catalogue->ids || SM_DICT_FIND(catalogue->ids, &id) != SM_DICT_MISSING;
}

/* Sets the entry's `row`. `totals` has an unaligned int64_t for each metric, or is empty. */
sm_status sm_kind_entries_add(sm_kind_entries *kind, sm_entry entry, sm_slice totals);
/* Sorts the entries, and gives the kind its count and its times. There must be some. */
void sm_kind_entries_finish(sm_kind_entries *kind);
/* Where the entries of the next profile begin. */
size_t sm_kind_entries_next(const sm_kind_entries *kind, size_t first);

/* Gives the kind's description a run for each profile, and a row with the empty stack for each of its label
 * sets that passes. SM_ERR_LIMIT has no message. */
sm_status sm_kind_entries_make_runs(sm_kind_entries *kind, sm_side side);

void sm_catalogue_fini(sm_catalogue *catalogue);

#endif
