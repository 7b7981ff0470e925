/* From operands to two ranges of runs. */
#include "cli/sides.h"

#include "cli/store_input.h"
#include "transform/php_names.h"

/* `earlier` receives how many operands the earlier side has. */
static sm_status check_sides(sm_session *session, size_t *earlier)
{
    const sm_args *args = &session->args;
    if (!session->store_location)
        SM_TRY(sm_session_prepare_store(session));
    size_t marks = args->values[SM_OPT_VS].count;
    *earlier = marks ? args->operands_before[SM_OPT_VS] : 1;
    if (session->store_location)
        return sm_args_has(args, SM_OPT_BEFORE) && sm_args_has(args, SM_OPT_AFTER) && !marks
                   ? SM_OK
                   : sm_fail(
                         &session->error, SM_ERR_ARGUMENT,
                         "in a store, the two sides are --before and --after, such as version=1 or 4h..2h");
    if (marks > 1 || !*earlier || *earlier >= args->operands.count || (!marks && args->operands.count > 2))
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "diff needs two sides: BEFORE AFTER, or BEFORE... --vs AFTER...");
    return SM_OK;
}

sm_status sm_session_load_sides(sm_session *session, sm_run_range sides[SM_SIDES])
{
    size_t earlier;
    SM_TRY(check_sides(session, &earlier));
    session->plan.runs = true;
    SM_TRY(sm_session_load(session));
    sm_profile *aligned;
    SM_TRY(sm_profile_align_names(session->profile, &aligned));
    sm_profile_free(session->profile);
    session->profile = aligned;

    uint32_t runs = 0;
    for (size_t i = 0; i < aligned->sources.count; i++) {
        const sm_source *source = &aligned->sources.at[i];
        runs += (session->store_location ? source->input : session->operand_of_source.at[i]) < earlier
                    ? source->runs
                    : 0;
    }
    sides[SM_BEFORE] = (sm_run_range){1, runs};
    sides[SM_AFTER] = (sm_run_range){runs + 1, aligned->run_count};
    return SM_OK;
}
