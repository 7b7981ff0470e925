/* A pprof file's samples, added to the profile. */
#ifndef SM_READ_FORMATS_PPROF_SAMPLES_H
#define SM_READ_FORMATS_PPROF_SAMPLES_H

#include "read/formats/pprof/locations.h"

/* The profile's metrics must be the file's sample types, in order. */
sm_status sm_pprof_samples_read(sm_pprof_file *file, const sm_pprof_locations *locations);

#endif
