/* One process of an experiment, and what all its events have in common: a thread and a stack. */
#ifndef SM_READ_FORMATS_GPROFNG_PROCESS_H
#define SM_READ_FORMATS_GPROFNG_PROCESS_H

#include "read/formats/gprofng/log.h"
#include "read/formats/gprofng/stacks.h"
#include "read/sink_events.h"

/* The fields that every kind of event has. */
typedef struct sm_gprofng_header {
    sm_gprofng_field time, thread, stack;
} sm_gprofng_header;

typedef struct sm_gprofng_origin {
    int64_t ts; /* on the packets' clock */
    int64_t tid;
    uint64_t stack_key;
} sm_gprofng_origin;

/* All events of one thread with one stack key, in one epoch. */
typedef struct sm_gprofng_site {
    sm_event event; /* without its time */
    uint32_t sum_row;
} sm_gprofng_site;

typedef struct sm_gprofng_site_key {
    uint32_t stack_key[2];
    uint32_t context; /* a row of `contexts` */
} sm_gprofng_site_key;

typedef struct sm_gprofng_context {
    int64_t tid, epoch;
} sm_gprofng_context;

typedef struct sm_gprofng_process {
    sm_sink *sink;
    const sm_gprofng_log *log;
    sm_string_id name;
    int64_t zero_ns; /* when the first process started */
    sm_gprofng_space space;
    sm_gprofng_stacks stacks;

    SM_DICT(int64_t) threads;
    SM_DICT(sm_gprofng_context) contexts;
    SM_DICT(sm_gprofng_site_key) site_keys;
    SM_VEC(sm_gprofng_site) sites;
    /* The context of the last event, and the times for which it holds. */
    struct {
        uint32_t row;
        int64_t tid, from_ns, until_ns;
    } last;
} sm_gprofng_process;

sm_gprofng_header sm_gprofng_header_of(const sm_gprofng_layout *layout);

static inline sm_gprofng_origin sm_gprofng_origin_of(const char *packet, const sm_gprofng_header *header)
{
    return (sm_gprofng_origin){sm_gprofng_get(packet, &header->time), sm_gprofng_get(packet, &header->thread),
                               (uint64_t)sm_gprofng_get(packet, &header->stack)};
}

/* For sm_gprofng_process_site(). */
sm_status sm_gprofng_process_enter(sm_gprofng_process *process, int64_t tid, int64_t ns);
sm_status sm_gprofng_process_add_site(sm_gprofng_process *process, uint64_t stack_key);

/* Hot. Finds an event's row in `sites`. */
static inline sm_status sm_gprofng_process_site(sm_gprofng_process *process, const sm_gprofng_origin *origin,
                                                uint32_t *site)
{
    int64_t ns = sm_gprofng_minus(origin->ts, process->log->start_ns);
    if (SM_UNLIKELY(origin->tid != process->last.tid || ns < process->last.from_ns ||
                    ns >= process->last.until_ns))
        SM_TRY(sm_gprofng_process_enter(process, origin->tid, ns));
    sm_gprofng_site_key key = {.context = process->last.row};
    memcpy(key.stack_key, &origin->stack_key, sizeof key.stack_key);
    SM_TRY(SM_DICT_INTERN(&process->site_keys, &key, site));
    return *site < process->sites.count ? SM_OK : sm_gprofng_process_add_site(process, origin->stack_key);
}

static inline sm_event sm_gprofng_process_event(const sm_gprofng_process *process, uint32_t site, int64_t ts)
{
    sm_event event = process->sites.at[site].event;
    event.ts = sm_gprofng_minus(ts, process->zero_ns);
    return event;
}

/* The labels of a thread, or of the whole process for SM_NULL; none unless the options keep them. */
sm_status sm_gprofng_process_labels(const sm_gprofng_process *process, int64_t tid, sm_labels_id *labels);

void sm_gprofng_process_fini(sm_gprofng_process *process);

#endif
