/* The folder of profiles, which many processes write to at once. */
#ifndef SM_PHP_AUTO_FOLDER_H
#define SM_PHP_AUTO_FOLDER_H

#include <stdint.h>

#include "base/slice.h"

/* Adds a file, whole or not at all, and deletes the oldest profiles if they take more than `max_bytes`
 * (0 is no limit). Makes the folder if its parent exists. Never waits for a lock. Returns an errno. */
int sm_folder_save(const char *path, const char *run_id, sm_slice bytes, uint64_t max_bytes);

#endif
