/* Running a command with the PHP extension loaded in every PHP process that it starts. */
#ifndef SM_RECORD_PHP_H
#define SM_RECORD_PHP_H

#include "base/buffer.h"

typedef struct sm_php_options {
    sm_words command;
    const char *extension; /* NULL: our own */
    const char *clock;
    uint32_t hz, alloc_interval_bytes;
} sm_php_options;

typedef struct sm_php_recording {
    sm_buffer folder;   /* a private one; empty until it exists */
    sm_buffer profiles; /* the folder in it that the processes wrote to */
    int exit_status;
} sm_php_recording;

/* Takes a zeroed result, and fails if no profile was written. Call sm_php_recording_fini(), which removes the
 * files, whether or not this succeeds. */
sm_status sm_php_record(sm_php_recording *result, const sm_php_options *options, sm_error *error);
void sm_php_recording_fini(sm_php_recording *result);

#endif
