/* Each choice of profiles is loaded by a session of its own, as if a command had been run for it. */
#include "cli/view_store.h"

#include <time.h>

#include "cli/view_sums.h"

typedef struct chosen {
    sm_site site; /* first, so that one address stands for both */
    sm_session session;
    sm_buffer title;
} chosen;

static void chosen_free(chosen *c)
{
    c->session.args = (sm_args){0};
    sm_session_fini(&c->session);
    sm_buffer_fini(&c->title);
    free(c);
}

static void unload(sm_site *site)
{
    sm_site_fini(site);
    chosen_free((chosen *)site);
}

static sm_status load_sums(chosen *c, const sm_choice *choice)
{
    const sm_store_filter *filter = &choice->filter;
    sm_session *session = &c->session;
    session->store_filter = (sm_store_filter){filter->service, filter->since_s, .until_s = filter->until_s};
    for (size_t i = 0; i < filter->tests.count; i++)
        SM_TRY(SM_VEC_PUSH(&session->store_filter.tests, filter->tests.at[i]));
    sm_buffer_add(&c->title, filter->service);
    c->site.title = sm_buffer_slice(&c->title);
    SM_TRY(c->title.status);

    const char *before = choice->terms[SM_BEFORE].at, *after = choice->terms[SM_AFTER].at;
    sm_words *values = session->args.values;
    values[SM_OPT_BEFORE] = (sm_words){.at = &before, .count = choice->is_diff};
    values[SM_OPT_AFTER] = (sm_words){.at = &after, .count = choice->is_diff};
    sm_status status = sm_view_load_sums(session, choice->is_diff, &c->site);
    values[SM_OPT_BEFORE] = values[SM_OPT_AFTER] = (sm_words){0};
    return status;
}

static sm_status load(void *context, const sm_choice *choice, sm_site **site, sm_error *error)
{
    const sm_session *command = context;
    chosen *c = calloc(1, sizeof *c);
    if (!c)
        return SM_ERR_MEMORY;
    c->session = (sm_session){.args = command->args,
                              .plan = command->plan,
                              .metric_name = command->metric_name,
                              .store_location = command->store_location,
                              .now_s = choice->now_s,
                              .is_silent = true};
    sm_status status = load_sums(c, choice);
    if (status) {
        *error = c->session.error;
        chosen_free(c);
        return status;
    }
    status = sm_site_init(&c->site, error);
    if (status)
        unload(&c->site);
    else
        *site = &c->site;
    return status;
}

static sm_slice text_of(const sm_args *args, sm_option_id option)
{
    return sm_slice_of(sm_args_has(args, option) ? sm_args_text(args, option) : "");
}

static sm_status read_start(sm_choice_texts *start, sm_session *session)
{
    const sm_args *args = &session->args;
    *start = (sm_choice_texts){text_of(args, SM_OPT_SERVICE), text_of(args, SM_OPT_SINCE),
                               text_of(args, SM_OPT_UNTIL), text_of(args, SM_OPT_BEFORE),
                               .after = text_of(args, SM_OPT_AFTER)};
    for (size_t i = 0; i < args->values[SM_OPT_LABEL].count; i++)
        SM_TRY(SM_VEC_PUSH(&start->labels, sm_slice_of(args->values[SM_OPT_LABEL].at[i])));
    if (sm_args_has(args, SM_OPT_DIFF) && !start->before.size && !start->after.size)
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "with --store, --diff needs --before and --after");
    sm_choice choice;
    sm_status status = sm_choice_parse(&choice, start, time(NULL), &session->error);
    sm_choice_fini(&choice);
    return status;
}

sm_status sm_view_store_init(sm_store_browser *shelf, sm_session *session)
{
    *shelf = (sm_store_browser){session->store_location, session->metric_name, .load = load, unload, session};
    SM_TRY(read_start(&shelf->start, session));
    sm_store *store;
    sm_status status = sm_store_open(shelf->location, SM_STORE_READ, NULL, &store, &session->error);
    if (!status)
        sm_store_close(store);
    if (status != SM_ERR_IO)
        return status;
    sm_session_warn(session, "%s", sm_error_text(&session->error, status));
    session->error = (sm_error){0};
    return SM_OK;
}

void sm_view_store_fini(sm_store_browser *shelf)
{
    SM_VEC_FINI(&shelf->start.labels);
}
