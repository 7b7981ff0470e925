/* Adds samples to a log, within its memory limit. */
#include "log.h"

#include "sampling/recording.h"
#include "sampling/zend_walker.h"

bool sm_excimer_log_is_full(const sm_excimer_log *log, size_t limit_bytes)
{
    return log->entries.count &&
           log->entries.count * sizeof(sm_excimer_entry) + sm_profile_dictionary_bytes(log->profile) >=
               limit_bytes;
}

static sm_status add_entry(sm_excimer_log *log, sm_importer *importer, sm_excimer_entry entry,
                           bool is_overflow)
{
    if (!log->profile)
        log->profile = sm_profile_new();
    if (!log->profile)
        return SM_ERR_MEMORY;
    importer->to = log->profile;
    if (is_overflow)
        SM_TRY(sm_zend_truncated_stack(log->profile, SM_ZEND_EXCIMER, &entry.stack));
    else if (importer->from)
        SM_TRY(sm_import_stack(importer, &entry.stack));
    SM_TRY(SM_VEC_PUSH(&log->entries, entry));
    log->has_overflow_entry = is_overflow;
    return SM_OK;
}

void sm_excimer_log_add(sm_excimer_log *log, sm_importer *importer, sm_excimer_entry entry,
                        size_t limit_bytes)
{
    if (log->has_overflow_entry)
        log->entries.at[log->entries.count - 1].events += entry.events;
    else if (add_entry(log, importer, entry, sm_excimer_log_is_full(log, limit_bytes)))
        return; /* a lack of memory costs the sample, not the request */
    log->events += entry.events;
}

void sm_excimer_log_fini(sm_excimer_log *log)
{
    sm_profile_free(log->profile);
    SM_VEC_FINI(&log->entries);
    *log = (sm_excimer_log){0};
}
