/* Selections: unfolding, focusing and hiding. */
#include "viewer/selection.h"

#include "model/copy.h"
#include "transform/estimate_stacks.h"

void sm_selection_init(sm_selection *selection, const sm_profile *whole)
{
    *selection = (sm_selection){*whole, whole, .owns_keys = false};
    selection->profile.tables.count = 0;
}

void sm_selection_fini(sm_selection *selection)
{
    sm_profile *profile = &selection->profile;
    if (selection->owns_keys)
        free(profile->parts[SM_PART_SAMPLES].keys.at);
    if (selection->owns_stacks)
        free(profile->stacks.at);
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        sm_sums columns = {.columns = profile->parts[part].columns};
        if (selection->owns_columns[part])
            sm_sums_fini(&columns);
    }
}

static void *duplicate(const void *items, size_t size)
{
    void *copy = calloc(size + 1, 1);
    return copy && size ? memcpy(copy, items, size) : copy;
}

static sm_status own_columns(sm_selection *selection, sm_part part)
{
    if (selection->owns_columns[part])
        return SM_OK;
    sm_sums *sums = &selection->profile.parts[part], shared = *sums;
    memset(&sums->columns, 0, sizeof sums->columns);
    selection->owns_columns[part] = true;
    SM_TRY(SM_VEC_COVER(&sums->columns, shared.columns.count));
    for (size_t i = 0; i < shared.columns.count; i++) {
        const sm_i64_vec *column = &shared.columns.at[i];
        size_t count = column->count < shared.keys.count ? column->count : shared.keys.count;
        int64_t *values = duplicate(column->at, count * sizeof *values);
        if (!values)
            return SM_ERR_MEMORY;
        sums->columns.at[i] = (sm_i64_vec){values, count, count};
    }
    return SM_OK;
}

sm_status sm_selection_keep(sm_selection *selection, sm_part part, const bool *rows)
{
    SM_TRY(own_columns(selection, part));
    const sm_sums *sums = &selection->profile.parts[part];
    for (size_t i = 0; i < sums->columns.count; i++) {
        sm_i64_vec column = sums->columns.at[i];
        for (size_t row = 0; row < column.count; row++)
            column.at[row] *= rows[row];
    }
    return SM_OK;
}

static sm_status focus(sm_selection *selection, const bool *functions)
{
    const sm_sums *samples = &selection->profile.parts[SM_PART_SAMPLES];
    bool *stacks = sm_stacks_through(&selection->profile, functions);
    bool *rows = SM_NEW_ARRAY(bool, samples->keys.count);
    for (uint32_t row = 0; stacks && rows && row < samples->keys.count; row++)
        rows[row] = stacks[samples->keys.at[row].stack.row];
    sm_status status = stacks && rows ? sm_selection_keep(selection, SM_PART_SAMPLES, rows) : SM_ERR_MEMORY;
    free(stacks);
    free(rows);
    return status;
}

/* The stack, or if its leaf is hidden its parent, which has been made a shown one already. */
static sm_stack_id shown_stack(const sm_profile *profile, const bool *is_hidden, sm_stack_id id)
{
    sm_stack stack = profile->stacks.at[id.row];
    return is_hidden[profile->frames.at[stack.frame.row].function.row] ? stack.parent : id;
}

/* A hidden frame's cost goes to its caller, but its calls do not, unless they are the metric. */
static sm_status drop_hidden_calls(sm_selection *selection, const bool *is_hidden, sm_metric_id metric)
{
    const sm_profile *profile = &selection->profile;
    const sm_sums *samples = &profile->parts[SM_PART_SAMPLES];
    for (size_t i = 0; i < samples->columns.count; i++) {
        if (i == metric.row || !(profile->metrics.at[i].roles & SM_ROLE_CALLS))
            continue;
        SM_TRY(own_columns(selection, SM_PART_SAMPLES));
        for (size_t row = 0; row < samples->columns.at[i].count; row++) {
            sm_stack_id stack = samples->keys.at[row].stack;
            samples->columns.at[i].at[row] *= shown_stack(profile, is_hidden, stack).row == stack.row;
        }
    }
    return SM_OK;
}

