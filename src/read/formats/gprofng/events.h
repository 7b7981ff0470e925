/* The readers of events. Each adds the sums of one process, and its rows if the options ask for them. */
#ifndef SM_READ_FORMATS_GPROFNG_EVENTS_H
#define SM_READ_FORMATS_GPROFNG_EVENTS_H

#include "read/formats/gprofng/kinds.h"
#include "read/formats/gprofng/packets.h"
#include "read/formats/gprofng/process.h"

/* The packets of one layout in the file that the sink names. */
typedef struct sm_gprofng_trace {
    sm_gprofng_process *process;
    const sm_gprofng_layout *layout;
    sm_gprofng_target target;
    sm_gprofng_file file;
    bool is_repeat; /* the file has been walked for another layout */
} sm_gprofng_trace;

sm_status sm_gprofng_read_heap(const sm_gprofng_trace *trace);
/* For every other kind. */
sm_status sm_gprofng_read_events(const sm_gprofng_trace *trace);

/* The samples of resource usage in the file that the sink names. */
sm_status sm_gprofng_read_overview(const sm_gprofng_process *process);

#endif
