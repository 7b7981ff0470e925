/* From options to changes of the loaded profile. */
#include "cli/shaping.h"

#include "analysis/prune.h"
#include "model/rewrite.h"
#include "read/where.h"
#include "symbols/names.h"
#include "symbols/symbolize.h"
#include "transform/levels.h"
#include "transform/root_label.h"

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

bool sm_shaping_works_on_sums(const sm_args *args)
{
    const sm_option_id for_sums[] = {SM_OPT_MEAN, SM_OPT_WEIGHTS,    SM_OPT_PRUNE,
                                     SM_OPT_KEEP, SM_OPT_ROOT_LABEL, SM_OPT_SPLIT_RECURSION};
    for (size_t i = 0; i < SM_COUNT(for_sums); i++) {
        if (sm_args_has(args, for_sums[i]))
            return true;
    }
    return false;
}

sm_status sm_shaping_for_people(sm_session *session)
{
    return SM_VEC_PUSH(&session->args.values[SM_OPT_DEMANGLE], "");
}

sm_status sm_shaping_prepare(sm_shaping *shaping, sm_session *session, sm_read_options *plan)
{
    const char *key = sm_args_text(&session->args, SM_OPT_ROOT_LABEL);
    plan->labels |= key != NULL;
    plan->runs |= key && strcmp(key, "source") == 0;
    shaping->plan = plan;
    SM_TRY(sm_args_percent(&session->args, SM_OPT_PRUNE, true, &shaping->prune_percent, &session->error));
    SM_TRY(read_rules(session, &shaping->reshape));
    const sm_words *folders = &session->args.values[SM_OPT_SYMBOLS];
    plan->addresses |= folders->count > 0;
    plan->where_later = folders->count > 0;
    const sm_option_id for_sums[] = {SM_OPT_PRUNE, SM_OPT_KEEP, SM_OPT_ROOT_LABEL};
    for (size_t i = 0; i < SM_COUNT(for_sums) && plan->events == SM_EVENTS_KEEP; i++) {
        if (sm_args_has(&session->args, for_sums[i]))
            return sm_fail(&session->error, SM_ERR_ARGUMENT,
                           "--%s works on sums, and this output keeps single events",
                           sm_options[for_sums[i]].name);
    }
    for (size_t i = 0; i < folders->count; i++)
        SM_TRY(sm_catalog_add(&shaping->symbols, folders->at[i], &session->error));
    return SM_OK;
}

static void warn_of_unnamed(const sm_session *session, const sm_unnamed_module *modules, size_t count)
{
    enum { MAX_NAMED = 10 };
    for (size_t i = 0; i < count && i < MAX_NAMED; i++) {
        const char *path =
            modules[i].path.row ? sm_profile_text(session->profile, modules[i].path).at : "[unknown]";
        const char *id = sm_profile_text(session->profile, modules[i].build_id).at;
        if (!*id)
            sm_session_warn(session, "no symbols for %s: the input gives no build id", path);
        else if (modules[i].has_file)
            sm_session_warn(
                session,
                "no symbols for %s: the file with build id %s names none of its addresses; is it stripped?",
                path, id);
        else
            sm_session_warn(session, "no symbols for %s: no file has build id %s", path, id);
    }
    if (count > MAX_NAMED)
        sm_session_warn(session, "no symbols for %zu more", count - MAX_NAMED);
}

static sm_status apply_symbols(sm_session *session, sm_shaping *shaping)
{
    sm_symbolize_job job = {.catalog = &shaping->symbols,
                            .keep_lines = session->plan.lines,
                            .keep_addresses = session->plan.addresses};
    sm_status status = sm_profile_symbolize(session->profile, &job);
    warn_of_unnamed(session, job.unnamed.at, job.unnamed.count);
    SM_DICT_FINI(&job.unnamed);
    return status || !session->plan.where ? status
                                          : sm_where_apply(session->profile, shaping->plan, &session->error);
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

sm_status sm_shaping_apply(sm_shaping *shaping, sm_session *session)
{
    const sm_words *kept = &session->args.values[SM_OPT_KEEP];
    if (sm_args_has(&session->args, SM_OPT_SYMBOLS))
        SM_TRY(apply_symbols(session, shaping));
    if (sm_args_has(&session->args, SM_OPT_SPLIT_RECURSION))
        SM_TRY(sm_profile_split_recursion(session->profile));
    if (session->needs_stacks || sm_reshape_needs_stacks(&shaping->reshape))
        SM_TRY(sm_session_need_stacks(session));
    SM_TRY(apply_root_label(session));
    SM_TRY(apply_rules(session, &shaping->reshape));
    if (sm_args_has(&session->args, SM_OPT_PRUNE))
        SM_TRY(sm_profile_prune(session->profile, session->metric, shaping->prune_percent));
    if (kept->count)
        SM_TRY(sm_profile_trim(session->profile, session->metric, kept->at, kept->count, &session->error));
    /* Last, so that nothing before it can depend on the style of the output. Of the two options, the later
     * wins. */
    const sm_args *args = &session->args;
    bool demangles = sm_args_has(args, SM_OPT_DEMANGLE) &&
                     args->last_word[SM_OPT_DEMANGLE] >= args->last_word[SM_OPT_NO_DEMANGLE];
    return demangles ? sm_profile_demangle(session->profile) : SM_OK;
}

void sm_shaping_fini(sm_shaping *shaping)
{
    sm_reshape_fini(&shaping->reshape);
    sm_catalog_fini(&shaping->symbols);
}
