/* What a pprof file says of itself: its sample types, period, time and comments. */
#ifndef SM_READ_FORMATS_PPROF_HEADER_H
#define SM_READ_FORMATS_PPROF_HEADER_H

#include "read/formats/pprof/file.h"

/* Declares a metric for each sample type, in order. */
sm_status sm_pprof_header_read(sm_pprof_file *file);

#endif
