/* Adding up profiles. */
#include "model/merge.h"

#include "api/boundary.h"

static sm_status merge(const stackmill_profile *const *profiles, size_t count,
                       const stackmill_merge_options *given, sm_profile **sum, sm_error *error)
{
    stackmill_merge_options options;
    SM_TRY(SM_API_TAKE(&options, given, error));
    SM_TRY(sm_api_check_bits("keep", options.keep, STACKMILL_KEEP_RUNS | STACKMILL_KEEP_EVENTS, error));
    if (!count)
        return sm_fail(error, SM_ERR_ARGUMENT, "there is no profile to merge");
    return sm_profiles_add_up((const sm_profile *const *)profiles, count, options.keep,
                              options.keep & STACKMILL_KEEP_EVENTS, sum, error);
}

stackmill_status stackmill_merge(const stackmill_profile *const *profiles, size_t count,
                                 const stackmill_merge_options *options, stackmill_profile **merged,
                                 stackmill_error *error)
{
    sm_error reason;
    sm_profile *sum = NULL;
    sm_status status = merge(profiles, count, options, &sum, sm_error_blank(&reason));
    return sm_api_result(sm_api_publish(status, sum, merged), &reason, error);
}
