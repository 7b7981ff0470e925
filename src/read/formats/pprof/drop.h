/* A profile's drop_frames and keep_frames: patterns for the functions that pprof cuts off, with their
 * callees. */
#ifndef SM_READ_FORMATS_PPROF_DROP_H
#define SM_READ_FORMATS_PPROF_DROP_H

#include "filter/pattern.h"
#include "read/formats/pprof/file.h"

/* A zeroed one drops nothing. */
typedef struct sm_pprof_drop {
    sm_pattern *drop, *keep;
} sm_pprof_drop;

sm_status sm_pprof_drop_init(sm_pprof_drop *drop, const sm_pprof_file *file);
void sm_pprof_drop_fini(sm_pprof_drop *drop);

sm_status sm_pprof_drop_test(sm_pprof_drop *drop, sm_sink *sink, sm_slice name, bool *is_dropped);

#endif
