/* Shell completion, made from the tables of commands and options. */
#ifndef SM_CLI_COMPLETION_H
#define SM_CLI_COMPLETION_H

#include "cli/command.h"

/* Each appends a whole script. */
void sm_completion_bash(sm_buffer *text);
void sm_completion_zsh(sm_buffer *text);
void sm_completion_fish(sm_buffer *text);

/* What the three scripts are made from. */

typedef enum sm_value_kind {
    SM_VALUE_NONE, /* the option takes no value */
    SM_VALUE_TEXT, /* there is nothing to offer */
    SM_VALUE_FILE,
    SM_VALUE_FOLDER,
    SM_VALUE_CHOICE
} sm_value_kind;

/* The options that a command's help shows, in the order of the option table. Start with SM_OPT_NONE,
 * which is also returned after the last. */
sm_option_id sm_completion_next(const sm_command *command, sm_option_id after);
sm_value_kind sm_completion_kind(sm_option_id id);
/* Appends the values of an SM_VALUE_CHOICE option. None needs quoting in a shell. */
void sm_completion_choices(sm_buffer *text, const sm_command *command, sm_option_id id,
                           const char *separator);

#endif
