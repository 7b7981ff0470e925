/* Help and the manual page, made from the tables of commands and options. */
#ifndef SM_CLI_HELP_H
#define SM_CLI_HELP_H

#include "cli/command.h"

/* Text that they share. */
extern const char sm_help_purpose[], sm_help_inputs[];

typedef struct sm_example {
    sm_slice line, purpose; /* the purpose may be empty */
} sm_example;

/* Takes the next example off the rest of a command's `examples`. */
bool sm_example_next(sm_slice *rest, sm_example *example);

void sm_help_overview(sm_buffer *text);
void sm_help_command(sm_buffer *text, const sm_command *command);
/* Appends stackmill(1), in the macros of man(7). */
void sm_manual_write(sm_buffer *text);

#endif
