/* Once the portions are sorted, a row can only equal one of those since the last change of run, part or
 * labels. */
#include "store/portions.h"

#include "model/metric.h"

typedef SM_VEC(sm_sum_key) key_list;

static int compare_portions(const void *left, const void *right)
{
    const sm_portion *a = left, *b = right;
    if (a->run != b->run)
        return SM_ORDER(a->run, b->run);
    return a->part != b->part ? SM_ORDER(a->part, b->part) : SM_ORDER(a->labels.row, b->labels.row);
}

/* Replaces each row's stack with its row in the part. `last_row` is zeroed, and by stack: the row plus one.
 */
static sm_status find_rows(sm_portions *portions, sm_part part, uint32_t *last_row, key_list *keys)
{
    const sm_portion *list = portions->list.at;
    for (size_t i = 0, first_row = 0; i < portions->list.count; i++) {
        if (list[i].part != part)
            continue;
        if (i && compare_portions(&list[i - 1], &list[i]))
            first_row = keys->count;
        sm_stack_id *stacks = portions->stacks.at + list[i].first;
        for (uint32_t k = 0; k < list[i].count; k++) {
            uint32_t *row = &last_row[stacks[k].row];
            if (*row <= first_row) {
                SM_TRY(SM_VEC_PUSH(keys, (sm_sum_key){stacks[k], list[i].labels, list[i].run}));
                *row = (uint32_t)keys->count;
            }
            stacks[k].row = *row - 1;
        }
    }
    return keys->count < UINT32_MAX ? SM_OK : SM_ERR_MEMORY;
}

/* The rows are all different, so they need no index yet. */
static sm_status make_rows(sm_portions *portions, sm_profile *profile, sm_part part)
{
    sm_sums *sums = &profile->parts[part];
    key_list keys = {0};
    uint32_t *last_row = SM_NEW_ARRAY(uint32_t, profile->stacks.count);
    sm_status status = last_row ? find_rows(portions, part, last_row, &keys) : SM_ERR_MEMORY;
    free(last_row);
    SM_DICT_FINI(&sums->keys);
    sums->keys.at = keys.at;
    sums->keys.count = (uint32_t)keys.count;
    SM_DICT_UNINDEX(&sums->keys);
    return status;
}

sm_status sm_portions_add_up(sm_portions *portions, sm_profile *profile)
{
    if (!portions->list.count)
        return SM_OK;
    qsort(portions->list.at, portions->list.count, sizeof *portions->list.at, compare_portions);
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(make_rows(portions, profile, part));
    for (size_t i = 0; i < portions->list.count; i++) {
        sm_portion portion = portions->list.at[i];
        for (size_t k = portion.first; k < portion.first + portion.count; k++) {
            for (sm_metric_id m = {0}; m.row < portions->width; m.row++)
                SM_TRY(sm_profile_add(profile, portion.part, portions->stacks.at[k].row, m,
                                      portions->amounts.at[k * portions->width + m.row]));
        }
    }
    return SM_OK;
}

void sm_portions_fini(sm_portions *portions)
{
    SM_VEC_FINI(&portions->list);
    SM_VEC_FINI(&portions->stacks);
    SM_VEC_FINI(&portions->amounts);
}
