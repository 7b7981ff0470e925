/* `store`: making a store, listing what it holds, and dropping old profiles. */
#include <inttypes.h>

#include "cli/command.h"
#include "store/times.h"

enum { SERVICE, LABEL, VALUE, PROFILES, FIRST, LAST };

typedef struct row {
    sm_slice service;
    sm_profile_count counted; /* with no key for the service as a whole */
    sm_slice times[2];
} row;

typedef struct listing {
    sm_store_filter filter;
    sm_profile_counts services;
    SM_VEC(sm_profile_counts) labels;
    SM_VEC(row) rows;
    sm_arena times;
    sm_buffer text;
} listing;

static sm_cell cell(const void *context, uint32_t position, unsigned field)
{
    const row *r = &((const listing *)context)->rows.at[position];
    const sm_slice texts[] = {r->service, r->counted.key, r->counted.value, [FIRST] = r->times[0],
                              r->times[1]};
    return field == PROFILES ? sm_cell_number((int64_t)r->counted.profiles)
                             : sm_cell_text_if_any(texts[field]);
}

static sm_status add_row(listing *l, sm_slice service, sm_profile_count counted)
{
    row r = {service, .counted = counted};
    for (size_t i = 0; i < SM_COUNT(r.times); i++) {
        l->text.count = 0;
        sm_time_print(&l->text, i ? counted.last_s : counted.first_s);
        SM_TRY(sm_arena_keep(&l->times, &l->text, &r.times[i]));
    }
    return SM_VEC_PUSH(&l->rows, r);
}

static sm_status gather(sm_session *session, sm_store *store, listing *l)
{
    SM_TRY(sm_store_choice_filter(&session->options.store, SM_SIDES, &l->filter, &session->error));
    sm_store_filter filter = l->filter;
    SM_TRY(sm_store_services(store, &filter, &l->services, &session->error));
    SM_TRY(SM_VEC_COVER(&l->labels, l->services.list.count));
    /* The services come first, so that a label with many values hides none of them. */
    for (int with_labels = 0; with_labels <= 1; with_labels++) {
        for (size_t s = 0; s < l->services.list.count; s++) {
            sm_profile_count whole = l->services.list.at[s];
            filter.service = whole.key;
            whole.key.size = 0;
            if (l->filter.service.size && !sm_slice_equal(filter.service, l->filter.service))
                continue;
            SM_TRY(with_labels ? sm_store_labels(store, &filter, &l->labels.at[s], &session->error)
                               : add_row(l, filter.service, whole));
            for (size_t i = 0; i < l->labels.at[s].list.count; i++)
                SM_TRY(add_row(l, filter.service, l->labels.at[s].list.at[i]));
        }
    }
    return SM_OK;
}

static sm_status list(sm_session *session, sm_store *store)
{
    static const sm_column columns[] = {
        {"service", SERVICE, .is_text = true}, {"label", LABEL, .is_text = true},
        {"value", VALUE, .is_text = true},     {"profiles", PROFILES, .is_text = false},
        {"first", FIRST, .is_text = true},     {"last", LAST, .is_text = true}};
    listing l = {0};
    SM_TRY(sm_session_read_table(session, NULL));
    sm_status status = gather(session, store, &l);
    size_t limit = session->page.limit, shown = limit && limit < l.rows.count ? limit : l.rows.count;
    session->report = (sm_report){SM_COLUMNS(columns),
                                  SM_COLUMNS(columns),
                                  cell,
                                  &l,
                                  .rows.count = shown,
                                  .rows_left_out = l.rows.count - shown};
    status = status ? status : sm_session_print(session);
    for (size_t s = 0; s < l.labels.count; s++)
        sm_profile_counts_fini(&l.labels.at[s]);
    SM_VEC_FINI(&l.labels);
    SM_VEC_FINI(&l.rows);
    sm_profile_counts_fini(&l.services);
    sm_arena_fini(&l.times);
    sm_buffer_fini(&l.text);
    sm_store_filter_fini(&l.filter);
    return status;
}

