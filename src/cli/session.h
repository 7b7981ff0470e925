/* One run of a command: its arguments as plain options, what they load, the answer and the output. */
#ifndef SM_CLI_SESSION_H
#define SM_CLI_SESSION_H

#include "cli/args.h"
#include "render/table/table.h"
#include "report/functions.h"
#include "sql/export.h"
#include "write/export.h"

/* It starts zeroed. The fields are in the order in which they are filled. */
typedef struct sm_session {
    sm_args args;
    sm_output output;                    /* open before the command runs, and committed if it succeeds */
    sm_load_options options;             /* a command asks for more detail here before it loads */
    sm_slice run_keys[SM_MAX_SORT_KEYS]; /* for the options */
    bool is_quiet, has_told_damage;
    sm_table_style style;
    sm_page page;
    sm_dataset dataset;
    sm_query query; /* its warnings are all that the command has to tell */
    sm_report report;
    uint32_t warnings_told;
    sm_error error;
    int exit_status; /* if the command succeeds */
} sm_session;

/* ---- From arguments to options; an error is found before anything is read ---- */

sm_status sm_session_read_options(sm_session *session);
/* Takes the first operand away from the inputs. `missing` is the error if there is none. */
sm_status sm_session_take_operand(sm_session *session, const char *missing, const char **operand);
/* --format, -n and --match, and --sort unless `columns` is NULL. */
sm_status sm_session_read_table(sm_session *session, const sm_columns *columns);
/* --by. If `by_stack` is not NULL, "stack" is a choice too. */
sm_status sm_session_read_grouping(sm_session *session, sm_group_by *by, bool *by_stack);
/* The two sides, from the operands, --before and --after, or --slowest; and --by label:KEY. */
sm_status sm_session_read_sides(sm_session *session);
/* --label KEY=VALUE, for a `command` that sets labels. Call sm_store_filter_fini() whatever the status. */
sm_status sm_session_read_annotation(sm_session *session, const char *command, sm_store_filter *annotation);
/* Finds the store if the options speak of one, or if it `is_required`, and checks what goes with it. */
sm_status sm_session_read_store(sm_session *session, bool is_required);

/* The output is for people, so names are demangled unless --no-demangle says otherwise. */
static inline void sm_session_for_people(sm_session *session)
{
    session->options.demangle |= !sm_args_has(&session->args, SM_OPT_NO_DEMANGLE);
}

/* ---- Loading and printing ---- */

/* Loads the dataset, and tells of its damage. The second also begins the query. */
sm_status sm_session_load(sm_session *session);
sm_status sm_session_query(sm_session *session);
sm_status sm_session_print(sm_session *session);
/* Loads what a format holds, and writes it. `with_events` is for a format that need not keep the order. */
sm_status sm_session_export(sm_session *session, const sm_writer *writer, bool with_events);

/* These print on standard error unless --quiet was given. `label` is as for sm_terminal_message(). */
void sm_session_tell(const sm_session *session, const char *label, const char *format, ...) SM_PRINTF(3, 4);
void sm_session_tell_damage(const sm_session *session, const sm_profile *profile);

/* Tells the warnings so far and passes on the status, whose message is then the session's error. */
sm_status sm_session_finish(sm_session *session, sm_status status);
void sm_session_fini(sm_session *session);

#endif
