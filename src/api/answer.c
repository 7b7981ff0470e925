/* Beginning and ending an answer. */
#include "api/answer.h"

sm_status sm_api_ask(sm_api_answer *answer, const stackmill_profile *profile, const char *name)
{
    sm_metric_id metric;
    SM_TRY(sm_metric_choose(sm_api_model(profile), name, &metric, &answer->whole.query.user.error));
    return sm_whole_query_begin(&answer->whole, sm_api_model(profile), metric);
}

stackmill_status sm_api_answered(sm_api_answer *answer, sm_status status, stackmill_error *error)
{
    stackmill_status result =
        sm_api_result(status, answer ? &answer->whole.query.user.error : &(sm_error){""}, error);
    if (status)
        sm_api_answer_free(answer);
    return result;
}

void sm_api_answer_free(sm_api_answer *answer)
{
    if (!answer)
        return;
    SM_VEC_FINI(&answer->edges);
    sm_report_fini(&answer->report);
    sm_whole_query_fini(&answer->whole);
    free(answer);
}
