/* Dates as profilers and databases write them. */
#ifndef SM_BASE_DATES_H
#define SM_BASE_DATES_H

#include <stdint.h>
#include <time.h>

#include "base/slice.h"

enum { SM_NS_PER_S = 1000000000, SM_DAY_S = 86400 };

/* At least 1, since 0 means unknown, and at most INT64_MAX. */
static inline int64_t sm_timespec_ns(struct timespec time)
{
    return time.tv_sec <= 0                        ? 1
           : time.tv_sec < INT64_MAX / SM_NS_PER_S ? time.tv_sec * SM_NS_PER_S + time.tv_nsec
                                                   : INT64_MAX;
}

/* Any clock, also a thread's CPU time, which can be under a second. 0 if it cannot be read. */
static inline int64_t sm_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * SM_NS_PER_S + now.tv_nsec;
}

/* Reads the `2026-03-01T14:30:05.25+01:00` that the text starts with, as ns since 1970. A space can stand for
 * the T. The fraction is optional, and without a zone it is UTC. 0 if there is no such date. */
int64_t sm_parse_date_ns(sm_slice text);

#endif
