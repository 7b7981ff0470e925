/* The manual page, made from the tables of commands and options. */
#ifndef SM_CLI_MANUAL_H
#define SM_CLI_MANUAL_H

#include "base/buffer.h"

/* Appends stackmill(1), in the macros of man(7). */
void sm_manual_write(sm_buffer *text);

#endif
