/* Waiting for a server by asking again, at pauses that grow. */
#ifndef SM_STORE_CLICKHOUSE_BACKOFF_H
#define SM_STORE_CLICKHOUSE_BACKOFF_H

#include <stdbool.h>
#include <time.h>

/* Set `limit_s`, and zero the rest. */
typedef struct sm_ch_backoff {
    long limit_s;
    long waited_ms;
} sm_ch_backoff;

/* Pauses, unless the pauses so far have reached the limit. */
static inline bool sm_ch_backoff_pause(sm_ch_backoff *backoff)
{
    enum { SHORTEST_MS = 10, LONGEST_MS = 900 };
    if (backoff->waited_ms >= backoff->limit_s * 1000)
        return false;
    long pause_ms = SHORTEST_MS + backoff->waited_ms / 4;
    if (pause_ms > LONGEST_MS)
        pause_ms = LONGEST_MS;
    nanosleep(&(struct timespec){.tv_nsec = pause_ms * 1000000}, NULL);
    backoff->waited_ms += pause_ms;
    return true;
}

#endif
