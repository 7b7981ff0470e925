/* Finding PHP's engine in another process. */
#ifndef SM_RECORD_ATTACH_ENGINE_H
#define SM_RECORD_ATTACH_ENGINE_H

#include "base/error.h"
#include "record/attach/php_versions.h"

/* A word whose value holds for as long as what was found does. */
typedef struct sm_guard {
    sm_address at;
    uint64_t value;
} sm_guard;

typedef struct sm_engine {
    pid_t pid;
    const sm_php_version *version;
    char version_text[32];
    sm_guard guard;                 /* breaks when the process runs another program */
    sm_address frameless_functions; /* of the variable zend_flf_functions, from PHP 8.4 */
    bool is_zts;
    int32_t executor_globals_id; /* with ZTS: its number among a thread's resources, from 1 */
    /* Addresses, or with ZTS offsets in a thread's resources. The last may be 0. */
    sm_address executor_globals, in_compilation, request_time, gc_active;
} sm_engine;

/* `folder` is the process's in /proc. Fails with SM_ERR_NOT_FOUND if it is not PHP, or not yet; with
 * SM_ERR_FORMAT if it is a PHP that cannot be read; and with SM_ERR_IO for want of permission. */
sm_status sm_engine_find(sm_engine *engine, pid_t pid, int folder, sm_error *error);

#endif
