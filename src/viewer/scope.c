/* The parameters that all queries share. */
#include "viewer/scope.h"

#include "filter/regex.h"

sm_cache_key sm_scope_key(const sm_scope *scope, int64_t variant)
{
    return (sm_cache_key){scope->profile,
                          {scope->metric.row, scope->from_ns, scope->to_ns, variant},
                          {scope->focus, scope->hide, scope->where}};
}

sm_status sm_functions_matching(const sm_profile *profile, sm_slice pattern, bool **matches, sm_error *error)
{
    *matches = NULL;
    if (!pattern.size)
        return SM_OK;
    sm_regex *regex;
    SM_TRY(sm_regex_new(pattern, &regex, error));
    bool *found = *matches = SM_NEW_ARRAY(bool, profile->functions.count);
    sm_status status = found ? SM_OK : SM_ERR_MEMORY;
    for (uint32_t row = 1; !status && row < profile->functions.count; row++) {
        const sm_function *f =
            &profile->functions.at[sm_profile_identity(profile, (sm_function_id){row}).row];
        status = sm_regex_search(regex, sm_profile_text(profile, f->name), &found[row], error);
        if (!status && !found[row] && f->link_name.row && f->link_name.row != f->name.row)
            status = sm_regex_search(regex, sm_profile_text(profile, f->link_name), &found[row], error);
    }
    sm_regex_free(regex);
    return status;
}

bool *sm_stacks_through(const sm_profile *profile, const bool *functions)
{
    bool *passes = SM_NEW_ARRAY(bool, profile->stacks.count);
    for (uint32_t row = 1; passes && row < profile->stacks.count; row++) {
        sm_stack stack = profile->stacks.at[row];
        passes[row] = passes[stack.parent.row] | functions[profile->frames.at[stack.frame.row].function.row];
    }
    return passes;
}

static sm_status build_matches(void *item, sm_request *request, const void *pattern)
{
    return sm_functions_matching(request->scope.profile, *(const sm_slice *)pattern, item, &request->error);
}

static void matches_fini(void *item)
{
    free(*(bool **)item);
}

static sm_status read_pattern(sm_request *request, const char *name, sm_slice *pattern, const bool **matches)
{
    static const sm_cache_kind kind = {sizeof(bool *), 8, build_matches, matches_fini};
    SM_TRY(sm_request_text(request, name, pattern));
    if (!pattern->size)
        return SM_OK;
    const bool *const *item;
    sm_cache_key key = {request->scope.profile, .texts = {*pattern}};
    sm_status status = sm_cache_get(request, &kind, &key, pattern, (void *)&item);
    if (status) {
        sm_error reason = request->error;
        return sm_fail(&request->error, status, "%s: %s", name, sm_error_text(&reason, status));
    }
    *matches = *item;
    return SM_OK;
}

static sm_status choose_profile(sm_request *request, bool needs_events, bool *must_wait)
{
    sm_site *site = request->site;
    sm_scope *scope = &request->scope;
    sm_events_state state = site->state;
    needs_events |= sm_scope_has_range(scope) || (scope->where.size && state != SM_EVENTS_ABSENT);
    scope->profile = needs_events && state == SM_EVENTS_READY ? site->events : site->sums;
    if (!needs_events || state == SM_EVENTS_READY)
        return SM_OK;
    *must_wait = state == SM_EVENTS_LOADING;
    return sm_fail(&request->error, SM_ERR_NOT_FOUND, "%s",
                   *must_wait                  ? "the events are still loading"
                   : state == SM_EVENTS_FAILED ? site->events_error.message
                                               : "the input has only sums, and no events");
}

sm_status sm_scope_resolve(sm_request *request, bool needs_events, bool *must_wait)
{
    const sm_site *site = request->site;
    sm_scope *scope = &request->scope;
    sm_slice metric = sm_metric_measure(site->sums, site->metric).name, none = SM_SLICE("");
    *scope = (sm_scope){NULL, .threads = site->threads, none, none, none, INT64_MIN, INT64_MAX};
    SM_TRY(sm_request_text(request, "metric", &metric));
    SM_TRY(sm_request_text(request, "where", &scope->where));
    SM_TRY(sm_request_integer(request, "from", -INT64_MAX, INT64_MAX, &scope->from_ns));
    SM_TRY(sm_request_integer(request, "to", -INT64_MAX, INT64_MAX, &scope->to_ns));
    if (scope->from_ns > scope->to_ns)
        return sm_fail(&request->error, SM_ERR_ARGUMENT, "from must not be later than to");
    SM_TRY(choose_profile(request, needs_events, must_wait));
    SM_TRY(sm_metric_choose(scope->profile, metric.at, &scope->metric, &request->error));
    SM_TRY(read_pattern(request, "focus", &scope->focus, &scope->is_focused));
    return read_pattern(request, "hide", &scope->hide, &scope->is_hidden);
}
