/* The meaning of a recording's events. */
#ifndef SM_READ_FORMATS_PERF_DATA_EVENTS_H
#define SM_READ_FORMATS_PERF_DATA_EVENTS_H

#include "read/formats/perf/data/header.h"

/* Names the events that have no name, works out their roles, and settles the header. */
sm_status sm_perf_events_settle(sm_perf_header *header);

#endif
