/* From operands to two ranges of runs. */
#include "cli/sides.h"

#include "analysis/php_names.h"

sm_status sm_session_load_sides(sm_session *session, sm_run_range sides[SM_SIDES])
{
    const sm_args *args = &session->args;
    size_t marks = args->values[SM_OPT_VS].count, earlier = marks ? args->operands_before[SM_OPT_VS] : 1;
    if (marks > 1 || !earlier || earlier >= args->operands.count || (!marks && args->operands.count > 2))
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "diff needs two sides: BEFORE AFTER, or BEFORE... --vs AFTER...");
    session->plan.runs = true;
    SM_TRY(sm_session_load(session));
    sm_profile *aligned;
    SM_TRY(sm_profile_align_names(session->profile, &aligned));
    sm_profile_free(session->profile);
    session->profile = aligned;

    uint32_t runs = 0;
    for (size_t source = 0; source < aligned->sources.count; source++)
        runs += session->operand_of_source.at[source] < earlier ? aligned->sources.at[source].runs : 0;
    sides[SM_BEFORE] = (sm_run_range){1, runs};
    sides[SM_AFTER] = (sm_run_range){runs + 1, aligned->run_count};
    return SM_OK;
}
