/* Telling from a command line whether it runs PHP. */
#ifndef SM_RECORD_PROGRAM_H
#define SM_RECORD_PROGRAM_H

#include <stdbool.h>

#include "base/vec.h"

typedef enum sm_program_kind {
    SM_PROGRAM_PHP,   /* PHP itself, a program that embeds it, or its script */
    SM_PROGRAM_SHELL, /* it only starts others, which may be anything; or it cannot be found */
    SM_PROGRAM_NATIVE
} sm_program_kind;

/* It looks past wrappers such as `env` and `timeout`. `*word` is the one that decided. */
sm_program_kind sm_program_classify(const sm_words *command, const char **word);

#endif
