/* Adding up the values in a folder store. */
#ifndef SM_STORE_FOLDER_SUM_H
#define SM_STORE_FOLDER_SUM_H

#include "store/store.h"

sm_status sm_folder_sum(sm_store *store, sm_summing *summing, sm_error *error);

#endif
