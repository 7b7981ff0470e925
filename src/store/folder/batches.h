/* Reading a folder's segments back as batches, for a push into another store. */
#ifndef SM_STORE_FOLDER_BATCHES_H
#define SM_STORE_FOLDER_BATCHES_H

#include "store/store.h"

sm_status sm_folder_batches(sm_store *store, const sm_batch_reading *reading, sm_error *error);

/* Whether a file is named as segments are. */
bool sm_folder_is_segment(const char *path);
/* Reads the reading's `segment`, which is such a file and lies in no store. The batch has its own service. */
sm_status sm_folder_stray_batch(const sm_batch_reading *reading, sm_error *error);

#endif
