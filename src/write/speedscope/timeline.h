/* A speedscope file in time order. */
#ifndef SM_WRITE_SPEEDSCOPE_TIMELINE_H
#define SM_WRITE_SPEEDSCOPE_TIMELINE_H

#include "write/writer.h"

sm_status sm_speedscope_write_timeline(const sm_write_job *job);

#endif
