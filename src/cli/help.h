/* Help, made from the tables of commands and options. */
#ifndef SM_CLI_HELP_H
#define SM_CLI_HELP_H

#include "cli/command.h"

void sm_help_overview(sm_buffer *text);
void sm_help_command(sm_buffer *text, const sm_command *command);

#endif
