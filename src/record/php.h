/* Running a command with the PHP extension loaded in every PHP process that it starts. */
#ifndef SM_RECORD_PHP_H
#define SM_RECORD_PHP_H

#include "record/recording.h"

typedef struct sm_php_options {
    sm_words command;
    const char *extension; /* NULL: our own */
    const char *clock;
    uint32_t hz, alloc_interval_bytes;
    /* How often to run the command, which is then one run each time. With 0 it runs once, and each of its
     * processes, requests or jobs is a run. */
    uint32_t runs;
} sm_php_options;

/* Takes a zeroed result, and fails if no profile was written. */
sm_status sm_php_record(sm_command_recording *result, const sm_php_options *options, sm_error *error);

#endif
