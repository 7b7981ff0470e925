/* A segment is a batch as a .mill file. An optional section holds its index, which is a small .mill file with
 * the profiles' ids, times, labels and totals, so most questions leave the stacks alone. */
#ifndef SM_STORE_FOLDER_SEGMENT_H
#define SM_STORE_FOLDER_SEGMENT_H

#include "store/folder/layout.h"

typedef struct sm_segment {
    sm_segment_name name;
    char *path;
    sm_slice bytes;               /* mapped, so they outlast the lock and the file's removal */
    bool is_forbidden;            /* why it could not be mapped: it is another user's */
    sm_slice extras, event_files; /* those sections, once the index is read */
    sm_batch batch; /* once the index is read; its profile has no values until they are read too */
} sm_segment;

/* On success it is on disk. `name` gets the batch's times. */
sm_status sm_segment_write(const sm_batch *batch, sm_service_folder *locked, sm_segment_name name);

/* Call sm_segment_fini() whether or not this succeeds. */
sm_status sm_segment_map(sm_segment *segment, sm_service_folder *locked, const sm_segment_name *name);
/* That, and reading the index. */
sm_status sm_segment_open(sm_segment *segment, sm_service_folder *locked, const sm_segment_name *name);
void sm_segment_fini(sm_segment *segment);

/* In this order. Label sets keep their ids. */
sm_status sm_segment_read_index(sm_segment *segment, sm_error *error);
sm_status sm_segment_read_values(sm_segment *segment, bool lines, bool addresses, sm_error *error);

/* These follow the index too. The profiles borrow their event files from the segment. */
sm_status sm_segment_read_extras(sm_segment *segment, sm_error *error);
/* All that is needed to store the profiles again. */
sm_status sm_segment_read_rest(sm_segment *segment, sm_error *error);

#endif