static sm_status drop(sm_session *session, sm_store *store)
{
    const sm_store_choice *choice = &session->options.store;
    int64_t before_s = 0;
    uint64_t dropped;
    SM_TRY(sm_store_choice_time(choice, "older-than", sm_args_text(&session->args, SM_OPT_OLDER_THAN),
                                &before_s, &session->error));
    SM_TRY(sm_store_drop(store, sm_slice_of(choice->service ? choice->service : ""), before_s, &dropped,
                         &session->error));
    sm_session_tell(session, NULL, "dropped %" PRIu64 " profile%s from %s", dropped, dropped == 1 ? "" : "s",
                    sm_store_name(store));
    return SM_OK;
}

static sm_status announce(sm_session *session, sm_store *store)
{
    if (sm_store_remaining(store))
        sm_session_tell(session, "warning", "%s", sm_store_remaining(store));
    else
        sm_session_tell(session, NULL, "%s is ready", sm_store_name(store));
    return SM_OK;
}

typedef struct action {
    const char *name;
    sm_store_use use;
    const sm_option_id *options; /* beside --store, -o and --quiet */
    sm_status (*run)(sm_session *session, sm_store *store);
} action;

static const action actions[] = {
    {"init", SM_STORE_INIT, SM_OPTION_LIST(SM_OPT_CLUSTER), announce},
    {"list", SM_STORE_READ,
     SM_OPTION_LIST(SM_OPT_SERVICE, SM_OPT_LABEL, SM_OPT_SINCE, SM_OPT_UNTIL, SM_OPT_FORMAT, SM_OPT_ROWS),
     list},
    {"drop", SM_STORE_READ, SM_OPTION_LIST(SM_OPT_OLDER_THAN, SM_OPT_SERVICE), drop}};

/* A --label that `drop` ignored would cost someone their data. */
static sm_status check_options(sm_session *session, const action *chosen)
{
    for (sm_option_id id = SM_OPT_NONE; id < SM_OPT_COUNT; id++) {
        bool is_allowed = id == SM_OPT_STORE || id == SM_OPT_OUTPUT || id == SM_OPT_QUIET;
        for (const sm_option_id *own = chosen->options; *own; own++)
            is_allowed |= *own == id;
        if (!is_allowed && sm_args_has(&session->args, id))
            return sm_fail(&session->error, SM_ERR_ARGUMENT, "store %s has no option --%s", chosen->name,
                           sm_options[id].name);
    }
    if (chosen->run == drop && !sm_args_has(&session->args, SM_OPT_OLDER_THAN))
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "store drop needs --older-than, such as 30d");
    return SM_OK;
}

static sm_status run(sm_session *session)
{
    const sm_words *operands = &session->args.operands;
    const action *chosen = NULL;
    for (size_t i = 0; i < SM_COUNT(actions) && operands->count == 1; i++)
        chosen = strcmp(operands->at[0], actions[i].name) == 0 ? &actions[i] : chosen;
    if (!chosen)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "store takes one word: init, list or drop");
    SM_TRY(check_options(session, chosen));
    SM_TRY(sm_session_read_store(session, true));
    sm_store *store;
    SM_TRY(sm_store_open(session->options.store.location, chosen->use,
                         sm_args_text(&session->args, SM_OPT_CLUSTER), &store, &session->error));
    sm_status status = chosen->run(session, store);
    sm_store_close(store);
    return status;
}

const sm_command sm_command_store = {
    .name = "store",
    .operands = "init|list|drop --store STORE",
    .verbs = "init list drop",
    .summary = "Make a store, list its services and labels, or drop old profiles",
    .examples = "stackmill store init --store https://db:8443 --cluster fleet  # for a sharded store\n"
                "stackmill store list --store profiles --since 1d  # services and labels\n"
                "stackmill store drop --store profiles --older-than 30d  # from a daily timer\n",
    .options = SM_OPTION_LIST(SM_OPT_CLUSTER, SM_OPT_OLDER_THAN, SM_OPT_FORMAT, SM_OPT_ROWS, SM_OPT_OUTPUT,
                              SM_OPT_QUIET),
    .groups = SM_OPTION_GROUPS(&sm_store_options),
    .run = run,
};
