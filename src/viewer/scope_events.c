/* The events that a scope selects. A filter's rows are cached, and a time range is found by bisection. */
#include "viewer/scope.h"

static sm_status build_filtered(void *item, sm_request *request, const void *table)
{
    const sm_scope *scope = &request->scope;
    sm_rowset *view = item;
    sm_filter *filter;
    *view = sm_rowset_of(scope->profile, table, scope->threads);
    SM_TRY(sm_filter_new(scope->profile, table, scope->where, SM_NAMES_MUST_EXIST, &filter, &request->error));
    sm_status status = sm_rowset_filter(view, filter, &request->error);
    sm_filter_free(filter);
    return status;
}

static void filtered_fini(void *item)
{
    sm_rowset_fini(item);
}

/* The first position whose cell is at least `least`, where the column does not fall. */
static uint32_t bisect(const sm_rowset *view, uint32_t column, sm_row_range range, int64_t least)
{
    while (range.begin < range.end) {
        uint32_t middle = range.begin + (range.end - range.begin) / 2;
        if (sm_events_get(view->table, column, sm_rowset_row(view, middle)) < least)
            range.begin = middle + 1;
        else
            range.end = middle;
    }
    return range.begin;
}

sm_status sm_scope_stretches(sm_request *request, const sm_events *table, unsigned parts, sm_stretches *found)
{
    static const sm_cache_kind kind = {sizeof(sm_rowset), 4, build_filtered, filtered_fini};
    const sm_scope *scope = &request->scope;
    *found = (sm_stretches){.view = sm_rowset_of(scope->profile, table, scope->threads)};
    const sm_rowset *view = &found->view;
    if (parts & SM_SCOPE_WHERE && scope->where.size) {
        SM_TRY(sm_cache_get(request, &kind, &(sm_cache_key){table, .texts = {scope->where}}, table,
                            (void *)&view));
        found->view = *view;
    }
    if (!(parts & SM_SCOPE_RANGE) || !sm_scope_has_range(scope))
        return SM_VEC_PUSH(&found->positions, (sm_row_range){0, view->count});
    sm_row_range source = {0};
    for (int64_t next = 1; source.end < view->count; next++) {
        source.begin = source.end;
        source.end = bisect(view, SM_EVENT_SOURCE, (sm_row_range){source.begin, view->count}, next);
        /* An unknown time is in no range. */
        int64_t from = scope->from_ns == SM_NULL ? SM_NULL + 1 : scope->from_ns;
        SM_TRY(
            SM_VEC_PUSH(&found->positions, (sm_row_range){bisect(view, SM_EVENT_TS, source, from),
                                                          bisect(view, SM_EVENT_TS, source, scope->to_ns)}));
    }
    return SM_OK;
}

static sm_status gather(const sm_stretches *found, const bool *wants_stack, sm_rowset *view)
{
    size_t count = 0;
    for (size_t i = 0; i < found->positions.count; i++)
        count += found->positions.at[i].end - found->positions.at[i].begin;
    if (count == view->count && !wants_stack)
        return SM_OK;
    view->count = 0;
    view->rows = SM_NEW_ARRAY(uint32_t, count);
    if (!view->rows)
        return SM_ERR_MEMORY;
    for (size_t i = 0; i < found->positions.count; i++) {
        for (uint32_t at = found->positions.at[i].begin; at < found->positions.at[i].end; at++) {
            uint32_t row = view->rows[view->count] = sm_rowset_row(&found->view, at);
            view->count += !wants_stack || wants_stack[sm_events_stack(view->table, row).row];
        }
    }
    return SM_OK;
}

sm_status sm_request_view(sm_request *request, const sm_events *table, unsigned parts, sm_rowset *view)
{
    const sm_scope *scope = &request->scope;
    *view = sm_rowset_of(scope->profile, table, scope->threads);
    bool *wants_stack = NULL;
    if (parts & SM_SCOPE_FOCUS && scope->is_focused) {
        wants_stack = sm_stacks_through(scope->profile, scope->is_focused);
        if (!wants_stack)
            return SM_ERR_MEMORY;
    }
    sm_stretches found;
    sm_status status = sm_scope_stretches(request, table, parts, &found);
    if (!status)
        status = gather(&found, wants_stack, view);
    SM_VEC_FINI(&found.positions);
    free(wants_stack);
    return status;
}
