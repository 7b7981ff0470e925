/* A grouping under way, for the files that carry one out. */
#ifndef SM_EVENTS_GROUPING_PARTS_H
#define SM_EVENTS_GROUPING_PARTS_H

#include "events/grouping.h"

enum { SM_GROUP_BLOCK_ROWS = 1024, SM_GROUP_RECENT = 4096 };

/* A group by the keys so far, and the next key's rank. */
typedef struct sm_group_branch {
    int64_t rank;
    uint64_t group;
} sm_group_branch;

typedef struct sm_group_level {
    SM_DICT(sm_group_branch) branches;
    /* The dictionary's hash is too slow for each row of the grouping benchmark. A slot of 0 is free. */
    uint32_t recent[SM_GROUP_RECENT];
} sm_group_level;

typedef struct sm_profile_count {
    __int128_t value;
    double real;
    uint32_t count; /* of known values; for a percentile, later where the next goes */
} sm_profile_count;

/* How often each group has each value of a percentile's column, for as long as they are few. */
typedef struct sm_census {
    sm_group_level *values;
    sm_u32_vec counts; /* by branch */
    bool is_given_up;
} sm_census;

typedef struct sm_group_part {
    size_t start, end;
    sm_group_level levels[SM_MAX_ROWSET_KEYS];
    uint32_t *group_of_id; /* if the first key is text: by its cell plus one, the group plus one */
    sm_u32_vec first_rows;
    SM_VEC(sm_profile_count) tallies; /* by group, then by summary */
    SM_VEC(sm_census) censuses;       /* by summary */
    sm_u32_vec joined;                /* by group: its number among those of all parts */
} sm_group_part;

typedef struct sm_grouping {
    const sm_rowset *view;
    const sm_field *keys;
    const sm_summary *summaries;
    size_t key_count, summary_count, part_count;
    sm_ranks ranks[SM_MAX_ROWSET_KEYS];
    sm_group_part *parts, *all;

    size_t summary;  /* the percentile being worked out */
    int64_t *values; /* its column, group after group */
} sm_grouping;

/* Replaces each group with the number of its branch for that rank. */
sm_status sm_group_descend(sm_group_level *level, const int64_t *ranks, size_t count, uint32_t *groups);

/* Numbers the groups of a block of the view's rows. */
sm_status sm_group_find(const sm_grouping *grouping, sm_group_part *part, const sm_rowset *view, size_t first,
                        size_t count, uint32_t *groups);

/* Takes in a block of ranks. The part's tallies have their counts once it is closed. */
sm_status sm_percentile_count(const sm_grouping *grouping, sm_group_part *part, size_t summary,
                              const int64_t *ranks, const uint32_t *groups, size_t count);
void sm_percentile_close(const sm_grouping *grouping, sm_group_part *part, size_t summary);

/* Once the parts are joined, leaves the rank of the current summary in each whole tally's `value`. */
sm_status sm_percentile_find(sm_grouping *grouping);
void sm_percentile_fini(sm_group_part *part);

#endif
