/* From options to changes of the loaded profile. */
#include "cli/shaping.h"

#include "analysis/levels.h"
#include "analysis/prune.h"
#include "analysis/root_label.h"
#include "model/rewrite.h"

static sm_status read_rules(sm_session *session, sm_reshape *reshape)
{
    static const struct {
        sm_option_id option;
        sm_rule_kind kind;
    } options[] = {{SM_OPT_RENAME, SM_RULE_RENAME},
                   {SM_OPT_FOCUS, SM_RULE_FOCUS},
                   {SM_OPT_IGNORE, SM_RULE_IGNORE},
                   {SM_OPT_HIDE, SM_RULE_HIDE}};
    for (size_t i = 0; i < SM_COUNT(options); i++) {
        const sm_words *values = &session->args.values[options[i].option];
        for (size_t k = 0; k < values->count; k++) {
            sm_error reason;
            sm_status status = sm_reshape_add(reshape, options[i].kind, sm_slice_of(values->at[k]), &reason);
            if (status)
                return sm_fail(&session->error, status, "--%s: %s", sm_options[options[i].option].name,
                               sm_error_text(&reason, status));
        }
    }
    return SM_OK;
}

static sm_status read_percent(sm_session *session, sm_decimal *percent)
{
    const char *text = sm_args_text(&session->args, SM_OPT_PRUNE);
    if (!text)
        return SM_OK;
    sm_slice number = sm_slice_of(text);
    number.size -= sm_slice_ends(number, "%");
    if (sm_parse_decimal(number, 0, SM_MAX_PLACES, percent) || percent->digits < 0 ||
        percent->digits > 100 * sm_power_of_ten(percent->places))
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--prune takes a percentage from 0 to 100, not '%s'",
                       text);
    return SM_OK;
}

sm_status sm_shaping_prepare(sm_shaping *shaping, sm_session *session, sm_plan *plan)
{
    const char *key = sm_args_text(&session->args, SM_OPT_ROOT_LABEL);
    plan->labels |= key != NULL;
    plan->runs |= key && strcmp(key, "source") == 0;
    SM_TRY(read_percent(session, &shaping->prune_percent));
    return read_rules(session, &shaping->reshape);
}

static sm_status apply_rules(sm_session *session, const sm_reshape *reshape)
{
    if (!reshape->rules.count)
        return SM_OK;
    sm_profile *reshaped;
    SM_TRY(sm_reshape_apply(reshape, session->profile, session->metric, &reshaped, &session->error));
    if (reshaped->stacks.count == 1 && session->profile->stacks.count > 1)
        sm_session_warn(session, "no stack is left after --focus, --ignore and --hide");
    sm_profile_free(session->profile);
    session->profile = reshaped;
    return SM_OK;
}

static sm_status apply_root_label(sm_session *session)
{
    const char *key = sm_args_text(&session->args, SM_OPT_ROOT_LABEL);
    if (!key)
        return SM_OK;
    SM_TRY(sm_profile_root_label(session->profile, sm_slice_of(key), &session->error));
    return sm_profile_collapse(session->profile, session->plan.labels, session->plan.runs);
}

sm_status sm_shaping_apply(const sm_shaping *shaping, sm_session *session)
{
    const sm_words *kept = &session->args.values[SM_OPT_KEEP];
    if (sm_args_has(&session->args, SM_OPT_SPLIT_RECURSION))
        SM_TRY(sm_profile_split_recursion(session->profile));
    if (session->needs_stacks || sm_reshape_needs_stacks(&shaping->reshape))
        SM_TRY(sm_session_need_stacks(session));
    SM_TRY(apply_root_label(session));
    SM_TRY(apply_rules(session, &shaping->reshape));
    if (sm_args_has(&session->args, SM_OPT_PRUNE))
        SM_TRY(sm_profile_prune(session->profile, session->metric, shaping->prune_percent));
    return kept->count
               ? sm_profile_trim(session->profile, session->metric, kept->at, kept->count, &session->error)
               : SM_OK;
}

void sm_shaping_fini(sm_shaping *shaping)
{
    sm_reshape_fini(&shaping->reshape);
}
