/* Trying a store's filter on the labels of a file. */
#ifndef SM_LOAD_FILE_LABELS_H
#define SM_LOAD_FILE_LABELS_H

#include "store/filter.h"

/* Fills in `passing`, by label set, for those that the file uses. A value counts both as it is and as a store
 * would keep it, so `path=/item/{id}` finds the same requests in both. */
sm_status sm_file_labels_test(const sm_store_filter *filter, const sm_profile *file, bool *passing,
                              sm_error *error);

#endif
