/* The profile becomes a .mill file in memory, and `convert`, `flame` and `top` read that as any other. */
#include "cli/recorded.h"

#include <unistd.h>

#include "cli/command.h"
#include "mill/mill.h"
#include "model/labels.h"
#include "model/rewrite.h"
#include "model/runs.h"

enum { DEFAULT_ROWS = 10 };

/* NULL for a picture, and for no output. */
static sm_status choose_writer(sm_session *session, const sm_writer **writer)
{
    const sm_args *args = &session->args;
    const char *format = sm_args_text(args, SM_OPT_TO), *path = sm_args_text(args, SM_OPT_OUTPUT);
    *writer = NULL;
    if ((path || format) && !session->output.owns_file)
        return sm_fail(
            &session->error, SM_ERR_ARGUMENT,
            "record writes only to -o FILE, since standard output is for the command, or the table");
    bool is_picture = sm_args_output_is(args, ".svg") || sm_args_output_is_html(args);
    return format || (path && !is_picture)
               ? sm_writer_choose_with(&sm_writer_sqlite, format, path, writer, &session->error)
               : SM_OK;
}

sm_status sm_recorded_check(sm_session *session)
{
    sm_store_filter labels;
    sm_status status = sm_session_read_annotation(session, "record", &labels);
    sm_store_filter_fini(&labels);
    SM_TRY(status);
    SM_TRY(choose_writer(session, &(const sm_writer *){NULL}));
    return sm_args_number(&session->args, SM_OPT_ROWS, 0, UINT32_MAX, &(uint32_t){0}, &session->error);
}

static sm_status override_labels(void *given, sm_profile *profile, sm_labels_id *set)
{
    return sm_labels_override(profile, set, *(sm_labels_id *)given);
}

static sm_status annotate(sm_session *session, sm_profile *profile)
{
    sm_store_filter labels;
    sm_labels_id given = SM_NO_LABELS;
    sm_status status = sm_session_read_annotation(session, "record", &labels);
    status = status ? status : sm_store_filter_as_labels(&labels, profile, &given);
    sm_store_filter_fini(&labels);
    if (status || !given.row)
        return status;
    SM_TRY(sm_profile_find_run_labels(profile));
    return sm_profile_replace_labels(profile, override_labels, &given);
}

/* A note is of this very recording, as that Xdebug slowed it, and every process may have made it. */
static void tell_damage(sm_session *session, const sm_profile *profile)
{
    for (size_t i = 0; i < profile->damage.count; i++)
        sm_session_tell(session, "warning", "%s", sm_profile_text(profile, profile->damage.at[i].text).at);
    session->has_told_damage = true;
}

static sm_status write_output(sm_session *session)
{
    const sm_writer *writer;
    SM_TRY(choose_writer(session, &writer));
    SM_TRY(writer ? sm_session_export(session, writer, writer->capacities == SM_HOLDS_ALL)
                  : sm_session_finish(session, sm_command_flame.run(session)));
    return sm_output_commit(&session->output, &session->error);
}

sm_status sm_recorded_read_table(sm_session *top)
{
    SM_TRY(sm_session_read_table(top, NULL));
    top->page.limit = sm_args_has(&top->args, SM_OPT_ROWS) ? top->page.limit : DEFAULT_ROWS;
    return SM_OK;
}

static sm_status print_top(sm_session *top, sm_group_by by)
{
    top->options.read.lines = by == SM_BY_LINE;
    SM_TRY(sm_recorded_read_table(top));
    SM_TRY(sm_session_query(top));
    SM_TRY(sm_report_functions(&top->report, &top->query, by, false, &top->page));
    SM_TRY(sm_session_print(top));
    return sm_output_commit(&top->output, &top->error);
}

static sm_status write_and_print(sm_session *session, int table_file, sm_group_by by)
{
    sm_session top = {session->args,
                      {.has_file = true, .file = table_file, .name = "the table"},
                      .options = session->options,
                      .has_told_damage = true};
    if (sm_args_has(&session->args, SM_OPT_OUTPUT))
        SM_TRY(write_output(session));
    sm_status status = session->is_quiet ? SM_OK : sm_session_finish(&top, print_top(&top, by));
    session->error = top.error;
    top.args = (sm_args){0};
    sm_session_fini(&top);
    return status;
}

sm_status sm_recorded_deliver(sm_session *session, sm_profile *profile, const char *name, int table_file,
                              sm_group_by by)
{
    tell_damage(session, profile);
    SM_TRY(annotate(session, profile));
    sm_buffer file = {0};
    sm_status status = sm_mill_encode(profile, NULL, &file);
    /* As the extension's own files, the output is not for everyone. */
    const sm_path path = {name, file.count, .is_regular = true, .bytes = file.at,
                          .access = {SM_READERS_GROUP, getegid()}};
    session->options.in_memory = &path;
    session->options.store.labels = (sm_words){0}; /* they were to set, not to choose by */
    status = status ? status : write_and_print(session, table_file, by);
    session->options.in_memory = NULL;
    sm_buffer_fini(&file);
    return status;
}
