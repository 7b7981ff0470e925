/* The readers of events. Each adds the sums of one process, and its rows if the plan asks for them. */
#ifndef SM_READ_FORMATS_GPROFNG_EVENTS_H
#define SM_READ_FORMATS_GPROFNG_EVENTS_H

#include "read/formats/gprofng/kinds.h"
#include "read/formats/gprofng/packets.h"
#include "read/formats/gprofng/process.h"

/* The packets of one layout in the file that the sink names. */
typedef struct sm_er_trace {
    sm_er_process *process;
    const sm_er_layout *layout;
    sm_er_target target;
    sm_er_file file;
    bool is_repeat; /* the file has been walked for another layout */
} sm_er_trace;

sm_status sm_er_read_heap(const sm_er_trace *trace);
/* For every other kind. */
sm_status sm_er_read_events(const sm_er_trace *trace);

/* The samples of resource usage in the file that the sink names. */
sm_status sm_er_read_overview(const sm_er_process *process);

#endif
