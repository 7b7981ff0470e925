/* The extras of a segment's profiles, as two of its sections. One has a record for each profile, and the
 * other their event files end to end. Those have checksums of their own, so a question leaves them unread. */
#ifndef SM_STORE_FOLDER_EXTRAS_H
#define SM_STORE_FOLDER_EXTRAS_H

#include "store/batch.h"

#define SM_EXTRAS_TAG "XTRA"
#define SM_EVENT_FILES_TAG "XEVT"

/* Both buffers start empty, and stay so if no profile has any extras. */
sm_status sm_folder_extras_encode(const sm_batch *batch, sm_buffer *records, sm_buffer *event_files);

/* The batch's profiles borrow from `event_files`. False unless the sections fit them and each other. */
bool sm_folder_extras_decode(sm_batch *batch, sm_slice records, sm_slice event_files);

#endif
