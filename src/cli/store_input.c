/* From options to a question for a store. */
#include "cli/store_input.h"

#include <time.h>

#include "store/load.h"
#include "store/terms.h"

static sm_status blame(sm_session *session, sm_option_id id, sm_status status, const sm_error *reason)
{
    return status ? sm_fail(&session->error, status, "--%s: %s", sm_options[id].name,
                            sm_error_text(reason, status))
                  : SM_OK;
}

/* One moment for all options, so that `--before 4h..2h --after 2h..` leaves no gap. */
static int64_t now_s(sm_session *session)
{
    if (!session->now_s)
        session->now_s = time(NULL);
    return session->now_s;
}

sm_status sm_session_time(sm_session *session, sm_option_id id, int64_t *time_s)
{
    const char *text = sm_args_text(&session->args, id);
    sm_error reason;
    return text ? blame(session, id, sm_time_parse(sm_slice_of(text), now_s(session), time_s, &reason),
                        &reason)
                : SM_OK;
}

sm_status sm_session_require_store(sm_session *session)
{
    const sm_args *args = &session->args;
    const char *location = sm_args_text(args, SM_OPT_STORE), *service = sm_args_text(args, SM_OPT_SERVICE);
    location = location ? location : getenv("STACKMILL_STORE");
    if (!location || !*location)
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "name the store with --store, or in STACKMILL_STORE");
    if (service && !*service)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--service needs a name");
    session->store_location = location;
    sm_store_filter *filter = &session->store_filter;
    *filter = SM_STORE_EVERYTHING;
    filter->service = sm_slice_of(service ? service : "");
    for (size_t i = 0; i < args->values[SM_OPT_LABEL].count; i++) {
        sm_error reason;
        SM_TRY(blame(session, SM_OPT_LABEL,
                     sm_store_filter_label(filter, sm_slice_of(args->values[SM_OPT_LABEL].at[i]), &reason),
                     &reason));
    }
    SM_TRY(sm_session_time(session, SM_OPT_SINCE, &filter->since_s));
    SM_TRY(sm_session_time(session, SM_OPT_UNTIL, &filter->until_s));
    if (filter->since_s > filter->until_s)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--since is later than --until");
    return SM_OK;
}

sm_status sm_session_prepare_store(sm_session *session)
{
    const sm_args *args = &session->args;
    if (!sm_args_has(args, SM_OPT_STORE) && !sm_args_has(args, SM_OPT_SERVICE)) {
        for (const sm_option_id *id =
                 SM_OPTION_LIST(SM_OPT_LABEL, SM_OPT_SINCE, SM_OPT_UNTIL, SM_OPT_BEFORE, SM_OPT_AFTER);
             *id; id++) {
            if (sm_args_has(args, *id))
                return sm_fail(&session->error, SM_ERR_ARGUMENT,
                               "--%s is for a store: give --store and --service. For files there is --where",
                               sm_options[*id].name);
        }
        return SM_OK;
    }
    if (args->operands.count > session->first_input)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "read either a store or '%s', not both",
                       args->operands.at[session->first_input]);
    for (const sm_option_id *id =
             SM_OPTION_LIST(SM_OPT_FROM, SM_OPT_WEIGHTS, SM_OPT_EVENTS, SM_OPT_PID, SM_OPT_TID, SM_OPT_KERNEL,
                            SM_OPT_JIT, SM_OPT_ALL, SM_OPT_ADDRS, SM_OPT_EVENT_FILTER);
         *id; id++) {
        if (sm_args_has(args, *id))
            return sm_fail(&session->error, SM_ERR_ARGUMENT, "--%s is for files, not for a store",
                           sm_options[*id].name);
    }
    return sm_session_require_store(session);
}

static sm_status narrow(sm_session *session, sm_option_id id, sm_store_filter *side)
{
    const sm_store_filter *common = &session->store_filter;
    *side = (sm_store_filter){common->service, common->since_s, .until_s = common->until_s};
    sm_error reason;
    SM_TRY(blame(
        session, id,
        sm_store_filter_narrow(side, sm_slice_of(sm_args_text(&session->args, id)), now_s(session), &reason),
        &reason));
    /* Values of one key are alternatives, so a side's own would widen it if --label's stayed. */
    size_t own = side->tests.count;
    for (size_t i = 0; i < common->tests.count; i++) {
        bool is_replaced = false;
        for (size_t k = 0; k < own; k++)
            is_replaced |= !side->tests.at[k].is_negated &&
                           sm_slice_equal(side->tests.at[k].key, common->tests.at[i].key);
        if (!is_replaced || common->tests.at[i].is_negated)
            SM_TRY(SM_VEC_PUSH(&side->tests, common->tests.at[i]));
    }
    return SM_OK;
}

static sm_status read_store(sm_session *session, sm_store_query *query, sm_store_filter *sides,
                            sm_store **store)
{
    if (!session->store_filter.service.size)
        return sm_fail(&session->error, SM_ERR_ARGUMENT,
                       "name the service with --service; `stackmill store list` shows them");
    if (sm_args_has(&session->args, SM_OPT_BEFORE) && sm_args_has(&session->args, SM_OPT_AFTER)) {
        SM_TRY(narrow(session, SM_OPT_BEFORE, &sides[0]));
        SM_TRY(narrow(session, SM_OPT_AFTER, &sides[1]));
        query->filters = sides;
        query->filter_count = 2;
    }
    SM_TRY(sm_store_open(session->store_location, SM_STORE_READ, NULL, store, &session->error));
    return sm_store_load(*store, query, &session->profile, &session->run_sizes, &session->error);
}

sm_status sm_session_read_store(sm_session *session, const sm_read_options *plan)
{
    const char *root_label = sm_args_text(&session->args, SM_OPT_ROOT_LABEL);
    sm_store_query query = {&session->store_filter, 1, plan, session->only_label};
    if (root_label)
        query.label_key = session->plan.labels ? SM_SLICE("") : sm_slice_of(root_label);
    sm_store_filter sides[2] = {0};
    sm_store *store = NULL;
    sm_status status = read_store(session, &query, sides, &store);
    sm_store_close(store);
    sm_store_filter_fini(&sides[0]);
    sm_store_filter_fini(&sides[1]);
    return status;
}
