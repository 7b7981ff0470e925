/* Adding to a folder store and dropping from it, as store.h describes. */
#ifndef SM_STORE_FOLDER_CHANGE_H
#define SM_STORE_FOLDER_CHANGE_H

#include "store/store.h"

sm_status sm_folder_put(sm_store *store, sm_batch *batch, sm_error *error);
sm_status sm_folder_drop(sm_store *store, sm_slice service, int64_t before_s, uint64_t *dropped,
                         sm_error *error);

#endif