static sm_status hide(sm_selection *selection, const bool *is_hidden, sm_metric_id metric)
{
    sm_profile *profile = &selection->profile;
    sm_sums *samples = &profile->parts[SM_PART_SAMPLES];
    profile->stacks.at = duplicate(profile->stacks.at, profile->stacks.count * sizeof(sm_stack));
    if (!selection->owns_keys)
        samples->keys.at = duplicate(samples->keys.at, samples->keys.count * sizeof(sm_sum_key));
    selection->owns_stacks = selection->owns_keys = true;
    if (!profile->stacks.at || !samples->keys.at)
        return SM_ERR_MEMORY;
    for (uint32_t row = 1; row < profile->stacks.count; row++)
        profile->stacks.at[row].parent = shown_stack(profile, is_hidden, profile->stacks.at[row].parent);
    SM_TRY(drop_hidden_calls(selection, is_hidden, metric));
    for (uint32_t row = 0; row < samples->keys.count; row++)
        samples->keys.at[row].stack = shown_stack(profile, is_hidden, samples->keys.at[row].stack);
    return SM_OK;
}

static sm_status build_unfolded(void *item, sm_request *request, const void *argument)
{
    (void)argument;
    sm_profile **unfolded = item;
    sm_selection part;
    sm_selection_init(&part, request->scope.profile);
    sm_status status = request->scope.where.size ? sm_selection_filter_sums(&part, request) : SM_OK;
    if (!status)
        status = sm_profile_copy(&part.profile, false, unfolded);
    sm_selection_fini(&part);
    return status ? status : sm_profile_estimate_stacks(*unfolded, request->scope.metric);
}

static void unfolded_fini(void *item)
{
    sm_profile_free(*(sm_profile **)item);
}

static sm_status reshape(sm_selection *selection, sm_request *request)
{
    const sm_scope *scope = &request->scope;
    bool *is_focused = NULL, *is_hidden = NULL;
    /* The scope's marks are for its own profile, and an unfolded one numbers functions anew. */
    sm_status status = sm_functions_matching(selection->whole, scope->focus, &is_focused, &request->error);
    if (!status)
        status = sm_functions_matching(selection->whole, scope->hide, &is_hidden, &request->error);
    if (!status && is_focused)
        status = focus(selection, is_focused);
    if (!status && is_hidden)
        status = hide(selection, is_hidden, scope->metric);
    free(is_focused);
    free(is_hidden);
    return status;
}

static sm_status build_selection(void *item, sm_request *request, const void *argument)
{
    static const sm_cache_kind kind = {sizeof(sm_profile *), 4, build_unfolded, unfolded_fini};
    const sm_scope *scope = &request->scope;
    unsigned needs = *(const unsigned *)argument;
    const sm_profile *const *whole = &scope->profile;
    bool is_filtered = scope->where.size || sm_scope_has_range(scope);
    bool is_from_events = is_filtered && request->site->state == SM_EVENTS_READY;
    bool unfolds = needs & SM_NEED_STACKS && !is_from_events;
    sm_cache_key key = {scope->profile, {scope->metric.row}, {scope->where}};
    if (unfolds)
        SM_TRY(sm_cache_get(request, &kind, &key, NULL, (void *)&whole));
    sm_selection_init(item, *whole);
    if (is_from_events)
        SM_TRY(sm_selection_sum_events(item, request, needs & SM_NEED_ALL_METRICS));
    else if (is_filtered && !unfolds)
        SM_TRY(sm_selection_filter_sums(item, request));
    return reshape(item, request);
}

static void selection_fini(void *item)
{
    sm_selection_fini(item);
}

sm_status sm_selection_get(sm_request *request, unsigned needs, const sm_selection **selection)
{
    static const sm_cache_kind kind = {sizeof(sm_selection), 4, build_selection, selection_fini};
    const sm_scope *scope = &request->scope;
    if (!sm_profile_has_edges(scope->profile))
        needs &= ~(unsigned)SM_NEED_STACKS;
    else if (scope->focus.size || scope->hide.size)
        needs |= SM_NEED_STACKS;
    sm_cache_key key = sm_scope_key(scope, needs);
    return sm_cache_get(request, &kind, &key, &needs, (void *)selection);
}
