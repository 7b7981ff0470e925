/* Recording any program with perf, and reading the recording as it comes. */
#ifndef SM_RECORD_NATIVE_H
#define SM_RECORD_NATIVE_H

#include "record/perf.h"
#include "record/recording.h"
#include "symbols/catalog.h"

typedef struct sm_native_options {
    const char *name; /* of what is recorded, for messages */
    sm_perf_settings perf;
    const sm_catalog *symbols;
    bool prefers_wall; /* as the default metric */

    /* Either a command, and how often to run it; each time is one run. */
    sm_words command;
    uint32_t runs;
    /* Or a running process, with all below it. Without a duration it stops at Ctrl-C, or when that ends. */
    pid_t pid;
    int64_t duration_ns;
} sm_native_options;

/* Takes a zeroed result. */
sm_status sm_native_record(sm_command_recording *result, const sm_native_options *options, sm_error *error);

#endif
