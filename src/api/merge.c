/* Adding up profiles that may each have kept different detail. */
#include "api/merge.h"

#include "model/copy.h"
#include "model/merge.h"
#include "model/rewrite.h"

static bool lacks_runs(const sm_profile *profile)
{
    for (const sm_sums *sums = profile->parts; sums < profile->parts + SM_PART_COUNT; sums++) {
        if (sums->keys.count && !sums->keys.at[0].run)
            return true;
    }
    return false;
}

/* The indexes of the copy's sums go stale, so it is fit only to be merged from. */
static sm_status copy_as_one_run(const sm_profile *profile, sm_profile **copy, sm_error *error)
{
    if (profile->run_count > 1)
        return sm_fail(
            error, SM_ERR_ARGUMENT,
            "a profile holds only the sum of its %u runs; read or merge it with STACKMILL_KEEP_RUNS",
            profile->run_count);
    SM_TRY(sm_profile_copy(profile, false, copy));
    for (sm_sums *sums = (*copy)->parts; sums < (*copy)->parts + SM_PART_COUNT; sums++) {
        for (uint32_t row = 0; row < sums->keys.count; row++)
            sums->keys.at[row].run = 1;
    }
    return SM_OK;
}

static sm_status add(sm_profile *sum, sm_function_matcher *matcher, const sm_profile *profile, uint64_t keep,
                     sm_error *error)
{
    sm_profile *copy = NULL;
    bool drops_events = profile->tables.count && !(keep & STACKMILL_KEEP_EVENTS);
    if (keep && lacks_runs(profile))
        SM_TRY(copy_as_one_run(profile, &copy, error));
    /* A merge takes all functions of one input to be different, so those that were matched must be joined. */
    else if (drops_events || profile->same_as.count)
        SM_TRY(sm_profile_copy(profile, !drops_events, &copy));
    sm_importer importer = {.from = copy ? copy : profile, .to = sum};
    sm_status status = sm_profile_merge(&importer, matcher, 1, error);
    sm_importer_fini(&importer);
    sm_profile_free(copy);
    return status;
}

sm_status sm_api_add_up(const stackmill_profile *const *profiles, size_t count, uint64_t keep,
                        sm_profile **sum, sm_error *error)
{
    sm_function_matcher matcher = {0};
    *sum = sm_profile_new();
    sm_status status = *sum ? SM_OK : SM_ERR_MEMORY;
    for (size_t i = 0; !status && i < count; i++)
        status = add(*sum, &matcher, sm_api_model(profiles[i]), keep, error);
    sm_function_matcher_fini(&matcher);
    return status || keep ? status : sm_profile_collapse(*sum, true, false);
}

static sm_status merge(const stackmill_profile *const *profiles, size_t count,
                       const stackmill_merge_options *given, sm_profile **sum, sm_error *error)
{
    stackmill_merge_options options;
    SM_TRY(SM_API_TAKE(&options, given, error));
    SM_TRY(sm_api_check_bits("keep", options.keep, STACKMILL_KEEP_RUNS | STACKMILL_KEEP_EVENTS, error));
    if (!count)
        return sm_fail(error, SM_ERR_ARGUMENT, "there is no profile to merge");
    return sm_api_add_up(profiles, count, options.keep, sum, error);
}

stackmill_status stackmill_merge(const stackmill_profile *const *profiles, size_t count,
                                 const stackmill_merge_options *options, stackmill_profile **merged,
                                 stackmill_error *error)
{
    sm_error reason;
    sm_profile *sum = NULL;
    sm_status status = merge(profiles, count, options, &sum, sm_api_blank(&reason));
    return sm_api_result(sm_api_publish(status, sum, merged), &reason, error);
}
