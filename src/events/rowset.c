/* Choosing a view's rows, and seeking among them. */
#include "events/rowset.h"

#include "base/number.h"

void sm_rowset_fini(sm_rowset *view)
{
    for (; view->key_count; view->key_count--)
        sm_ranks_fini(&view->ranks[view->key_count - 1]);
    free(view->rows);
    view->rows = NULL;
}

sm_status sm_rowset_set_rows(sm_rowset *view, const uint32_t *rows, uint32_t count)
{
    uint32_t *copy = SM_NEW_ARRAY(uint32_t, count);
    if (!copy)
        return SM_ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        copy[i] = rows[i];
    sm_rowset_fini(view);
    view->rows = copy;
    view->count = count;
    return SM_OK;
}

sm_status sm_rowset_filter(sm_rowset *view, sm_filter *filter, sm_error *error)
{
    sm_u32_vec kept = {0};
    sm_status status =
        sm_filter_run(filter, view->table, view->rows, view->count, view->threads, &kept, error);
    free(status ? kept.at : view->rows);
    if (!status) {
        view->rows = kept.at;
        view->count = (uint32_t)kept.count;
    }
    return status;
}

static int compare_at(const sm_rowset *view, uint32_t position, const int64_t *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t pair[] = {
            sm_events_get(view->table, view->keys[i].field.column, sm_rowset_row(view, position)), cells[i]};
        sm_ranks_apply(&view->ranks[i], pair, 2);
        bool is_reversed = view->keys[i].descending || pair[0] == SM_NULL || pair[1] == SM_NULL;
        if (pair[0] != pair[1])
            return is_reversed ? SM_ORDER(pair[1], pair[0]) : SM_ORDER(pair[0], pair[1]);
    }
    return 0;
}

bool sm_rowset_seek(const sm_rowset *view, const int64_t *cells, size_t count, sm_relation relation,
                    uint32_t *position)
{
    int least_order = relation == SM_UP_TO_KEY || relation == SM_AFTER_KEY;
    uint32_t low = 0;
    for (uint32_t high = view->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_at(view, middle, cells, count) < least_order)
            low = middle + 1;
        else
            high = middle;
    }
    *position = low - (relation < SM_AT_KEY);
    return *position < view->count && (relation != SM_AT_KEY || compare_at(view, low, cells, count) == 0);
}
