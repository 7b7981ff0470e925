/* Summing a selection by stack. */
#include "viewer/stack_costs.h"

#include <math.h>

static sm_string_id name_of(const sm_profile *profile, sm_function_id function)
{
    return profile->functions.at[function.row].name;
}

static int compare_functions(const void *left, const void *right, void *profile)
{
    sm_function_id a = *(const sm_function_id *)left, b = *(const sm_function_id *)right;
    int order = sm_slice_compare(sm_profile_text(profile, name_of(profile, a)),
                                 sm_profile_text(profile, name_of(profile, b)));
    return order ? order : SM_ORDER(a.row, b.row);
}

static sm_status rank_names(sm_ranked_names *names, const sm_profile *profile)
{
    uint32_t count = profile->functions.count, *of_function = SM_NEW_ARRAY(uint32_t, count);
    sm_function_id *order = names->function = SM_NEW_ARRAY(sm_function_id, count);
    names->of_frame = SM_NEW_ARRAY(uint32_t, profile->frames.count);
    if (!of_function || !order || !names->of_frame) {
        free(of_function);
        return SM_ERR_MEMORY;
    }
    for (uint32_t row = 0; row < count; row++)
        order[row].row = row;
    qsort_r(order, count, sizeof *order, compare_functions, (void *)profile);
    for (uint32_t i = 0; i < count; i++) {
        if (!i || name_of(profile, order[i]).row != name_of(profile, order[names->count - 1]).row)
            order[names->count++] = order[i];
        of_function[order[i].row] = names->count - 1;
    }
    for (uint32_t row = 0; row < profile->frames.count; row++)
        names->of_frame[row] = of_function[profile->frames.at[row].function.row];
    free(of_function);
    return SM_OK;
}

static sm_status build_names(void *item, sm_request *request, const void *profile)
{
    (void)request;
    return rank_names(item, profile);
}

static void names_fini(void *item)
{
    sm_ranked_names *names = item;
    free(names->of_frame);
    free(names->function);
}

static sm_status get_names(sm_request *request, const sm_selection *selection, const sm_ranked_names **names)
{
    static const sm_cache_kind kind = {sizeof(sm_ranked_names), 4, build_names, names_fini};
    const sm_scope *scope = &request->scope;
    /* An unfolded profile may be freed, and its address used again; what it is made from stays the same. */
    sm_cache_key key = {scope->profile, .numbers = {-1}};
    if (selection->whole != scope->profile)
        key = (sm_cache_key){scope->profile, {scope->metric.row}, {scope->where}};
    return sm_cache_get(request, &kind, &key, selection->whole, (void *)names);
}

static int64_t *sum_by_stack(const sm_profile *profile, sm_metric_id metric, sm_run_range runs)
{
    const sm_sums *samples = &profile->parts[SM_PART_SAMPLES];
    sm_row_range rows = sm_sums_of_runs(samples, runs.first, runs.last);
    int64_t *sums = SM_NEW_ARRAY(int64_t, profile->stacks.count);
    for (uint32_t row = rows.begin; sums && row < rows.end; row++)
        sums[samples->keys.at[row].stack.row] += sm_sums_value(samples, metric, row);
    return sums;
}

/* A negative cost is drawn by its magnitude, and a compared one as its larger side. */
static sm_status find_sizes(sm_stack_costs *c)
{
    uint32_t count = c->profile->stacks.count;
    bool is_negative = false;
    for (uint32_t row = 0; row < count; row++)
        is_negative |= c->self.cost[row] < 0;
    if (!is_negative && !c->self.before)
        return SM_OK;
    c->self.size = SM_NEW_ARRAY(double, count);
    c->total.size = SM_NEW_ARRAY(double, count);
    if (!c->self.size || !c->total.size)
        return SM_ERR_MEMORY;
    for (uint32_t row = 0; row < count; row++) {
        double before = c->self.before ? (double)c->self.before[row] / (double)c->before_divisor : 0;
        c->self.size[row] = fmax(fabs(before), fabs((double)c->self.cost[row] / (double)c->measure.divisor));
    }
    return SM_OK;
}

static void accumulate(sm_stack_costs *c)
{
    for (uint32_t row = c->profile->stacks.count; row--;) {
        c->total.cost[row] += c->self.cost[row];
        if (c->self.before)
            c->total.before[row] += c->self.before[row];
        if (c->self.size)
            c->total.size[row] += c->self.size[row];
        if (!row || (sm_columns_size(&c->total, row) == 0 && !(c->calls && c->calls[row])))
            continue;
        uint32_t parent = c->profile->stacks.at[row].parent.row;
        c->total.cost[parent] += c->total.cost[row];
        if (c->self.before)
            c->total.before[parent] += c->total.before[row];
        if (c->self.size)
            c->total.size[parent] += c->total.size[row];
        c->links[row].next_sibling = c->links[parent].first_child;
        c->links[parent].first_child = row;
    }
}

static sm_status build_costs(void *item, sm_request *request, const void *argument)
{
    (void)argument;
    sm_stack_costs *c = item;
    const sm_selection *selection;
    SM_TRY(sm_selection_get(request, SM_NEED_STACKS, &selection));
    SM_TRY(get_names(request, selection, &c->names));
    const sm_profile *profile = c->profile = &selection->profile;
    const sm_diff_options *diff = &request->site->diff;
    const sm_run_range *sides = diff->sides;
    sm_metric_id metric = request->scope.metric, calls = sm_metric_calls(profile);
    c->measure = sm_metric_measure(profile, metric);
    if (request->site->describe_diff) {
        c->before_divisor = c->measure.divisor * sm_diff_side_size(diff, SM_BEFORE);
        c->self.before = sum_by_stack(profile, metric, sides[SM_BEFORE]);
        c->total.before = SM_NEW_ARRAY(int64_t, profile->stacks.count);
    }
    if (calls.row != SM_NO_METRIC.row) {
        c->calls_divisor = sm_metric_measure(profile, calls).divisor * sm_diff_side_size(diff, SM_AFTER);
        c->calls = sum_by_stack(profile, calls, sides[SM_AFTER]);
    }
    c->measure.divisor *= sm_diff_side_size(diff, SM_AFTER);
    c->self.cost = sum_by_stack(profile, metric, sides[SM_AFTER]);
    c->total.cost = SM_NEW_ARRAY(int64_t, profile->stacks.count);
    c->links = SM_NEW_ARRAY(sm_stack_links, profile->stacks.count);
    if (!c->self.cost || !c->total.cost || !c->links || (c->calls_divisor && !c->calls) ||
        (c->before_divisor && (!c->self.before || !c->total.before)))
        return SM_ERR_MEMORY;
    SM_TRY(find_sizes(c));
    accumulate(c);
    return SM_OK;
}

static void columns_fini(sm_cost_columns *columns)
{
    free(columns->cost);
    free(columns->before);
    free(columns->size);
}

static void costs_fini(void *item)
{
    sm_stack_costs *c = item;
    columns_fini(&c->self);
    columns_fini(&c->total);
    free(c->calls);
    free(c->links);
}

sm_status sm_stack_costs_get(sm_request *request, const sm_stack_costs **costs)
{
    static const sm_cache_kind kind = {sizeof(sm_stack_costs), 4, build_costs, costs_fini};
    sm_cache_key key = sm_scope_key(&request->scope, 0);
    return sm_cache_get(request, &kind, &key, NULL, (void *)costs);
}
