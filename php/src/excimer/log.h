/* The samples behind an ExcimerLog, and Excimer's ways of presenting them. */
#ifndef SM_PHP_EXCIMER_LOG_H
#define SM_PHP_EXCIMER_LOG_H

#include <php.h>

#include "model/import.h"

typedef struct sm_excimer_entry {
    uint64_t time_ns; /* since the profiler was made */
    zend_long events;
    sm_stack_id stack;
} sm_excimer_entry;

/* A zeroed log is empty. Its memory is not PHP's, so it does not count towards `memory_limit`. */
typedef struct sm_excimer_log {
    sm_profile *profile; /* made for the first entry */
    SM_VEC(sm_excimer_entry) entries;
    zend_long events;
    uint64_t period_ns;
    bool has_overflow_entry;
    /* While it is a profiler's log: adds the samples that the helper thread has taken. */
    void (*catch_up)(void *profiler);
    void *profiler;
} sm_excimer_log;

/* Adds an entry whose stack is in the importer's `from` or, if that is NULL, in the log's own profile. Once
 * the log has reached `limit_bytes`, events go to one last entry whose only frame is `excimer_truncated`. */
void sm_excimer_log_add(sm_excimer_log *log, sm_importer *importer, sm_excimer_entry entry,
                        size_t limit_bytes);
bool sm_excimer_log_is_full(const sm_excimer_log *log, size_t limit_bytes);
void sm_excimer_log_fini(sm_excimer_log *log);

/* Each stores a new value in `result`. */
void sm_excimer_log_trace(const sm_excimer_log *log, sm_stack_id stack, zval *result);
void sm_excimer_log_collapsed(const sm_excimer_log *log, zval *result);
void sm_excimer_log_by_function(const sm_excimer_log *log, zval *result);
void sm_excimer_log_speedscope(const sm_excimer_log *log, zval *result);

#endif
