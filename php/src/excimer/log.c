/* Adds samples to a log, within its memory limit. */
#include "log.h"

static bool is_full(const sm_excimer_log *log, size_t limit_bytes)
{
    return log->entries.count &&
           log->entries.count * sizeof(sm_excimer_entry) + sm_capture_size_bytes(&log->capture) >=
               limit_bytes;
}

static sm_status add_entry(sm_excimer_log *log, sm_excimer_entry entry, bool is_overflow)
{
    sm_capture *capture = &log->capture;
    if (!capture->profile) {
        capture->style = SM_CAPTURE_EXCIMER;
        capture->profile = sm_profile_new();
        if (!capture->profile)
            return SM_ERR_MEMORY;
    }
    SM_TRY(is_overflow ? sm_capture_truncated(capture, &entry.stack)
                       : sm_capture_stack(capture, NULL, &entry.stack));
    SM_TRY(SM_VEC_PUSH(&log->entries, entry));
    log->has_overflow_entry = is_overflow;
    return SM_OK;
}

bool sm_excimer_log_add(sm_excimer_log *log, zend_long events, uint64_t time_ns, size_t limit_bytes)
{
    if (log->has_overflow_entry)
        log->entries.at[log->entries.count - 1].events += events;
    else if (add_entry(log, (sm_excimer_entry){.time_ns = time_ns, .events = events},
                       is_full(log, limit_bytes)))
        return true; /* a lack of memory costs the sample, not the request */
    log->events += events;
    return !is_full(log, limit_bytes);
}

void sm_excimer_log_fini(sm_excimer_log *log)
{
    sm_capture_fini(&log->capture);
    sm_profile_free(log->capture.profile);
    SM_VEC_FINI(&log->entries);
    *log = (sm_excimer_log){0};
}
