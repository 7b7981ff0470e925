/* The commands. Each is defined in a file of its own, and listed in commands.c. */
#ifndef SM_CLI_COMMAND_H
#define SM_CLI_COMMAND_H

#include "cli/session.h"

typedef struct sm_command {
    const char *name;
    const char *operands; /* as the usage line shows them */
    const char *verbs;    /* if its one operand is one of a few words: those, with spaces between them */
    const char *summary;
    const char *examples;                 /* lines of "command line  # what it does" */
    const sm_option_id *options;          /* its own; ends with SM_OPT_NONE */
    const sm_option_group *const *groups; /* ends with NULL */
    /* Writes to session->output. SM_ERR_ARGUMENT is reported as wrong usage. */
    sm_status (*run)(sm_session *session);
} sm_command;

#define SM_OPTION_GROUPS(...) ((const sm_option_group *const[]){__VA_ARGS__, NULL})

extern const sm_command *const sm_commands[]; /* ends with NULL */

extern const sm_command sm_command_info, sm_command_view, sm_command_record, sm_command_list, sm_command_sql,
    sm_command_heap, sm_command_events, sm_command_top, sm_command_callers, sm_command_tree, sm_command_fold,
    sm_command_convert, sm_command_merge, sm_command_flame, sm_command_diff, sm_command_push,
    sm_command_store, sm_command_runs;

#endif
