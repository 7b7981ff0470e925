/* The sums of many small runs. A store gives their rows in an order of its own, and there are nearly as many
 * rows in the result. So they are first noted as they come, and then added in order, with no table to search.
 * That halves the time to add up the cells of `diff --slowest` in bench/fleet. */
#ifndef SM_STORE_PORTIONS_H
#define SM_STORE_PORTIONS_H

#include "model/profile.h"

/* Rows that differ only in their stacks. */
typedef struct sm_portion {
    uint32_t run;
    sm_part part;
    sm_labels_id labels;
    uint32_t count;
    size_t first; /* among the rows */
} sm_portion;

/* Set `width`, and zero the rest. */
typedef struct sm_portions {
    size_t width; /* the number of metrics */
    SM_VEC(sm_portion) list;
    SM_VEC(sm_stack_id) stacks; /* by row */
    sm_i64_vec amounts;         /* by row, then by metric */
} sm_portions;

/* Hot. The caller fills in the new row's `*amounts`. */
static inline sm_status sm_portions_add(sm_portions *portions, sm_part part, sm_sum_key key,
                                        int64_t **amounts)
{
    sm_portion last = portions->list.count ? portions->list.at[portions->list.count - 1] : (sm_portion){0};
    if (!last.count || last.count == UINT32_MAX || last.run != key.run || last.part != part ||
        last.labels.row != key.labels.row)
        SM_TRY(
            SM_VEC_PUSH(&portions->list, (sm_portion){key.run, part, key.labels, 0, portions->stacks.count}));
    portions->list.at[portions->list.count - 1].count++;
    SM_TRY(SM_VEC_RESERVE(&portions->amounts, portions->amounts.count + portions->width));
    *amounts = portions->amounts.at + portions->amounts.count;
    portions->amounts.count += portions->width;
    return SM_VEC_PUSH(&portions->stacks, key.stack);
}

/* Makes them the sums of a profile that has none. They are of no use afterwards. SM_ERR_LIMIT has no message.
 */
sm_status sm_portions_add_up(sm_portions *portions, sm_profile *profile);
void sm_portions_fini(sm_portions *portions);

#endif
