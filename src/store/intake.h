/* From one file to the batches that a store takes. */
#ifndef SM_STORE_INTAKE_H
#define SM_STORE_INTAKE_H

#include "io/paths.h"
#include "read/options.h"
#include "store/batch.h"
#include "store/filter.h"

/* A zeroed one is empty. */
typedef struct sm_intake {
    /* One for each kind among the file's runs, with a stored profile for each run. A file that has
     * neither a value nor a service gives a batch without any. The first lists the file's damage. */
    SM_VEC(sm_batch) batches;
    sm_arena event_files; /* which they borrow */
    sm_profile *skipped;  /* in their place, for a folder's file that is no profile: its note says why */
} sm_intake;

/* `annotation` has the service, or none for the runs' label `service`, and its tests are labels to set.
 * `time_s` is that of every run, or negative for their own. Call sm_intake_fini() whatever the status. */
sm_status sm_intake_read(sm_intake *intake, const sm_path *path, sm_read_options options,
                         const sm_store_filter *annotation, int64_t time_s, sm_error *error);
void sm_intake_fini(sm_intake *intake);

#endif
